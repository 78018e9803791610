import numpy as np
import pytest

from acoubench.plugins.descriptions.air import Air
from acoubench.plugins.descriptions.layer_stack import AirGap, LayerStack, Porous
from acoubench.plugins.solvers.modal import Modal
from acoubench.plugins.solvers.modal.cascade import compute_cascade_scattering
from acoubench.plugins.solvers.tmm.stack import StackTmm
from acoubench.plugins.structures.plate_stack import PlateStack

PYMLS_AIR = Air(density=1.213, sound_speed=np.sqrt(1.4 * 101_325 / 1.213), viscosity=1.839e-5)
MELAMINE = Porous(0.05, 0.995, 10_500, 1.0059, 240e-6, 470e-6)
WOOL = Porous(0.015, 0.94, 40_000, 1.06, 56e-6, 110e-6)


@pytest.mark.parametrize("solver", [StackTmm(), Modal()], ids=["tmm", "modal"])
def test_melamine_matches_the_values_of_pymls(solver):
    tl = solver.solve(LayerStack(0.08, (MELAMINE,), PYMLS_AIR), np.array([250, 500, 1000, 2000]))
    assert tl == pytest.approx([4.4665, 4.5857, 4.8490, 5.3683], abs=1e-4)


@pytest.mark.parametrize("degrees", [0, 50])
def test_porous_layers_and_air_match_pymls(degrees):
    pymls, mediapack = pytest.importorskip("pymls"), pytest.importorskip("mediapack")

    def make_medium(layer):
        if isinstance(layer, AirGap):
            return mediapack.Air()
        return mediapack.EqFluidJCA(
            phi=layer.porosity,
            sigma=layer.flow_resistivity,
            alpha=layer.tortuosity,
            Lambda=layer.viscous_length,
            Lambda_prime=layer.thermal_length,
        )

    stack = LayerStack(0.08, (WOOL, AirGap(0.02), MELAMINE), PYMLS_AIR)
    frequencies = np.geomspace(20, 8000, 12)
    layers = [pymls.Layer(make_medium(layer), layer.thickness) for layer in stack.layers]
    pymls_solver = pymls.Solver(layers=layers, backing=pymls.backing.transmission)
    expected = pymls_solver.solve(list(frequencies), degrees)["T"]
    actual = compute_cascade_scattering(stack, [], frequencies, np.radians(degrees))[:, 1, 0]
    assert np.abs(actual) == pytest.approx(np.abs(np.ravel(expected)), rel=1e-6)


def test_cascade_approaches_modal_where_the_near_field_is_weak():
    structure = PlateStack(layers=2, porous=0, air_gap=100)
    stack, grid = structure.layer_stack(structure.space.default), np.arange(1.0, 200)
    assert np.abs(StackTmm().solve(stack, grid) - Modal().solve(stack, grid)).mean() < 0.2


def test_cascade_is_within_five_decibels_of_the_reference(reference_data):
    structure = PlateStack()
    designs = np.loadtxt(reference_data / "plate-stack-designs.csv", delimiter=",", skiprows=1)
    table = np.loadtxt(reference_data / "plate-stack-tl.csv", delimiter=",", skiprows=1).T
    stacks = [structure.layer_stack(structure.space.to_mapping(row)) for row in designs]
    errors = np.abs(StackTmm().solve_batch(stacks, table[0]) - table[1:])
    assert errors.mean() < 5
    assert errors[:, :20].max() < 0.1  # Below the first resonance, only stiffness matters.
