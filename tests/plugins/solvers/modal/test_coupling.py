from dataclasses import replace

import numpy as np
import pytest

from acoubench.plugins.descriptions.layer_stack import AirGap, LayerStack, Plate
from acoubench.plugins.solvers.modal import Modal
from acoubench.plugins.solvers.modal.cascade import compute_cascade_scattering
from acoubench.plugins.solvers.modal.coupling import CoupledStack
from acoubench.plugins.solvers.modal.duct import list_duct_orders
from acoubench.plugins.solvers.modal.plate_modes import PlateModes
from acoubench.plugins.solvers.modal.rigid_discs import compute_rigid_disc_modes

GRID = np.arange(5.0, 1001.0, 15)


def add_outer_fluids(stack):
    """Add porous layers and air in front of `stack` and behind it."""
    _, wool, air, *_ = stack.layers
    return replace(stack, layers=(wool, AirGap(0.004), *stack.layers, air, wool, air))


def test_free_piston_obeys_the_mass_law(make_example_stack):
    stack = make_example_stack(layers=1)
    piston = PlateModes(omega=np.zeros(1), shapes=np.array([[0.5**-0.5]]), loss_factor=0)
    expected = 1 / (1 + 1j * np.pi * GRID * 0.5 / stack.air.impedance)
    assert CoupledStack(stack, [piston], list_duct_orders(0)).compute_transmission(
        GRID
    ) == pytest.approx(expected)


def test_coupling_with_one_duct_mode_equals_the_cascade(make_random_stack):
    stack = add_outer_fluids(make_random_stack(0))
    modes = [compute_rigid_disc_modes(plate, stack.span, 1) for plate in stack.plates]
    cascade = compute_cascade_scattering(stack, modes, GRID)
    assert CoupledStack(stack, modes, list_duct_orders(0)).compute_scattering(
        GRID
    ) / cascade == pytest.approx(1)


@pytest.mark.parametrize("seed", range(4))
def test_reversed_stack_has_the_same_transmission_loss(make_random_stack, seed):
    stack = add_outer_fluids(make_random_stack(seed))
    reversed_stack = replace(stack, layers=stack.layers[::-1])
    assert Modal().solve(reversed_stack, GRID) == pytest.approx(
        Modal().solve(stack, GRID), abs=1e-6
    )


def test_lossless_plate_conserves_energy(make_random_stack):
    # A single thin plate has r = 1 − t.
    stack = make_random_stack(0, layers=1)
    modes = replace(compute_rigid_disc_modes(stack.plates[0], stack.span, 1), loss_factor=0)
    t = CoupledStack(stack, [modes], list_duct_orders(4)).compute_transmission(GRID)
    assert np.abs(t) ** 2 + np.abs(1 - t) ** 2 == pytest.approx(1, abs=1e-6)


def test_lossless_symmetric_pair_is_transparent_at_resonance(make_example_stack):
    plate = replace(make_example_stack().plates[0], loss_factor=0)
    stack = LayerStack(0.078, (plate, AirGap(0.02), plate), make_example_stack().air)
    assert Modal().solve(stack, np.linspace(50, 100, 5000)).min() == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_transmission_loss_is_positive(make_random_stack, seed):
    assert Modal().solve(make_random_stack(seed, porous=0), np.arange(1.0, 1001.0)).min() > 0


def test_outer_air_layers_do_not_change_transmission_loss(make_example_stack):
    stack = make_example_stack(layers=2)
    padded = replace(stack, layers=(AirGap(0.3), *stack.layers, AirGap(0.01)))
    assert Modal().solve(padded, GRID) == pytest.approx(Modal().solve(stack, GRID), abs=1e-6)


def test_half_wavelength_gap_is_not_singular(make_example_stack):
    plate = Plate(3e-4, 1432, 3e9, 0.39, 0.001)
    stack = LayerStack(0.08, (plate, AirGap(0.17), plate), make_example_stack().air)
    below, on, above = Modal().solve(stack, np.array([999.999, 1000, 1000.001]))
    assert on == pytest.approx((below + above) / 2, abs=1e-4)
