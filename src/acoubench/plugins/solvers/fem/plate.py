"""The `fem` solver of layer stacks: plate modes from Morley elements, on a symmetric quarter.

Only the coupling through the air is shared with `modal`. Lengths are in spans.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh, qr
from scipy.sparse import csr_matrix
from scipy.sparse.linalg import splu
from scipy.spatial import Delaunay
from skfem import Basis, BilinearForm, ElementTriMorley, LinearForm, MeshTri
from skfem.helpers import dd, ddot, dot, grad, trace

from acoubench.harness.contracts import Array, ScatteringSolver
from acoubench.harness.errors import InputError
from acoubench.plugins.descriptions.layer_stack import LayerStack, Plate
from acoubench.plugins.solvers.modal.coupling import (
    CoupledStack,
    list_near_field_orders,
    solve_scattering,
    solve_transmission_loss,
)
from acoubench.plugins.solvers.modal.duct import evaluate_duct_shapes
from acoubench.plugins.solvers.modal.plate_modes import PlateModes

CELL_COUNT = 175  # Along half the span, at a resolution of 1.
MAX_RESOLUTION = 2.0
DISC_STIFFNESS_FACTOR = 1e6  # Scales the bending stiffness under a disc.
KRYLOV_STEPS = 3


@dataclass(frozen=True)
class PlateFem(ScatteringSolver[LayerStack]):
    """Plate modes from finite elements: a slow, independent check of `modal`.

    Attributes:
        resolution: Scales the mesh, from 0.1 to 2. A plate has 123,000 · resolution² unknowns, and
            the error falls as their inverse.
    """

    solves = "layer_stack"

    resolution: float = 1.0

    def __post_init__(self) -> None:
        if not 0.1 <= self.resolution <= MAX_RESOLUTION:
            raise InputError(
                f"resolution must be from 0.1 to {MAX_RESOLUTION:g}, not {self.resolution}."
            )

    def scattering(self, description: LayerStack, frequencies: Array) -> Array:
        """Compute S, with phases at the outer faces of the first and last layers."""
        return solve_scattering(self._couple_plates, description, frequencies)

    def solve(self, description: LayerStack, frequencies: Array) -> Array:
        return solve_transmission_loss(self._couple_plates, description, frequencies)

    def _couple_plates(self, stack: LayerStack, refinement: float) -> CoupledStack:
        orders = list_near_field_orders(stack, refinement)
        cell_count = round(CELL_COUNT * min(self.resolution * refinement, MAX_RESOLUTION))
        modes = [
            compute_morley_modes(plate, stack.span, orders, cell_count) for plate in stack.plates
        ]
        return CoupledStack(stack, modes, orders, interpolate=True)


def compute_morley_modes(plate: Plate, span: float, orders: Array, cell_count: int) -> PlateModes:
    """Compute Ritz modes in the Krylov space of the duct modes' loads. Statics stay exact."""
    basis = Basis(make_quarter_mesh(plate, span, cell_count), ElementTriMorley(), intorder=4)
    clamped = basis.get_dofs(lambda x: np.isclose(x.max(axis=0), 0.5))
    symmetric = basis.get_dofs(lambda x: np.isclose(x.min(axis=0), 0)).all("u_n")
    free = np.setdiff1d(np.arange(basis.N), np.union1d(clamped.all(), symmetric))
    stiffness, mass = (matrix[free][:, free] for matrix in _assemble_matrices(plate, span, basis))
    x, y = np.asarray(basis.global_coordinates())
    load = LinearForm(lambda v, w: w.pressure * v)
    pressures = (evaluate_duct_shapes(order[None], x + 1j * y)[0] for order in orders)
    loads = np.column_stack([load.assemble(basis, pressure=p)[free] for p in pressures])

    # The matrix is positive definite, so it needs no pivoting.
    factors = splu(
        stiffness.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
    )
    blocks = [factors.solve(loads)]
    for _ in range(KRYLOV_STEPS - 1):
        blocks.append(factors.solve(mass @ qr(blocks[-1], mode="economic")[0]))
    space = qr(np.hstack(blocks), mode="economic")[0]
    squares, vectors = eigh(space.T @ (stiffness @ space), space.T @ (mass @ space))
    # The whole plate has four times the quarter's load and mass.
    return PlateModes(np.sqrt(squares) / span**2, 2 * loads.T @ space @ vectors, plate.loss_factor)


def make_quarter_mesh(plate: Plate, span: float, cell_count: int) -> MeshTri:
    """Triangulate [0, ½]² on a square grid, replacing the nodes near each rim by nodes on it."""
    size = 0.5 / cell_count
    axis = np.linspace(0, 0.5, cell_count + 1)
    grid = (axis[:, None] + 1j * axis).ravel()
    rims = []
    for centre, radius in _get_circles(plate, span):
        on_edge = np.maximum(grid.real, grid.imag) == 0.5
        grid = grid[on_edge | (np.abs(np.abs(grid - centre) - radius) > size / 2)]
        count = 4 * max(3, round(np.pi * radius / (2 * size)))
        rim = np.round(centre + radius * np.exp(2j * np.pi * np.arange(count) / count), 14)
        rims.append(rim[(rim.real >= 0) & (rim.imag >= 0)])
    nodes = np.unique(np.concatenate([[0], grid, *rims]))
    points = np.array([nodes.real, nodes.imag])
    return MeshTri(points, np.ascontiguousarray(Delaunay(points.T).simplices.T))


def _get_circles(plate: Plate, span: float) -> list[tuple[complex, float]]:
    return [(complex(abs(d.x), abs(d.y)) / span, d.radius / span) for d in plate.discs]


def _assemble_matrices(plate: Plate, span: float, basis: Basis) -> tuple[csr_matrix, csr_matrix]:
    """Assemble K and M. A disc makes its elements rigid, and adds mass and rotary inertia."""
    corners = np.array([1, 1j]) @ basis.mesh.p[:, basis.mesh.t].swapaxes(0, 1)
    ones = np.ones(basis.dx.shape)
    bending, density = plate.bending_stiffness * ones, plate.surface_density * ones
    rotary = 0 * ones
    for disc, (centre, radius) in zip(plate.discs, _get_circles(plate, span), strict=True):
        is_under_disc = np.abs(corners - centre).max(axis=0) < radius + 1e-12
        bending[is_under_disc] *= DISC_STIFFNESS_FACTOR
        density[is_under_disc] += disc.density * disc.height
        rotary[is_under_disc] = disc.density * disc.height**3 / (3 * span**2)

    nu = plate.poisson_ratio
    stiffness = BilinearForm(
        lambda u, v, _: bending * ((1 - nu) * ddot(dd(u), dd(v)) + nu * trace(dd(u)) * trace(dd(v)))
    )
    mass = BilinearForm(lambda u, v, _: density * u * v + rotary * dot(grad(u), grad(v)))
    return stiffness.assemble(basis), mass.assemble(basis)
