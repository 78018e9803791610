"""The range of validity of the finite-element model."""

from collections.abc import Iterable
from math import ceil, log, pi, sqrt

from acoubench.harness.errors import InputError
from acoubench.plugins.descriptions.air_mesh import AirMesh

from .elements import Quadrilaterals

# The fraction of the near field that may return from a port to its source.
MAX_NEAR_FIELD_REFLECTION = 1e-3
MAX_ORDER = 32


def compute_max_frequency(mesh: AirMesh) -> float:
    """Compute the frequency at which the first cross mode, exp(−x√(k_c² − k²)), reaches a port."""
    if len(mesh.ports) != 2:
        raise InputError(f"An air mesh needs two ports, but this one has {len(mesh.ports)}.")
    squares = []
    for part, port in mesh.ports:
        cutoff, decay = (
            2 * pi / part.compute_cutoff_wavelength(port),
            -log(MAX_NEAR_FIELD_REFLECTION) / 2,
        )
        if cutoff * port.lead <= decay:
            raise InputError(
                f"A port's lead of {port.lead:g} m is too short for the near field to decay. "
                f"Lengthen its duct to {2 * decay / cutoff:.2g} m or more."
            )
        squares.append(cutoff**2 - (decay / port.lead) ** 2)
    return sqrt(min(squares)) * mesh.air.sound_speed / (2 * pi)


def validate_boundary_layers(mesh: AirMesh, frequency: float) -> None:
    """Reject a `frequency` at which opposite viscous layers, each δ = √(2μ/ρω) thick, overlap."""
    if not mesh.losses:
        return
    gap = min(
        part.compute_width(path)
        for part in mesh.parts
        for path in (*part.openings, *(port.path for port in part.ports))
    )
    min_frequency = mesh.air.viscosity / (pi * mesh.air.density * (gap / 2) ** 2)
    if frequency < min_frequency:
        raise InputError(
            f"At {frequency:g} Hz the viscous layers fill a channel {gap * 1e3:g} mm wide, which "
            f"fem's wall losses do not model. Start at {ceil(min_frequency)} Hz, or use the "
            "solver tmm."
        )


def select_order(order: int, shapes: Iterable[Quadrilaterals], wavenumber: float) -> int:
    """Return `order` plus one for each radian of phase beyond two along the longest side."""
    max_length = max(shape.lengths.max() for shape in shapes)
    required_order = order + ceil(max(wavenumber * max_length - 2, 0))
    if required_order > MAX_ORDER:
        raise InputError(
            f"An element {max_length * 1e3:.0f} mm long spans "
            f"{wavenumber * max_length / (2 * pi):.1f} wavelengths, which is too many. Lower the "
            "frequencies, or shorten or divide it."
        )
    return required_order
