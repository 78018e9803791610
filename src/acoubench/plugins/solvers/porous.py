"""The Johnson–Champoux–Allard equivalent fluid of a rigid-frame porous material, exp(+iωt)."""

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.plugins.descriptions.air import Air
from acoubench.plugins.descriptions.layer_stack import Porous


def compute_equivalent_density(material: Porous, air: Air, omega: Array) -> Array:
    """ρ = ρ₀α/φ + σ/(iω) · √(1 + iω·4α²ηρ₀/(σφΛ)²), for the velocity of the whole section."""
    friction = material.flow_resistivity * material.porosity * material.viscous_length
    viscous_time = 4 * material.tortuosity**2 * air.viscosity * air.density / friction**2
    drag = material.flow_resistivity * np.sqrt(1 + 1j * omega * viscous_time)
    return air.density * material.tortuosity / material.porosity + drag / (1j * omega)


def compute_equivalent_bulk_modulus(material: Porous, air: Air, omega: Array) -> Array:
    """K = γP₀/φ / (γ − (γ − 1)/[1 + √(1 + iωτ/2)/(iωτ)]), with τ = ρ₀·Pr·Λ′²/(8η)."""
    thermal_time = air.density * air.prandtl * material.thermal_length**2 / (8 * air.viscosity)
    i_omega_tau = 1j * omega * thermal_time
    gamma = air.heat_capacity_ratio
    compressibility = gamma - (gamma - 1) / (1 + np.sqrt(1 + i_omega_tau / 2) / i_omega_tau)
    return air.bulk_modulus / (material.porosity * compressibility)
