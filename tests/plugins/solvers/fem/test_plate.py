from dataclasses import replace

import numpy as np
import pytest

from acoubench.harness.errors import InputError
from acoubench.plugins.descriptions.layer_stack import Disc, Plate
from acoubench.plugins.solvers.fem.plate import PlateFem, compute_morley_modes
from acoubench.plugins.solvers.modal import Modal
from acoubench.plugins.solvers.modal.duct import list_duct_orders
from acoubench.plugins.solvers.modal.rigid_discs import compute_rigid_disc_modes
from acoubench.plugins.structures.plate_stack import PlateStack

SPAN = 0.08
BARE = Plate(3.5e-4, 1432, 3e9, 0.39)


def extrapolate_omega(plate):
    coarse, fine = (
        compute_morley_modes(plate, SPAN, list_duct_orders(3), n).omega[:4] for n in (32, 64)
    )
    return fine + (fine - coarse) / 3


def test_bare_plate_has_the_classical_fundamental():
    slowness = np.sqrt(BARE.surface_density / BARE.bending_stiffness)
    assert extrapolate_omega(BARE)[0] * SPAN**2 * slowness == pytest.approx(35.985, abs=0.005)


@pytest.mark.parametrize(
    "discs",
    [
        [(10, 1, 0, 0), (5, 1, 24, 0), (7, 1, 0, 31)],
        [(6, 8, 14, 22)],
    ],
    ids=["on the centre lines", "tall and off-axis"],
)
def test_elements_converge_to_the_meshless_modes(discs):
    discs = tuple(Disc(r / 1e3, h / 1e3, 7860, x / 1e3, y / 1e3) for r, h, x, y in discs)
    plate = replace(BARE, discs=discs)
    expected = compute_rigid_disc_modes(plate, SPAN, 1).omega[:4]
    assert extrapolate_omega(plate) == pytest.approx(expected, rel=4e-3)


def test_spectra_converge_to_modal_at_second_order():
    structure = PlateStack(layers=2)
    stack = structure.layer_stack(structure.space.default | {"h_2": 0.4, "d1_2": 21})
    expected = Modal().solve(stack, structure.frequencies)
    coarse, fine = (
        np.abs(PlateFem(resolution).solve(stack, structure.frequencies) - expected).mean()
        for resolution in (0.2, 0.4)
    )
    assert fine < 1
    assert 3 < coarse / fine < 5


def test_resolution_out_of_range_is_rejected():
    with pytest.raises(InputError, match="resolution"):
        PlateFem(resolution=50)
