import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.signal import find_peaks

from acoubench.harness.contracts import ModeSolver
from acoubench.harness.errors import InputError
from acoubench.plugins.solvers.modal import Modal
from acoubench.plugins.structures.plate_stack import PlateStack

GRID = np.arange(1.0, 1001.0)
CONVERGED = Modal(resolution=2)


def compute_mean_error(stack, frequencies=GRID):
    return np.abs(Modal().solve(stack, frequencies) - CONVERGED.solve(stack, frequencies)).mean()


def assert_extrema(tl, valleys, peaks):
    assert GRID[find_peaks(-tl, prominence=1)[0]] == pytest.approx(valleys, abs=1)
    assert GRID[find_peaks(tl, prominence=1)[0]] == pytest.approx(peaks, abs=1)


@pytest.mark.parametrize(("solver", "tolerance"), [(Modal(), 0.02), (CONVERGED, 0.01)])
def test_modal_matches_the_reference_spectra(reference_data, solver, tolerance):
    structure = PlateStack()
    designs = np.loadtxt(reference_data / "plate-stack-designs.csv", delimiter=",", skiprows=1)
    table = np.loadtxt(reference_data / "plate-stack-tl.csv", delimiter=",", skiprows=1).T
    stacks = [structure.layer_stack(structure.space.to_mapping(row)) for row in designs]
    assert np.abs(solver.solve_batch(stacks, table[0]) - table[1:]).mean(axis=1).max() < tolerance


@pytest.mark.parametrize(
    ("layers", "frame", "valleys", "peaks"),
    [
        (1, 0, [72, 424, 734], [268, 557]),
        (1, 1, [76, 449, 775], [285, 585]),
        (2, 0, [80, 272, 463, 586, 804], [265, 323, 554, 667]),
        (2, 1, [84, 287, 489, 616, 847], [282, 343, 582, 701]),
    ],
)
def test_rigid_discs_give_the_reference_extrema_of_the_papers_example(
    make_example_stack, layers, frame, valleys, peaks
):
    stack = make_example_stack({"h_2": 0.4}, layers=layers, frame=frame, porous=0, air_gap=3)
    assert_extrema(Modal().solve(stack, GRID), valleys, peaks)


def test_point_masses_give_the_reference_extrema_of_the_papers_example(make_example_stack):
    tl = Modal(discs="points").solve(make_example_stack(layers=1, frame=0), GRID)
    assert_extrema(tl, [60, 278, 634, 803], [181, 432, 791])


def test_oblique_incidence_scales_the_plates_impedance_by_the_cosine(make_example_stack):
    stack, low = make_example_stack(layers=1), np.array([2.0, 10.0])
    normal, oblique = (
        10 ** (Modal(discs="points", incidence=angle).solve(stack, low) / 10) - 1
        for angle in (0, 60)
    )
    assert oblique / normal == pytest.approx(0.25, rel=1e-2)


@pytest.mark.parametrize("corner", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_modal_is_converged_across_the_box(make_random_stack, seed, corner):
    assert compute_mean_error(make_random_stack(seed, corner)) < 0.05


@pytest.mark.parametrize(
    "changes",
    [
        {"L": 70, "r1_1": 7, "d1_1": 26.5, "r2_1": 6.5, "d2_1": 27},
        {"R_1": 13, "r1_1": 7, "d1_1": 20.5, "r2_1": 6.5, "d2_1": 20},
        {"R_1": 1, "r1_1": 14, "r2_1": 14, "d1_1": 20.2, "d2_1": 20.2},
        {"R_1": 0.1, "r1_1": 0.5, "r2_1": 0.2, "hm_1": 20},
        {"R_1": 33, "r1_1": 2, "r2_1": 1, "d1_1": 36, "d2_1": 34.5},
        {"L": 160},
        {"L": 30, "R_1": 4, "r1_1": 2, "r2_1": 2, "d1_1": 9, "d2_1": 11, "h_1": 0.05},
        {"h_1": 0.05},
        {"h_1": 2, "hm_1": 30},
    ],
)
def test_modal_is_converged_at_narrow_gaps_and_outside_the_box(make_example_stack, changes):
    assert compute_mean_error(make_example_stack(changes, layers=1), GRID[::10]) < 0.1


@pytest.mark.parametrize("air_gap", [0.2, 1.5, 170])
def test_modal_is_converged_without_porous_layers(make_random_stack, air_gap):
    assert compute_mean_error(make_random_stack(0, layers=2, porous=0, air_gap=air_gap)) < 0.1


def test_modal_is_converged_up_to_the_cut_on_frequency(make_random_stack):
    assert compute_mean_error(make_random_stack(1, layers=2), np.linspace(1000, 3800, 15)) < 0.1


def test_result_at_a_frequency_does_not_depend_on_the_grid(make_random_stack):
    stack = make_random_stack(2)
    expected = Modal().solve(stack, GRID)
    dense = Modal().solve(stack, np.arange(1, 10_001) / 10)
    assert dense[9::10] == pytest.approx(expected, abs=1e-3)
    assert Modal().solve(stack, np.array([500])) == pytest.approx(expected[[499]], abs=1e-3)
    unsorted = Modal().solve(stack, np.array([900, 3000, 7, 900]))
    assert unsorted[[0, 2, 3]] == pytest.approx(expected[[899, 6, 899]], abs=1e-3)


@pytest.mark.parametrize(
    "options", [{}, {"porous": 0}, {"layers": 1}, {"layers": 12}, {"layers": 9, "porous": 0}]
)
def test_rational_sweep_matches_the_direct_sweep(make_random_stack, options):
    stack = make_random_stack(3, **options)
    direct = Modal(sweep="direct").solve(stack, GRID)
    assert Modal().solve(stack, GRID) == pytest.approx(direct, abs=1e-3)


@pytest.mark.parametrize(
    ("changes", "frequency", "message"),
    [
        ({}, 0, "positive"),
        ({}, np.nan, "positive"),
        ({}, 5000, "4359 Hz"),
        ({"h_1": 0.01}, 1000, "thinnest plate"),
        ({"L": 900, "R_1": 1, "r1_1": 100, "d1_1": 348.5}, 10, "too narrow"),
    ],
)
def test_input_outside_the_solvers_range_is_rejected(
    make_example_stack, changes, frequency, message
):
    with pytest.raises(InputError, match=message):
        Modal().solve(make_example_stack(changes), np.array([frequency]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resolution": 9}, "resolution"),
        ({"incidence": 30}, "discs=points"),
        ({"discs": "points", "incidence": 90}, "incidence"),
    ],
)
def test_invalid_options_are_rejected(options, message):
    with pytest.raises(InputError, match=message):
        Modal(**options)


def test_eigenfrequencies_match_the_reference_and_label_the_mode_plots(make_example_stack):
    stack = make_example_stack({"h_2": 0.4}, layers=2, frame=0)
    assert isinstance(Modal(), ModeSolver)
    first, second = Modal().eigenfrequencies(stack)
    assert first[:4] == pytest.approx([72.23, 389.91, 425.22, 741.67], abs=0.1)
    assert np.all(second > first)
    Modal().draw_modes(stack, figure := Figure())
    titles = [axes.get_title() for axes in figure.axes if axes.images]
    assert titles == [f"{frequency:.1f} Hz" for frequency in [*first, *second]]
