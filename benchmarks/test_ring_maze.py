"""The ring-maze solvers, compared with a direct sweep in scikit-fem.

    OMP_NUM_THREADS=1 pytest benchmarks/test_ring_maze.py -s

Each case also prints its mean error against the reference spectrum of the default design.
"""

from functools import partial
from pathlib import Path

import numpy as np
import pytest
import skfem
from scipy.sparse import block_diag, coo_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree
from skfem.models import laplace, mass, unit_load

from acoubench.harness.contracts import compute_transmission_loss
from acoubench.plugins.solvers.fem.air import AirFem
from acoubench.plugins.solvers.fem.air.elements import Quadrilaterals
from acoubench.plugins.solvers.tmm.network import NetworkTmm
from acoubench.plugins.structures.ring_maze import RingMaze

MAZE = RingMaze()
DESIGN, GRID = MAZE.space.default, MAZE.frequencies
REFERENCE_FILE = Path(__file__).parents[1] / "tests" / "data" / "ring-maze-tl.csv"
REFERENCE = np.loadtxt(REFERENCE_FILE, delimiter=",", skiprows=1)[:, 5]
# About as many unknowns as the paper's mesh. One as accurate as `fem` would be far slower.
DIVISIONS = np.array([0, 0.2, 0.8, 1])
POSITION_TOLERANCE = 1e-9


def make_quadratic_basis(part):
    """Nine-node curved elements, graded towards the corners of each of a part's quadrilaterals."""
    t = np.interp(np.arange(2 * len(DIVISIONS) - 1) / 2, np.arange(len(DIVISIONS)), DIVISIONS)
    shapes = Quadrilaterals.from_part(part)
    sides, _ = shapes.evaluate_sides(t)
    u, v = t, t[:, None]
    a, b, c, d = shapes.corners.T[..., None, None]
    points = (1 - v) * sides[:, 0, None, :] + v * sides[:, 2, None, ::-1]
    points = points + u * sides[:, 1, :, None] + (1 - u) * sides[:, 3, ::-1, None]
    points -= (1 - v) * ((1 - u) * a + u * b) + v * ((1 - u) * d + u * c)

    xy = np.column_stack([points.real.ravel(), points.imag.ravel()])
    first = [min(same) for same in KDTree(xy).query_ball_point(xy, POSITION_TOLERANCE)]
    unique_indices, nodes = np.unique(first, return_inverse=True)
    nodes, end = nodes.reshape(points.shape), len(t) - 2
    offsets = (0, 0), (0, 2), (2, 2), (2, 0), (0, 1), (1, 2), (2, 1), (1, 0), (1, 1)
    cells = np.array([nodes[:, j : j + end : 2, i : i + end : 2].ravel() for j, i in offsets])
    return skfem.Basis(skfem.MeshQuad2(xy[unique_indices].T.copy(), cells), skfem.ElementQuad2())


def find_unknowns_on_line(part, basis, start, end):
    """The unknowns on the straight line between two corners, in order."""
    start, end = part.corners[start], part.corners[end]
    along = (basis.doflocs[0] + 1j * basis.doflocs[1] - start) / (end - start)
    indices = np.flatnonzero(
        (np.abs(along.imag) < POSITION_TOLERANCE)
        & (np.abs(along.real - 0.5) < 0.5 + POSITION_TOLERANCE)
    )
    return indices[np.argsort(along.real[indices])]


def assemble_scikit_fem_system(mesh):
    """Stiffness, mass and port vectors, with the pieces' joints and periodic sides tied."""
    bases = {part: make_quadratic_basis(part) for part in mesh.parts}
    offsets = np.cumsum([0] + [bases[piece.part].N for piece in mesh.pieces])
    tied_pairs, joints, ports = [], {}, []
    for piece, offset in zip(mesh.pieces, offsets, strict=False):
        part, basis = piece.part, bases[piece.part]
        along = partial(find_unknowns_on_line, part, basis)
        for joint, (start, end) in zip(piece.joints, part.openings, strict=True):
            unknowns = offset + (along(end, start) if piece.mirrored else along(start, end))
            if joint in joints:
                tied_pairs.append((joints[joint], unknowns[::-1]))
            joints[joint] = unknowns
        if part.periodic:
            first, *_, last = part.periodic.items()
            tied_pairs.append([offset + along(*ends) for ends in zip(first, last, strict=True)])
        for port in part.ports:
            cut = np.isin(basis.dofs.facet_dofs[0], along(port.path[0], port.path[-1]))
            load = unit_load.assemble(basis.boundary(np.flatnonzero(cut)))
            ports.append(np.zeros(offsets[-1]))
            ports[-1][offset : offset + basis.N] = load / np.sqrt(load.sum())

    pairs, size = np.hstack(tied_pairs), offsets[-1]
    _, merged = connected_components(coo_array((np.ones(pairs.shape[1]), pairs), (size, size)))
    prolongation = coo_array((np.ones(size), (np.arange(size), merged))).tocsr()
    matrices = []
    for form in (laplace, mass):
        part_matrices = {part: form.assemble(basis) for part, basis in bases.items()}
        matrices.append(
            prolongation.T @ block_diag([part_matrices[p.part] for p in mesh.pieces]) @ prolongation
        )
    return *matrices, prolongation.T @ np.transpose(ports)


def run_scikit_fem_sweep():
    """Real factorisations with a symmetric ordering, SuperLU's fastest setting for this job."""
    mesh = MAZE.air_mesh(DESIGN)
    stiffness, masses, ports = assemble_scikit_fem_system(mesh)
    transmission = []
    for k in mesh.air.compute_wavenumber(GRID):
        matrix = (stiffness - k**2 * masses).tocsc()
        factors = splu(matrix, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
        impedance = ports.T @ factors.solve(ports)
        transmission.append(2 * np.linalg.inv(np.eye(2) + 1j * k * impedance)[1, 0])
    print(f"\n{len(ports)} unknowns", end="")
    return compute_transmission_loss(np.array(transmission))


def solve_fem(structure=MAZE, frequencies=GRID, **options):
    return AirFem(**options).solve(structure.air_mesh(DESIGN), frequencies)


def solve_tmm(structure=MAZE):
    return NetworkTmm().solve(structure.duct_network(DESIGN), GRID)


def report_error(benchmark, spectrum):
    benchmark.extra_info["mean_error_db"] = error = float(np.abs(spectrum - REFERENCE).mean())
    print(f"\n{benchmark.name}: {error:.4f} dB")
    return error


def test_scikit_fem_direct_sweep_is_less_accurate_than_fem(benchmark):
    error = report_error(benchmark, benchmark.pedantic(run_scikit_fem_sweep, rounds=1))
    assert np.abs(solve_fem() - REFERENCE).mean() < error < 1


@pytest.mark.parametrize("order", [6, 7, 10])
def test_fem_matches_the_reference(benchmark, order):
    assert report_error(benchmark, benchmark(solve_fem, order=order)) < 0.1


def test_fem_matches_the_reference_on_a_dense_grid(benchmark):
    spectrum = benchmark(solve_fem, frequencies=np.linspace(100, 1700, 3201))
    assert report_error(benchmark, spectrum[::10]) < 0.1


def test_tmm_matches_the_reference(benchmark):
    assert report_error(benchmark, benchmark(solve_tmm)) < 0.4


@pytest.mark.parametrize("solve", [solve_fem, solve_tmm])
def test_losses_lower_the_highest_peak(benchmark, solve):
    assert benchmark(solve, RingMaze(losses=True)).max() < REFERENCE.max()
