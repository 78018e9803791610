from dataclasses import replace

import numpy as np
import pytest

from acoubench.harness.errors import InputError
from acoubench.plugins.descriptions.air import Air
from acoubench.plugins.descriptions.air_mesh import AirMesh, Piece, Port, grid
from acoubench.plugins.descriptions.duct_network import Duct, DuctNetwork, Series, Slit
from acoubench.plugins.solvers.fem.air import AirFem
from acoubench.plugins.solvers.tmm.network import NetworkTmm

FREQUENCIES = np.linspace(100, 2000, 96)
K = Air().compute_wavenumber(FREQUENCIES)
WIDTH, LEAD = 0.002, 0.005
INLET = Port(((0, 1), (0, 0)), LEAD)


def make_chamber(ratio, length, width=WIDTH, outlet_width=None):
    """An expansion chamber. A wider outlet makes it asymmetric."""
    step = outlet_width or (1 + ratio) / 2 * width
    lead = 2.5 * (outlet_width or width)
    outlet = ((6, 0), (6, 1), (6, 2)) if outlet_width else ((6, 0), (6, 1))
    return grid(
        x=(-lead, 0, 2 * width, length / 2, length - 2 * width, length, length + lead),
        y=(0, width, step, ratio * width),
        solid={(0, 1), (0, 2), (5, 2)} | (set() if outlet_width else {(5, 1)}),
        ports=(replace(INLET, lead=lead), Port(outlet, lead)),
    )


def make_straight_duct(length, lead=LEAD):
    ports = replace(INLET, lead=lead), Port(((3, 0), (3, 1)), lead)
    return grid((-lead, 0, length, length + lead), (0, WIDTH), ports=ports)


def make_mesh(part, losses=False):
    return AirMesh((Piece(part),), losses)


@pytest.mark.parametrize(("ratio", "peak"), [(2, 1.94), (4, 6.55), (8, 12.18)])
def test_slender_expansion_chamber_matches_its_closed_form(ratio, peak):
    tl = AirFem().solve(make_mesh(make_chamber(ratio, 0.2, width=1e-4)), FREQUENCIES)
    exact = 10 * np.log10(1 + (ratio - 1 / ratio) ** 2 * np.sin(K * 0.2) ** 2 / 4)
    assert np.abs(tl - exact).mean() < 0.03  # the formula omits the steps' inertance
    assert tl.max() == pytest.approx(peak, abs=0.02)


def test_step_inertance_matches_conformal_mapping():
    ratio = 0.25
    part = grid(
        x=(-LEAD, -WIDTH, 0, WIDTH, 4 * LEAD),
        y=(0, WIDTH, WIDTH / ratio),
        solid={(0, 1), (1, 1)},
        ports=(INLET, Port(((4, 0), (4, 1), (4, 2)), 4 * LEAD)),
    )
    frequency = np.array([20.0])
    (reflection, _), (transmission, _) = AirFem(order=10).scattering(make_mesh(part), frequency)[0]
    pressure_drop = 1 + reflection - transmission * ratio**0.5
    inertance = (
        pressure_drop / (1 - reflection) / (1j * Air().compute_wavenumber(frequency) * WIDTH)
    )
    exact = (ratio + 1 / ratio) * np.log((1 + ratio) / (1 - ratio))
    exact = (exact + 2 * np.log((1 - ratio**2) / (4 * ratio))) / np.pi
    assert inertance[0] == pytest.approx(exact, rel=2e-3)


def test_long_straight_duct_is_a_pure_delay():
    scattering = AirFem().scattering(make_mesh(make_straight_duct(0.25)), FREQUENCIES)
    assert np.abs(scattering[:, 1, 0] - np.exp(-0.25j * K)).max() < 1e-4
    assert np.abs(scattering[:, 0, 0]).max() < 1e-4


def test_wall_losses_match_the_slit_fluid():
    slit = Slit(WIDTH)
    network = DuctNetwork(Duct(0.1 + 2 * LEAD, slit), slit, slit, losses=True)
    tl = AirFem().solve(make_mesh(make_straight_duct(0.1), losses=True), FREQUENCIES)
    assert tl == pytest.approx(NetworkTmm().solve(network, FREQUENCIES), rel=0.01)


@pytest.mark.parametrize("sweep", ["krylov", "direct"])
@pytest.mark.parametrize("losses", [False, True])
def test_unequal_ports_satisfy_energy_balance_and_reciprocity(sweep, losses):
    mesh = make_mesh(make_chamber(6, 0.08, outlet_width=2 * WIDTH), losses)
    scattering = AirFem(order=4, sweep=sweep).scattering(mesh, FREQUENCIES[::8])
    singular_values = np.linalg.svd(scattering, compute_uv=False)
    assert np.abs(scattering - scattering.mT).max() < 1e-9
    assert singular_values.max() < 0.999 if losses else np.abs(singular_values - 1).max() < 1e-8


@pytest.mark.parametrize("losses", [False, True])
def test_every_entry_matches_transfer_matrices_between_unequal_ports(losses):
    width, length = 5e-4, 0.2
    part = make_chamber(4, length, width, outlet_width=2 * width)
    inlet, outlet, lead = Slit(width), Slit(2 * width), part.ports[0].lead
    path = Series(Duct(lead, inlet), Duct(length, Slit(4 * width)), Duct(lead, outlet))
    expected = NetworkTmm().scattering(DuctNetwork(path, inlet, outlet, losses), FREQUENCIES[20:])
    # The mesh's reference planes exclude the leads.
    expected *= np.exp(2j * K[20:] * lead)[:, None, None]
    actual = AirFem().scattering(make_mesh(part, losses), FREQUENCIES[20:])
    assert np.abs(expected[:, 0, 0] - expected[:, 1, 1]).mean() > 0.2
    assert np.abs(actual - expected).mean() < 0.02  # the network omits the steps' inertance


@pytest.mark.parametrize("mirrored", [False, True])
def test_joined_pieces_equal_one_part(mirrored):
    """The chamber is asymmetric in y, so a joint with reversed orientation would change S."""
    y = 0, WIDTH, 5 * WIDTH, 6 * WIDTH
    solid = {(0, 1), (0, 2)}
    left = grid((-LEAD, 0, 0.004), y, solid=solid, ports=(INLET,))
    left = replace(left, openings=(tuple((2, j) for j in range(4)),))
    right = grid(
        (0, 0.004, 0.004 + LEAD),
        y,
        solid={(1, 1), (1, 2)},
        openings=(tuple((0, j) for j in (3, 2, 1, 0)),),
        ports=(Port(((2, 0), (2, 1)), LEAD),),
    )
    halves = Piece(left, ("middle",)), Piece(left if mirrored else right, ("middle",), mirrored)
    undivided = grid(
        (-LEAD, 0, 0.004, 0.008, 0.008 + LEAD),
        y,
        solid=solid | {(3, 1), (3, 2)},
        ports=(INLET, Port(((4, 0), (4, 1)), LEAD)),
    )
    joined, single = (
        AirFem().scattering(m, FREQUENCIES) for m in (AirMesh(halves), make_mesh(undivided))
    )
    assert np.abs(joined - single).max() < 1e-5


def make_invalid_meshes():
    duct = make_straight_duct(0.1)
    half = grid((-LEAD, 0), (0, WIDTH), openings=(((1, 0), (1, 1)),), ports=(INLET,))
    wide = replace(half, corners={name: 2 * point for name, point in half.corners.items()})
    wide = replace(wide, ports=(replace(INLET, lead=2 * LEAD),))
    return {
        "two ports": make_mesh(replace(duct, ports=(INLET,))),
        "folded": make_mesh(replace(duct, corners={**duct.corners, (1, 1): -0.001j})),
        "too short": make_mesh(make_straight_duct(0.1, lead=WIDTH / 2)),
        "too many": make_mesh(make_straight_duct(5.0)),
        "free sides": make_mesh(replace(duct, openings=(((1, 0), (1, 1)),))),
        "exactly two openings": AirMesh((Piece(half, ("a",)), Piece(half, ("b",)))),
        "equal widths": AirMesh((Piece(half, ("a",)), Piece(wide, ("a",)))),
    }


@pytest.mark.parametrize("message", make_invalid_meshes())
def test_invalid_mesh_is_rejected(message):
    with pytest.raises(InputError, match=message):
        AirFem().solve(make_invalid_meshes()[message], FREQUENCIES)


def test_overlapping_boundary_layers_are_rejected():
    with pytest.raises(InputError, match="Start at 5 Hz, or use the solver tmm"):
        AirFem().solve(make_mesh(make_straight_duct(0.1), losses=True), np.array([1.0, 100.0]))


@pytest.mark.parametrize("order", [0, 2, 21])
def test_order_out_of_range_is_rejected(order):
    with pytest.raises(InputError, match="order must be from 3 to 20"):
        AirFem(order=order)
