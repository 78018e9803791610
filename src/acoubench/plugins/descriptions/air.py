"""The properties of air, which are part of every description. SI units."""

import math
from dataclasses import dataclass

from acoubench.harness.contracts import Array


@dataclass(frozen=True)
class Air:
    """An ideal gas at rest; by default air at 20 °C."""

    density: float = 1.204
    sound_speed: float = 343.2
    viscosity: float = 1.81e-5
    prandtl: float = 0.71
    heat_capacity_ratio: float = 1.4

    @property
    def impedance(self) -> float:
        """The characteristic impedance ρc."""
        return self.density * self.sound_speed

    @property
    def bulk_modulus(self) -> float:
        """The adiabatic bulk modulus ρc², which is γ times the static pressure."""
        return self.density * self.sound_speed**2

    def compute_wavenumber(self, frequencies: Array) -> Array:
        """k = 2πf/c, for `frequencies` in Hz."""
        return 2 * math.pi * frequencies / self.sound_speed
