"""The scattering matrices of every solver of layer stacks, on an asymmetric stack."""

from dataclasses import replace

import numpy as np
import pytest

from acoubench.harness.contracts import ABSORPTION, TL, compute_response
from acoubench.plugins.descriptions.layer_stack import AirGap, Disc, LayerStack, Plate, Porous
from acoubench.plugins.solvers.fem.plate import PlateFem
from acoubench.plugins.solvers.modal import Modal
from acoubench.plugins.solvers.porous import (
    compute_equivalent_bulk_modulus,
    compute_equivalent_density,
)
from acoubench.plugins.solvers.tmm.stack import StackTmm
from acoubench.plugins.structures.plate_stack import PlateStack

# More frequencies than a rational sweep solves directly.
GRID = np.linspace(5, 1000, 200)
WOOL = Porous(0.015, 0.94, 40_000, 1.06, 56e-6, 110e-6)
BARE = Plate(2e-4, 1432, 3e9, 0.39)
LOADED = Plate(3.5e-4, 1432, 3e9, 0.39, discs=(Disc(0.01, 1e-3, 7860),))
LOSSLESS = LayerStack(0.08, (AirGap(0.03), BARE, AirGap(0.02), LOADED, AirGap(0.005)))
LOSSY = LayerStack(
    0.08, (WOOL, AirGap(0.004), replace(BARE, loss_factor=0.01), AirGap(0.02), WOOL, LOADED)
)
SOLVERS = [Modal(), StackTmm(), PlateFem(resolution=0.1), Modal(discs="points", incidence=40)]


@pytest.fixture(params=SOLVERS, ids=str)
def solver(request):
    return request.param


def test_lossless_stack_is_unitary_and_reciprocal(solver):
    scattering = solver.scattering(LOSSLESS, GRID)
    assert np.abs(scattering.conj().mT @ scattering - np.eye(2)).max() < 1e-5
    assert scattering[:, 0, 1] / scattering[:, 1, 0] == pytest.approx(1, abs=1e-5)
    assert np.abs(scattering[:, 0, 0] - scattering[:, 1, 1]).max() > 0.5


def test_lossy_stack_is_passive_and_reciprocal(solver):
    scattering = solver.scattering(LOSSY, GRID)
    assert np.linalg.svd(scattering, compute_uv=False).max() < 1
    assert scattering[:, 0, 1] / scattering[:, 1, 0] == pytest.approx(1, abs=1e-5)
    assert solver.solve(LOSSY, GRID) == pytest.approx(compute_response(scattering, TL), abs=1e-4)


@pytest.mark.parametrize("solver", [Modal(), StackTmm()], ids=str)
def test_reversing_a_stack_swaps_its_ports(solver):
    forward = solver.scattering(LOSSY, GRID)
    backward = solver.scattering(replace(LOSSY, layers=LOSSY.layers[::-1]), GRID)
    assert np.abs(forward - backward[:, ::-1, ::-1]).max() < 1e-9


@pytest.mark.parametrize("solver", SOLVERS[:3], ids=str)
def test_porous_layer_matches_the_closed_form_of_a_slab(solver):
    stack = LayerStack(0.08, (WOOL,))
    omega = 2 * np.pi * GRID
    density = compute_equivalent_density(WOOL, stack.air, omega)
    modulus = compute_equivalent_bulk_modulus(WOOL, stack.air, omega)
    ratio = np.sqrt(density * modulus) / stack.air.impedance
    phase = omega * np.sqrt(density / modulus) * WOOL.thickness
    t = 2 / (2 * np.cos(phase) + 1j * (ratio + 1 / ratio) * np.sin(phase))
    r = t * 0.5j * (ratio - 1 / ratio) * np.sin(phase)
    expected = np.array([[r, t], [t, r]]).transpose(2, 0, 1)
    assert solver.scattering(stack, GRID) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("solver", SOLVERS[:3], ids=str)
def test_plate_between_air_layers_is_a_spring_at_low_frequency(solver):
    """A clamped square's mean deflection is 3.8912e-4·p·a⁴/D."""
    frequency, front, back = np.array([1.0]), 0.4, 0.1
    stack = LayerStack(0.08, (AirGap(front), BARE, AirGap(back)))
    impedance = BARE.bending_stiffness / (3.8912e-4 * 0.08**4 * 2j * np.pi * frequency)
    t = 1 / (1 + impedance / (2 * stack.air.impedance))
    delays = np.exp(-1j * stack.air.compute_wavenumber(frequency) * [front, back])
    expected = np.array([[1 - t, t], [t, 1 - t]])[..., 0] * np.outer(delays, delays)
    tolerance = 0.04 if isinstance(solver, PlateFem) else 0.001
    assert solver.scattering(stack, frequency)[0] == pytest.approx(expected, rel=tolerance)


def test_finite_elements_converge_to_modal_in_every_entry():
    expected = Modal().scattering(LOSSY, GRID)
    coarse, fine = (
        np.abs(PlateFem(resolution).scattering(LOSSY, GRID) - expected).mean()
        for resolution in (0.125, 0.25)
    )
    assert fine < 0.015
    assert 3 < coarse / fine < 5  # second-order convergence


def test_cascade_approaches_modal_as_the_added_mass_of_the_near_field_becomes_negligible():
    def compute_difference(scale):
        plate = replace(BARE, density=1432 * scale, youngs_modulus=3e9 * scale)
        stack = LayerStack(0.08, (WOOL, AirGap(0.1), plate, AirGap(0.15), plate))
        return np.abs(StackTmm().scattering(stack, GRID) - Modal().scattering(stack, GRID)).mean()

    light, medium, heavy = map(compute_difference, (1, 10, 100))
    assert light > medium > heavy
    assert heavy < 0.005


@pytest.mark.parametrize("options", [{}, {"porous": 0}, {"layers": 1}, {"layers": 10}])
def test_rational_sweep_matches_the_direct_sweep_in_every_entry(options):
    structure = PlateStack(**options)
    row = structure.space.from_unit(
        np.random.default_rng(3).uniform(0.2, 0.8, len(structure.space))
    )
    stack = structure.layer_stack(structure.space.to_mapping(row))
    rational = Modal().scattering(stack, structure.frequencies)[::7]
    direct = Modal(sweep="direct").scattering(stack, structure.frequencies[::7])
    assert rational / direct == pytest.approx(1, abs=2e-5)
    assert compute_response(rational, ABSORPTION).min() >= 0
