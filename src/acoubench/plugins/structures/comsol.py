"""A structure whose geometry is defined in a COMSOL model."""

from dataclasses import replace
from itertools import starmap
from pathlib import Path

import numpy as np

from acoubench.harness.contracts import Array, DesignSpace, Parameter, Structure
from acoubench.harness.errors import InputError
from acoubench.io.frequency_grid import parse_frequency_grid
from acoubench.plugins.solvers.comsol.config import ComsolConfig, ParameterRange


class ComsolStructure(Structure):
    """The parameters and frequencies that the TOML file `config` lists."""

    def __init__(self, config: Path) -> None:
        contents = ComsolConfig.read(config)
        if not contents.parameters:
            raise InputError(
                f"{config} lists no parameters. Add a table [parameters], with lines such as: "
                'radius = { low = 20, high = 60, unit = "mm" }'
            )
        if contents.comsol.frequencies is None:
            raise InputError(f'{config} has no frequencies. Add: frequencies = "100:1700:5"')
        self._frequencies = parse_frequency_grid(contents.comsol.frequencies)
        self._space = DesignSpace(tuple(starmap(_create_parameter, contents.parameters.items())))

    @property
    def space(self) -> DesignSpace:
        return self._space

    @property
    def frequencies(self) -> Array:
        return self._frequencies

    @property
    def default_solver(self) -> str:
        return "comsol"


def _create_parameter(name: str, bounds: ParameterRange) -> Parameter:
    parameter = Parameter(name, **dict(bounds))
    midpoint = float(parameter.snap(np.array((bounds.low + bounds.high) / 2)))
    if not bounds.low <= midpoint <= bounds.high:
        raise InputError(f"No multiple of its step lies in the range of {name}. Widen the range.")
    return replace(parameter, default=midpoint) if bounds.default is None else parameter
