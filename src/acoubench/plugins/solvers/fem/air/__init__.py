"""High-order finite elements for the air in a duct."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np

from acoubench.harness.contracts import Array, ScatteringSolver
from acoubench.harness.errors import InputError
from acoubench.plugins.descriptions.air_mesh import AirMesh, Part
from acoubench.plugins.solvers.acoustics import compute_thermal_thickness, compute_viscous_thickness
from acoubench.plugins.solvers.frequency_range import validate_frequencies

from .blocks import Blocks, sum_dense, sum_sparse
from .condensation import condense_part
from .elements import Quadrilaterals, assemble_part
from .limits import compute_max_frequency, select_order, validate_boundary_layers
from .numbering import number_pieces
from .sweeps import Sweep, run_direct_sweep, run_krylov_sweep, run_rational_sweep

ORDERS = range(3, 21)
Matrix = TypeVar("Matrix")


@dataclass(frozen=True)
class AirFem(ScatteringSolver[AirMesh]):
    """Solves the Helmholtz equation between two plane-wave ports.

    Attributes:
        order: The polynomial order of the elements. It is raised where waves are too short for it.
        sweep: `krylov` reduces the model first; `direct` solves the full model at every frequency.
    """

    solves = "air_mesh"

    order: int = 7
    sweep: Literal["krylov", "direct"] = "krylov"

    def __post_init__(self) -> None:
        if self.order not in ORDERS:
            raise InputError(f"order must be from {ORDERS[0]} to {ORDERS[-1]}, not {self.order}.")

    def scattering(self, description: AirMesh, frequencies: Array) -> Array:
        """Compute S, with phases at the inner end of each port's lead."""
        mesh = description
        frequencies = validate_frequencies(frequencies, compute_max_frequency(mesh))
        validate_boundary_layers(mesh, frequencies.min())
        sweep = _make_sweep(mesh, frequencies)
        wavenumber = sweep.wavenumbers.max()
        shapes = {part: Quadrilaterals.from_part(part) for part in mesh.parts}
        order = select_order(self.order, shapes.values(), wavenumber)
        parts = {
            part: assemble_part(part, shape, order, mesh.losses) for part, shape in shapes.items()
        }

        if self.sweep == "direct":
            full = {part: matrices.terms for part, matrices in parts.items()}
            scattering = run_direct_sweep(_assemble_mesh(mesh, order, full, sum_sparse), sweep)
        else:
            thickness = complex(compute_viscous_thickness(mesh.air, np.median(frequencies)))
            condensed = {
                part: condense_part(matrices, wavenumber, thickness)
                for part, matrices in parts.items()
            }
            if mesh.losses:
                scattering = run_rational_sweep(
                    _assemble_mesh(mesh, order, condensed, sum_sparse), sweep
                )
            else:
                scattering = run_krylov_sweep(
                    _assemble_mesh(mesh, order, condensed, sum_dense), sweep
                )
        delay = np.exp(1j * np.outer(sweep.wavenumbers, [port.lead for _, port in mesh.ports]))
        return scattering * delay[:, :, None] * delay[:, None, :]


def _assemble_mesh(
    mesh: AirMesh,
    order: int,
    terms: Mapping[Part, Sequence[Blocks]],
    sum_blocks: Callable[[Iterable[Blocks], int], Matrix],
) -> list[Matrix]:
    """Assemble the matrices of the whole mesh from those of its parts."""
    sizes = {part: stiffness.unknowns.max() + 1 for part, (stiffness, *_) in terms.items()}
    numbers = number_pieces(mesh, order, sizes)
    size = 1 + max(rows.max() for rows in numbers.values())
    renumbered = ([term.renumber(numbers[part]) for term in terms[part]] for part in terms)
    return [sum_blocks(blocks, size) for blocks in zip(*renumbered, strict=True)]


def _make_sweep(mesh: AirMesh, frequencies: Array) -> Sweep:
    """With losses, each wall subtracts a viscous term from K, and adds a thermal term to M."""
    air = mesh.air
    k = air.compute_wavenumber(frequencies)
    coefficients = [np.ones_like(k), -(k**2)]
    if mesh.losses:
        thermal = (air.heat_capacity_ratio - 1) * compute_thermal_thickness(air, frequencies)
        coefficients += [-compute_viscous_thickness(air, frequencies), -(k**2) * thermal]
    widths = np.array([part.compute_width(port.path) for part, port in mesh.ports])
    return Sweep(k, np.column_stack(coefficients), widths)
