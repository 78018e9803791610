"""Viscous and thermal losses at rigid walls. SI units, with time dependence exp(+iωt)."""

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.plugins.descriptions.air import Air
from acoubench.plugins.descriptions.duct_network import Section, Slit


def compute_viscous_thickness(air: Air, frequencies: Array) -> Array:
    """Compute the complex thickness √(μ/iωρ) = (1 − i)δ/2 of the viscous boundary layer, in m."""
    return np.sqrt(air.viscosity / (2j * np.pi * frequencies * air.density))


def compute_thermal_thickness(air: Air, frequencies: Array) -> Array:
    """Compute the complex thickness of the thermal boundary layer on an isothermal wall, in m."""
    return compute_viscous_thickness(air, frequencies) / np.sqrt(air.prandtl)


def compute_equivalent_fluid(section: Section, air: Air, frequencies: Array) -> tuple[Array, Array]:
    """Compute Zwikker and Kosten's complex density and bulk modulus of the air in a narrow duct.

    They are ρ/(1 − F(viscous thickness)) and ρc²/(1 + (γ − 1)·F(thermal thickness)).
    """
    viscous = _compute_layer_fraction(section, compute_viscous_thickness(air, frequencies))
    thermal = _compute_layer_fraction(section, compute_thermal_thickness(air, frequencies))
    return (
        air.density / (1 - viscous),
        air.bulk_modulus / (1 + (air.heat_capacity_ratio - 1) * thermal),
    )


def _compute_layer_fraction(section: Section, thickness: Array) -> Array:
    """F = tanh(x)/x in a slit and 2·I₁(x)/(x·I₀(x)) in a pipe, for x = half-width/`thickness`."""
    if isinstance(section, Slit):
        x = section.width / 2 / thickness
        return np.tanh(x) / x
    from scipy.special import ive  # slow to import, and not needed for slits

    x = section.radius / thickness
    return 2 * ive(1, x) / (x * ive(0, x))
