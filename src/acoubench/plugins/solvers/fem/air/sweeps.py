"""Three ways to sweep (Σₙ cₙAₙ + ikBBᵀ)·P = B over frequency, for S = 2ik·BᵀP − I.

The matrices Aₙ are the stiffness K and the mass M, then those of the walls if there are losses.
Unknowns 0 and 1 are the pressures at the ports, and B is √width there and 0 elsewhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add, mul

import numpy as np
from scipy.linalg import cho_factor, get_lapack_funcs, solve_triangular
from scipy.sparse import csc_array
from scipy.sparse.linalg import splu

from acoubench.harness.contracts import Array

from .krylov import generate_krylov_bases

# The largest change in any scattering coefficient at which a reduced model counts as converged.
TOLERANCE = 1e-5
# Looser, since the solutions that pass this test then join the basis.
LOSSY_TOLERANCE = 3e-4
# The lossy sweep evaluates its residual at this many frequencies for each that it has solved.
PROBES_PER_SOLUTION = 7


@dataclass(frozen=True)
class Sweep:
    """The frequency-dependent coefficients of the system, and its ports.

    Attributes:
        coefficients: cₙ, of shape (frequency, matrix).
        widths: Of the inlet and the outlet.
    """

    wavenumbers: Array
    coefficients: Array
    widths: Array

    def make_loads(self, size: int) -> Array:
        return np.eye(size, 2) * np.sqrt(self.widths)

    def compute_scattering(self, responses: Array) -> Array:
        """Compute S from BᵀP, both of shape (frequency, 2, 2)."""
        return 2j * self.wavenumbers[:, None, None] * responses - np.eye(2)


class _System:
    """The sparse matrices, with the ports' radiation as the last term."""

    def __init__(self, matrices: Sequence[csc_array], sweep: Sweep) -> None:
        self.loads = sweep.make_loads(matrices[0].shape[0])
        self.terms = [*matrices, csc_array((sweep.widths, ([0, 1], [0, 1])), matrices[0].shape)]
        self.coefficients = np.column_stack([sweep.coefficients, 1j * sweep.wavenumbers])

    def assemble_matrix(self, frequency_index: int) -> csc_array:
        return reduce(add, map(mul, self.terms, self.coefficients[frequency_index]))

    def solve(self, matrix: csc_array) -> Array:
        factors = splu(matrix, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0.01)
        return factors.solve(self.loads)


def run_direct_sweep(matrices: Sequence[csc_array], sweep: Sweep) -> Array:
    """Factorise the sparse system at each frequency."""
    system = _System(matrices, sweep)
    responses = [
        system.loads.T @ system.solve(system.assemble_matrix(n))
        for n in range(len(sweep.wavenumbers))
    ]
    return sweep.compute_scattering(np.array(responses))


def run_krylov_sweep(matrices: Sequence[Array], sweep: Sweep) -> Array:
    """Without losses: project onto one Krylov space, which grows until S stops changing.

    With K + σM = LLᵀ and C = L⁻¹ML⁻ᵀ, the impedance Z = Bᵀ(K − k²M)⁻¹B is bᵀ(I − (k² + σ)C)⁻¹b
    for b = L⁻¹B. That is a sum over the few eigenpairs of C in the Krylov space of b.
    """
    (stiffness, mass), k = matrices, sweep.wavenumbers
    shift = max(k.max() / 3, 0.1 / np.sqrt(mass.trace())) ** 2
    lower, _ = cho_factor(stiffness + shift * mass, lower=True, check_finite=False)
    ports = solve_triangular(lower, sweep.make_loads(len(mass)), lower=True, check_finite=False)
    triangle, _ = get_lapack_funcs("sygst", (mass,))(mass, lower, lower=True)
    operator = np.tril(triangle) + np.tril(triangle, -1).T

    def solve_reduced(basis: Array) -> Array:
        eigenvalues, modes = np.linalg.eigh(basis.T @ operator @ basis)
        shapes = modes.T @ (basis.T @ ports)
        residues = (shapes[:, :, None] * shapes[:, None, :]).reshape(-1, 4)
        z11, z12, _, z22 = 1j * k * (1 / (1 - np.outer(k**2 + shift, eigenvalues)) @ residues).T
        # S = I − 2(I + ikZ)⁻¹
        inverse = np.array([[1 + z22, -z12], [-z12, 1 + z11]]) / ((1 + z11) * (1 + z22) - z12**2)
        return np.eye(2) - 2 * inverse.transpose(2, 0, 1)

    def apply_operator(block: Array) -> Array:
        return operator @ (block / np.linalg.norm(block, axis=0))

    previous = None
    for count, basis in enumerate(
        generate_krylov_bases(apply_operator, ports, tolerance=0.0), start=1
    ):
        if count >= 12 and count % 3 == 0:
            scattering = solve_reduced(basis)
            if previous is not None and np.abs(scattering - previous).max() < TOLERANCE:
                return scattering
            previous = scattering
    return solve_reduced(basis)


def run_rational_sweep(matrices: Sequence[csc_array], sweep: Sweep) -> Array:
    """With losses: project onto the solutions at a few frequencies, a rational Krylov space.

    The boundary layers vary as 1/√ω, so no single eigenproblem covers every frequency. Each new
    solution is at the largest residual, until the reduced S is within tolerance twice in a row.
    """
    system, k = _System(matrices, sweep), sweep.wavenumbers
    loads, coefficients = system.loads, system.coefficients
    ascending = np.argsort(k)
    weights = 1 / np.abs(system.assemble_matrix(ascending[-1]).diagonal())
    basis, predicted, next_index, pass_count = loads[:, :0], np.zeros((2, 2)), ascending[-1], 0
    for count in range(1, len(k) + 1):
        solution = system.solve(system.assemble_matrix(next_index))
        error = np.abs(2 * k[next_index] * (loads.T @ solution - predicted)).max()
        basis, _ = np.linalg.qr(np.hstack([basis, solution]))
        applied = np.array([term @ basis for term in system.terms])
        # Transposes, not conjugates, keep the reduced system symmetric, and so reciprocal.
        terms, ports = basis.T @ applied, basis.T @ loads
        pass_count = pass_count + 1 if error < LOSSY_TOLERANCE else 0
        if pass_count == 2:
            break
        probe_ranks = np.linspace(
            0, len(k) - 1, min(len(k), PROBES_PER_SOLUTION * count), dtype=int
        )
        probes = ascending[probe_ranks]
        amplitudes = np.linalg.solve(np.tensordot(coefficients[probes], terms, 1), ports)
        forces = coefficients[probes, :, None, None] * amplitudes[:, None]
        residuals = np.tensordot(applied, forces, ([0, 2], [1, 2])) - loads[:, None]
        largest = np.tensordot(weights, np.abs(residuals) ** 2, 1).sum(axis=1).argmax()
        next_index, predicted = probes[largest], ports.T @ amplitudes[largest]

    batches = np.array_split(coefficients, len(k) // 64 + 1)
    responses = [ports.T @ np.linalg.solve(np.tensordot(c, terms, 1), ports) for c in batches]
    return sweep.compute_scattering(np.concatenate(responses))
