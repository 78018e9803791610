"""Resolution of the arguments that give designs or parameter values."""

from pathlib import Path

import numpy as np

from acoubench.harness.contracts import Array, Design, Designs, DesignSpace
from acoubench.harness.errors import InputError, make_unknown_name_error
from acoubench.simulation.unit_errors import reject_wrong_unit


def resolve_designs(
    space: DesignSpace, design: Design | None, designs: str | Path | Designs | None
) -> Array:
    """Return the requested designs as an array (design, parameter).

    Args:
        design: Values by name. Without `designs`, they override the default design; with it, they
            supply the columns that it lacks.
        designs: A table's path, or anything that `DesignSpace.as_array` accepts.
    """
    fixed_values = parse_parameter_values(
        space, design, "design", "Pass a table or an array as designs=."
    )
    if designs is None:
        return space.as_array(space.default | fixed_values)
    if isinstance(designs, str | Path):
        from acoubench.io.tables.designs import read_designs  # imports pandas

        source, array = str(designs), read_designs(Path(designs), space, fixed_values)
    else:
        source, array = "designs", space.as_array(designs, fixed_values)
    if not len(array):
        raise InputError(f"{source} has no rows.")
    for parameter, values in zip(space.parameters, array.T, strict=True):
        if parameter.name not in fixed_values:
            reject_wrong_unit(parameter, values, source)
        elif not np.allclose(values, fixed_values[parameter.name], atol=0, equal_nan=True):
            raise InputError(
                f"{parameter.name} is set to {fixed_values[parameter.name]:g}, but {source} has a "
                "column of other values for it. Omit one of the two."
            )
    return array


def get_table_file(table: object) -> Path | None:
    """Return the file of a `table` given as `FILE` or `FILE#NAME`, or None if it is in memory."""
    if not isinstance(table, str | Path):
        return None
    from acoubench.io.tables.files import split_table_name  # imports pandas

    return split_table_name(table)[0]


def parse_parameter_values(
    space: DesignSpace, design: Design | None, argument: str, advice: str = ""
) -> dict[str, float]:
    """Return `design` as numbers by parameter name. Errors name it `argument`."""
    try:
        values = {} if design is None else {name: float(x) for name, x in dict(design).items()}
    except (TypeError, ValueError):
        message = f"{argument} must map each parameter name to one real number. {advice}"
        raise InputError(message.strip()) from None
    for name in values:
        if name not in space.names:
            raise make_unknown_name_error("parameter", str(name), space.names)
    return values
