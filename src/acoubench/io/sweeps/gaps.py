"""Report the designs that lack values or differ from the shared grid, and drop them on request."""

from dataclasses import replace

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError
from acoubench.io.tables.headers import format_list

from .sweep import ImportContext, Sweep, make_no_grid_error

MAX_REPORTED_DESIGNS = 20


def remove_gaps(sweep: Sweep, drop_incomplete: bool, context: ImportContext) -> Sweep:
    """Return the complete designs, on the frequencies that most designs have."""

    def format_grid(mask: Array) -> str:
        return format_list((f"{value:.8g} {sweep.grid.name.unit}" for value in sweep.grid[mask]), 3)

    is_present = np.isfinite(sweep.spectra)
    if not len(solved := np.flatnonzero(is_present.any(axis=1))):
        raise InputError(f"{sweep.response} of {sweep.source} has no values.")
    if not (is_shared := 2 * is_present.sum(axis=0) > len(solved)).any():
        pair = solved[[0, (is_present[solved] != is_present[solved[0]]).any(axis=1).argmax()]]
        examples = (f"{sweep.designs.index[r]} has {format_grid(is_present[r])}" for r in pair)
        raise make_no_grid_error(sweep.source, ", but ".join(examples))

    parameters = sweep.designs[[h for h in sweep.designs if h.role != "split"]]
    is_undefined = ~np.isfinite(parameters.to_numpy(float))
    is_missing, is_extra = ~is_present & is_shared, is_present & ~is_shared
    is_incomplete = is_missing.any(axis=1) | is_undefined.any(axis=1)
    rows, lines = np.flatnonzero(is_incomplete | is_extra.any(axis=1)), []
    for row in rows[:MAX_REPORTED_DESIGNS]:
        problems = {
            f"no value of {format_list(parameters.columns[is_undefined[row]])}": is_undefined[row],
            f"no value at {format_grid(is_missing[row])}": is_missing[row],
            f"values off the grid at {format_grid(is_extra[row])}": is_extra[row],
        }
        found = "; ".join(text for text, mask in problems.items() if mask.any())
        lines.append(f"{sweep.describe_design(row)}: {found}")
    if len(rows) > MAX_REPORTED_DESIGNS:
        lines.append(f"and {len(rows) - MAX_REPORTED_DESIGNS:,} more designs")
    if (is_unused := is_present.sum(axis=0) == 0).any():
        lines.append(f"every design: no value at {format_grid(is_unused)}")
    if not (report := "".join(f"\n  {line}" for line in lines)):
        return sweep
    if not drop_incomplete:
        raise InputError(
            f"Some designs lack values, or differ from the grid that most share:{report}\n"
            "Fix them, or use --drop-incomplete to leave out the designs that lack values and "
            "the frequencies that most designs lack."
        )
    context.notices.append(
        f"Left out {is_incomplete.sum():,} designs and {(~is_shared).sum():,} frequencies:{report}"
    )
    designs, spectra = sweep.designs[~is_incomplete], sweep.spectra[~is_incomplete][:, is_shared]
    return replace(sweep, designs=designs, grid=sweep.grid[is_shared], spectra=spectra)
