"""Transfer matrices of a duct network.

Each element relates pressure p and volume flow q on its two sides by
(p, q)_inlet = [[a, b], [c, d]]·(p, q)_outlet, with ad − bc = 1.
"""

from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import numpy as np

from acoubench.harness.contracts import Array, ScatteringSolver
from acoubench.harness.errors import InputError
from acoubench.plugins.descriptions.duct_network import (
    Branch,
    Cavity,
    Duct,
    DuctNetwork,
    Element,
    Inertance,
    Parallel,
    Section,
    Series,
)
from acoubench.plugins.solvers.acoustics import compute_equivalent_fluid, compute_thermal_thickness
from acoubench.plugins.solvers.frequency_range import validate_frequencies


@dataclass(frozen=True)
class NetworkTmm(ScatteringSolver[DuctNetwork]):
    """Plane waves in a network of ducts, side branches and parallel paths."""

    solves = "duct_network"

    def scattering(self, description: DuctNetwork, frequencies: Array) -> Array:
        """Compute S, with phases at the two ends of the network's path."""
        air, ports = description.air, (description.inlet, description.outlet)
        cutoff = air.sound_speed / max(port.cutoff_wavelength for port in ports)
        frequencies = validate_frequencies(frequencies, cutoff)
        a, b, c, d = _NetworkEvaluator(description, frequencies).get_matrix(description.path)
        inlet, outlet = (air.impedance / port.area for port in ports)
        a, c, d = a * outlet, c * (inlet * outlet), d * inlet
        through = np.full_like(a, 2 * np.sqrt(inlet * outlet))
        waves = np.array([[a + b - c - d, through], [through, d + b - c - a]]) / (a + b + c + d)
        return waves.transpose(2, 0, 1)


class _TransferMatrix(NamedTuple):
    """A transfer matrix, with a value per frequency in each entry."""

    a: Array
    b: Array
    c: Array
    d: Array

    def connect_series(self, other: "_TransferMatrix") -> "_TransferMatrix":
        return _TransferMatrix(
            self.a * other.a + self.b * other.c,
            self.a * other.b + self.b * other.d,
            self.c * other.a + self.d * other.c,
            self.c * other.b + self.d * other.d,
        )

    def connect_parallel(self, other: "_TransferMatrix") -> "_TransferMatrix":
        """Add the two admittance matrices, in a form that stays finite where b = 0."""
        total = self.b + other.b
        return _TransferMatrix(
            (self.a * other.b + other.a * self.b) / total,
            self.b * other.b / total,
            self.c + other.c + (self.a - other.a) * (other.d - self.d) / total,
            (self.d * other.b + other.d * self.b) / total,
        )


@dataclass
class _NetworkEvaluator:
    """Evaluates one network on one grid, and caches the elements and sections that repeat."""

    network: DuctNetwork
    frequencies: Array
    matrices: dict[int, _TransferMatrix] = field(default_factory=dict)
    line_constants: dict[Section, tuple[Array, Array]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.i_omega = 2j * np.pi * self.frequencies
        self.one, self.zero = np.ones_like(self.i_omega), np.zeros_like(self.i_omega)

    def get_matrix(self, element: Element) -> _TransferMatrix:
        if id(element) not in self.matrices:
            self.matrices[id(element)] = self._compute_matrix(element)
        return self.matrices[id(element)]

    def _compute_matrix(self, element: Element) -> _TransferMatrix:
        match element:
            case Duct(length, section):
                propagation, impedance = self._get_line_constants(section)
                growth = np.exp(propagation * length)
                cosh = (growth + 1 / growth) / 2
                sinh = growth - cosh
                return _TransferMatrix(cosh, sinh * impedance, sinh / impedance, cosh)
            case Inertance(length, section):
                propagation, impedance = self._get_line_constants(section)
                return _TransferMatrix(
                    self.one, propagation * impedance * length, self.zero, self.one
                )
            case Cavity():
                return _TransferMatrix(
                    self.one, self.zero, self._compute_admittance(element), self.one
                )
            case Series(elements):
                return reduce(_TransferMatrix.connect_series, map(self.get_matrix, elements))
            case Parallel(elements):
                return reduce(_TransferMatrix.connect_parallel, map(self.get_matrix, elements))
            case Branch(elements):
                branch = reduce(_TransferMatrix.connect_series, map(self.get_matrix, elements))
                return _TransferMatrix(self.one, self.zero, branch.c / branch.a, self.one)
        raise InputError(
            f"A duct network cannot contain a {type(element).__name__}. "
            "Build it from Duct, Inertance, Cavity, Series, Branch and Parallel."
        )

    def _get_line_constants(self, section: Section) -> tuple[Array, Array]:
        """Return the propagation constant iω√(ρ/K) and the impedance √(ρK)/area of a duct."""
        if section not in self.line_constants:
            air = self.network.air
            density, modulus = (
                compute_equivalent_fluid(section, air, self.frequencies)
                if self.network.losses
                else (np.array(air.density), np.array(air.bulk_modulus))
            )
            slowness = np.sqrt(density / modulus)
            self.line_constants[section] = (
                self.i_omega * slowness,
                modulus * slowness / section.area,
            )
        return self.line_constants[section]

    def _compute_admittance(self, cavity: Cavity) -> Array:
        """iωV/ρc², where the air in the thermal layer is γ times as compressible as the rest."""
        air = self.network.air
        admittance_per_volume = self.i_omega / air.bulk_modulus
        if not (self.network.losses and cavity.wall_area):
            return admittance_per_volume * cavity.volume
        layer_volume = cavity.wall_area * compute_thermal_thickness(air, self.frequencies)
        isothermal = layer_volume * np.tanh(cavity.volume / layer_volume)  # at most the volume
        return admittance_per_volume * (cavity.volume + (air.heat_capacity_ratio - 1) * isothermal)
