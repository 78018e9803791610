import numpy as np
import pytest

from acoubench.harness.errors import InputError
from acoubench.plugins.descriptions.air import Air
from acoubench.plugins.descriptions.duct_network import (
    Branch,
    Cavity,
    Circle,
    Duct,
    DuctNetwork,
    Inertance,
    Parallel,
    Series,
    Slit,
)
from acoubench.plugins.solvers.tmm.network import NetworkTmm

AIR, PIPE = Air(), Circle(0.025)
FREQUENCIES = np.linspace(20, 2000, 397)
K = AIR.compute_wavenumber(FREQUENCIES)


def solve_path(path, frequencies=FREQUENCIES, port=PIPE, losses=False):
    return NetworkTmm().solve(DuctNetwork(path, port, port, losses), frequencies)


def make_random_element(rng, depth=3):
    section = (Circle, Slit)[rng.integers(2)](rng.uniform(0.002, 0.02))
    duct = Duct(rng.uniform(0.01, 0.3), section)
    if depth == 0:
        extra = Inertance(0.01, section), Cavity(1e-5, wall_area=3e-3)
        return Series(duct, extra[rng.integers(2)])
    children = [make_random_element(rng, depth - 1) for _ in range(rng.integers(1, 4))]
    return Series(duct, (Series, Parallel, Branch)[rng.integers(3)](*children))


@pytest.mark.parametrize(("ratio", "peak"), [(2, 1.94), (4, 6.55), (8, 12.18)])
def test_expansion_chamber_matches_its_closed_form(ratio, peak):
    tl = solve_path(Duct(0.3, Circle(PIPE.radius * ratio**0.5)))
    exact = 10 * np.log10(1 + (ratio - 1 / ratio) ** 2 * np.sin(K * 0.3) ** 2 / 4)
    assert tl == pytest.approx(exact, abs=1e-9)
    assert tl.max() == pytest.approx(peak, abs=0.005)


def test_helmholtz_resonator_matches_its_closed_form():
    neck, length, volume = Circle(0.005), 0.02, 1e-4
    reactance = K * length / neck.area - 1 / (K * volume)
    exact = 10 * np.log10(1 + (2 * PIPE.area * reactance) ** -2.0)
    assert solve_path(Branch(Inertance(length, neck), Cavity(volume))) == pytest.approx(exact)


def test_quarter_wave_tube_matches_its_closed_form():
    exact = 10 * np.log10(1 + np.tan(K * 0.1) ** 2 / 4)
    assert solve_path(Branch(Duct(0.1, PIPE))) == pytest.approx(exact)


def test_herschel_quincke_tube_matches_its_closed_form():
    half, (short, long) = Slit(0.01), (0.11, 0.43)
    mean, difference = K * (long + short) / 2, K * (long - short) / 2
    through = 4 * np.sin(mean) * np.cos(difference)
    remainder = 1 - 2 * np.cos(2 * mean) + np.cos(2 * difference)
    exact = 10 * np.log10((4 * np.sin(2 * mean) ** 2 + remainder**2) / through**2)
    tl = solve_path(Parallel(Duct(short, half), Duct(long, half)), port=Slit(0.02))
    assert tl == pytest.approx(exact, abs=1e-6)


def test_transmission_loss_of_an_area_change_is_a_power_ratio():
    network = DuctNetwork(Duct(0.1, PIPE), inlet=PIPE, outlet=Circle(PIPE.radius / 2))
    assert NetworkTmm().solve(network, FREQUENCIES) == pytest.approx(10 * np.log10(25 / 16))


def test_area_change_has_the_closed_form_scattering_matrix():
    """A pipe of length L, then a contraction to a quarter of its area."""
    network = DuctNetwork(Duct(0.1, PIPE), inlet=PIPE, outlet=Circle(PIPE.radius / 2))
    delay = np.exp(-0.1j * K)
    expected = np.array([[0.6 * delay**2, 0.8 * delay], [0.8 * delay, -0.6 + 0 * K]])
    scattering = NetworkTmm().scattering(network, FREQUENCIES)
    assert np.abs(scattering - expected.transpose(2, 0, 1)).max() < 1e-12


@pytest.mark.parametrize(("section", "area_per_wall"), [(Circle(0.02), 0.01), (Slit(0.02), 0.01)])
def test_wide_duct_has_kirchhoff_attenuation(section, area_per_wall):
    frequencies = np.array([1000.0, 3000.0])
    layer = np.sqrt(AIR.viscosity / (np.pi * frequencies * AIR.density))
    wall_factor = layer * (1 + (AIR.heat_capacity_ratio - 1) / AIR.prandtl**0.5) / area_per_wall
    nepers = AIR.compute_wavenumber(frequencies) * wall_factor / 4 * 10
    tl = solve_path(Duct(10, section), frequencies, section, losses=True)
    assert tl == pytest.approx(20 / np.log(10) * nepers, rel=0.01)


@pytest.mark.parametrize(("section", "factor"), [(Circle(1e-4), 8), (Slit(1e-4), 12)])
def test_narrow_duct_has_poiseuille_resistance(section, factor):
    resistance = factor * AIR.viscosity / 1e-4**2 * 0.05
    tl = solve_path(Duct(0.05, section), [0.1], section, losses=True)
    assert tl == pytest.approx(20 * np.log10(1 + resistance / (2 * AIR.impedance)), rel=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_random_network_is_unitary_if_lossless_and_passive_if_lossy(seed):
    path = make_random_element(np.random.default_rng(seed))
    lossless, lossy = (
        NetworkTmm().scattering(DuctNetwork(path, PIPE, Circle(0.01), losses), FREQUENCIES)
        for losses in (False, True)
    )
    assert np.abs(lossless.conj().mT @ lossless - np.eye(2)).max() < 1e-7
    assert np.linalg.svd(lossy, compute_uv=False).max() < 1


def test_reversing_a_network_swaps_its_ports():
    elements = Duct(0.1, Circle(0.01)), Branch(Duct(0.07, PIPE)), Duct(0.2, Circle(0.04))
    forward, backward = (
        NetworkTmm().scattering(DuctNetwork(Series(*path), PIPE, PIPE, True), FREQUENCIES)
        for path in (elements, elements[::-1])
    )
    assert np.abs(forward - backward[:, ::-1, ::-1]).max() < 1e-12


@pytest.mark.parametrize(
    ("frequencies", "message"),
    [([5000.0], "at or below 4022 Hz"), ([0.0], "above 0"), ([np.nan], "above 0"), ([], "one or")],
)
def test_frequencies_outside_the_plane_wave_range_are_rejected(frequencies, message):
    with pytest.raises(InputError, match=message):
        solve_path(Duct(0.1, PIPE), frequencies)


def test_list_is_rejected_as_an_element():
    with pytest.raises(InputError, match="cannot contain a list"):
        solve_path([Duct(0.1, PIPE)])
