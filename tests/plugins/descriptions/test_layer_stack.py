from dataclasses import replace

import numpy as np
import pytest

from acoubench.harness.errors import InputError
from acoubench.plugins.descriptions.layer_stack import AirGap, Disc, LayerStack, Plate, Porous
from acoubench.plugins.solvers.fem.plate import PlateFem
from acoubench.plugins.solvers.modal import Modal
from acoubench.plugins.solvers.tmm.stack import StackTmm

PLASTERBOARD = Plate(0.0125, 700, 2.5e9, 0.3, 0.01)
WOOL = Porous(0.015, 0.94, 40_000, 1.06, 56e-6, 110e-6)


def make_plate(*discs):
    return Plate(3e-4, 1400, 3e9, 0.4, discs=tuple(Disc(r, 1e-3, 7860, x, y) for r, x, y in discs))


def test_disc_centres_include_its_mirror_images():
    discs = make_plate((0.005, 0, 0), (0.005, 0.02, 0), (0.005, 0.02, 0.03)).discs
    assert [len(disc.centres) for disc in discs] == [1, 2, 4]


def test_gaps_are_measured_to_other_discs_images_and_edges():
    discs = (0.005, 0.006, 0), (0.004, 0, 0.035), (0.003, 0.017, 0)
    assert make_plate(*discs).compute_gaps(0.08) == pytest.approx([0.002, 0.001, 0.003])


def test_fluids_are_grouped_around_the_plates():
    thin, thick = AirGap(0.001), AirGap(0.01)
    stack = LayerStack(0.08, (make_plate(), thin, thick, make_plate(), thin))
    assert stack.fluids == [[], [thin, thick], [thin]]


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ((make_plate(), make_plate()), "touch"),
        ((make_plate((0.005, 0.004, 0)),), "plate 1"),
        ((make_plate(), AirGap(0.01), make_plate((0.005, 0, 0.036))), "plate 2"),
    ],
)
def test_stack_rejects_touching_parts(layers, message):
    with pytest.raises(InputError, match=message):
        LayerStack(0.08, layers)


@pytest.mark.parametrize(
    ("record", "name", "value"),
    [
        (AirGap(0.01), "thickness", 0),
        (Disc(0.005, 1e-3, 7860), "radius", -0.005),
        (Disc(0.005, 1e-3, 7860), "density", np.nan),
        (PLASTERBOARD, "thickness", np.inf),
        (PLASTERBOARD, "density", 0),
        (PLASTERBOARD, "youngs_modulus", -1),
        (PLASTERBOARD, "poisson_ratio", 0.9),
        (PLASTERBOARD, "loss_factor", -0.01),
        (WOOL, "porosity", 94),
        (WOOL, "tortuosity", 0.5),
        (WOOL, "flow_resistivity", -1),
        (WOOL, "viscous_length", 0),
    ],
)
def test_unphysical_value_is_rejected_by_name(record, name, value):
    invalid = replace(record, **{name: value})
    layer = replace(make_plate(), discs=(invalid,)) if isinstance(record, Disc) else invalid
    with pytest.raises(InputError, match=rf"{type(record).__name__}\.{name} must .* not {value:g}"):
        LayerStack(0.2, (layer,))


def test_stack_rejects_a_negative_span():
    with pytest.raises(InputError, match="span must be positive"):
        LayerStack(-0.08, (WOOL,))


def test_stack_rejects_a_plate_thicker_than_a_tenth_of_the_span():
    with pytest.raises(InputError, match=r"Plate 2 is 12\.5 mm thick.* up to 5 mm.* of 50 mm"):
        LayerStack(0.05, (make_plate(), WOOL, PLASTERBOARD))
    assert LayerStack(0.125, (PLASTERBOARD,)).plates == [PLASTERBOARD]


def test_bending_wavelength_equals_the_acoustic_one_at_the_critical_frequency():
    slowness = np.sqrt(PLASTERBOARD.surface_density / PLASTERBOARD.bending_stiffness)
    critical = 343.2**2 / (2 * np.pi) * slowness
    assert PLASTERBOARD.compute_bending_wavelength(critical) == pytest.approx(343.2 / critical)


@pytest.mark.parametrize(
    "solver", [Modal(), Modal(discs="points"), StackTmm(), PlateFem(resolution=0.1)], ids=str
)
def test_solver_rejects_bending_waves_shorter_than_six_thicknesses(solver):
    rubber = Plate(0.005, 1100, 1e6, 0.48, 0.1)
    stack = LayerStack(0.05, (rubber,))
    with pytest.raises(InputError, match=r"At 1000 Hz .* 3\.53 times .* 5 mm.* below 346 Hz"):
        solver.solve(stack, np.array([100.0, 1000.0]))
    assert solver.solve(stack, np.array([346.0]))[0] > 0
