import itertools
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

from acoubench.harness.errors import InputError
from acoubench.plugins.descriptions.layer_stack import AirGap, Plate, Porous
from acoubench.plugins.solvers.modal import Modal
from acoubench.plugins.structures.plate_stack import PlateStack

STACK = PlateStack()
DEFAULT = STACK.space.default


def test_parameters_are_those_of_the_reference_designs(reference_data):
    header = (reference_data / "plate-stack-designs.csv").read_text().splitlines()[0]
    assert STACK.space.names == tuple(header.split(","))
    assert [len(group) for group in STACK.space.groups] == [7] * 4
    assert [DEFAULT[name] for name in STACK.space.groups[2]] == [0.35, 1, 10, 5, 5, 24, 24]


@pytest.mark.parametrize(
    ("changes", "names"),
    [
        ({"R_2": 19}, ["R_2", "r1_2", "d1_2"]),
        ({"d2_3": 34}, ["L", "r2_3", "d2_3"]),
        ({"R_1": 1, "r1_1": 13, "r2_1": 13, "d1_1": 18, "d2_1": 18}, ["r1_1", "r2_1", "d1_1"]),
        ({"h_2": 7.9, "hm_2": 8}, ["h_2", "L"]),
        ({"hm_3": 0.1}, ["hm_3", "h_3"]),
        ({"h_4": 0}, ["h_4"]),
        ({"d1_1": -24}, ["d1_1"]),
        ({"hm_1": float("nan")}, ["hm_1"]),
        ({"L": float("inf")}, ["L"]),
    ],
)
def test_violation_names_its_parameters(changes, names):
    message = STACK.violations(DEFAULT | changes)[0]
    assert all(f"{name} = " in message for name in names)
    with pytest.raises(InputError, match=names[0]):
        STACK.layer_stack(DEFAULT | changes)


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_gap_equal_to_the_clearance_is_feasible(precision):
    def list_violations(**changes):
        return STACK.violations(DEFAULT | {k: float(precision(v)) for k, v in changes.items()})

    for radius in np.arange(30, 71) / 10:
        assert not list_violations(R_1=12.9, r1_1=radius, d1_1=13.4 + radius)
        assert list_violations(R_1=12.9, r1_1=radius, d1_1=13.39 + radius)
        assert not list_violations(L=70.2, r2_1=radius, d2_1=33.6 - radius)
        assert list_violations(L=70.2, r2_1=radius, d2_1=33.61 - radius)


def test_feasibility_agrees_with_checking_every_pair_of_discs():
    single = PlateStack(layers=1)
    outcomes = []
    for r, r1, r2, d1, d2 in np.random.default_rng(0).uniform(0.1, [8, 16, 16, 35, 35], (2000, 5)):
        discs = [(0, r), (d1, r1), (-d1, r1), (1j * d2, r2), (-1j * d2, r2)]
        gaps = [abs(a - b) - p - q for (a, p), (b, q) in itertools.combinations(discs, 2)]
        gaps += [39 - abs(centre) - radius for centre, radius in discs]
        design = single.space.to_mapping([80, 0.3, 1, r, r1, r2, d1, d2])
        outcomes.append(min(gaps) >= 0.5)
        assert outcomes[-1] == (not single.violations(design))
    assert 0.1 < np.mean(outcomes) < 0.9


def test_sampling_box_is_within_thin_plate_theory():
    """The thickest plate in the smallest span, under the thinnest discs."""
    space = STACK.space
    design = space.to_mapping(space.low) | {group[0]: space.high[1] for group in space.groups}
    assert not STACK.violations(design)
    assert np.all(Modal().solve(STACK.layer_stack(design), STACK.frequencies[[0, -1]]) > 0)


def test_mass_is_that_of_the_described_plates_and_discs():
    plates = STACK.layer_stack(DEFAULT).plates
    discs = sum(disc.mass * len(disc.centres) for plate in plates for disc in plate.discs)
    mass = sum(plate.surface_density for plate in plates) + discs / 0.08**2
    assert STACK.measures(DEFAULT) == pytest.approx({"area_mm2": 6400, "mass_kg_m2": mass})


def test_measures_are_differentiable():
    import torch

    thickness = torch.tensor([0.3, 0.4], requires_grad=True)
    STACK.measures(DEFAULT | {"h_2": thickness})["mass_kg_m2"].sum().backward()
    assert thickness.grad.tolist() == pytest.approx([1.432, 1.432])


@pytest.mark.parametrize(
    ("options", "layer_types"),
    [
        ({"layers": 1, "porous": 0, "air_gap": 0}, [Plate]),
        ({"layers": 2}, [Plate, Porous, AirGap, Plate]),
        ({"layers": 2, "porous": 0}, [Plate, AirGap, Plate]),
        ({"layers": 2, "air_gap": 0}, [Plate, Porous, Plate]),
    ],
)
def test_layers_are_in_order_and_omit_empty_fluids(options, layer_types):
    assert [
        type(layer) for layer in PlateStack(**options).layer_stack(DEFAULT).layers
    ] == layer_types


@pytest.mark.parametrize(
    "options",
    [{"layers": 0}, {"layers": 65}, {"frame": -1}, {"porous": np.nan}, {"porous": 0, "air_gap": 0}],
)
def test_invalid_option_is_rejected_by_name(options):
    with pytest.raises(InputError, match=next(iter(options))):
        PlateStack(**options)


def test_drawing_shows_every_disc_to_scale():
    axes = Figure().subplots()
    STACK.draw(DEFAULT, axes)
    rims = [path.vertices for path in axes.collections[0].get_paths() if len(path.vertices) > 5]
    radii = sorted(np.ptp(rim[:, 0]) / 2 for rim in rims)
    assert radii == pytest.approx([5] * 16 + [10] * 4)
    assert axes.get_aspect() == 1


def test_import_loads_no_slow_library():
    code = f"import sys, {PlateStack.__module__}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "matplotlib", "torch", "pandas"} & set(modules)
