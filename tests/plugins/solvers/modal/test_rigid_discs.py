from dataclasses import replace

import numpy as np
import pytest

from acoubench.plugins.descriptions.layer_stack import Plate
from acoubench.plugins.solvers.modal.quadrature import make_quarter_rule
from acoubench.plugins.solvers.modal.rigid_discs import compute_rigid_disc_modes


def test_bare_plate_has_the_classical_eigenfrequencies_and_deflection():
    plate = Plate(thickness=1, density=1, youngs_modulus=12, poisson_ratio=0)
    modes = compute_rigid_disc_modes(plate, 1, 1)
    assert modes.omega[:3] == pytest.approx([35.985, 131.58, 132.20], rel=2e-4)
    mean_deflection = np.sum(modes.shapes[0] ** 2 / modes.omega**2)
    assert mean_deflection == pytest.approx(3.8912e-4, rel=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_eigenfrequencies_are_invariant_under_rotation(make_random_stack, seed):
    stack = make_random_stack(seed, layers=1)
    (plate,) = stack.plates
    rotated = replace(plate, discs=tuple(replace(d, x=-d.y, y=d.x) for d in plate.discs))
    before, after = (compute_rigid_disc_modes(p, stack.span, 1).omega[:8] for p in (plate, rotated))
    assert after == pytest.approx(before, rel=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_taller_discs_lower_every_eigenfrequency(make_random_stack, seed):
    stack = make_random_stack(seed, layers=1)
    (plate,) = stack.plates
    taller = replace(plate, discs=tuple(replace(d, height=2 * d.height) for d in plate.discs))
    before, after = (compute_rigid_disc_modes(p, stack.span, 1).omega[:8] for p in (plate, taller))
    assert np.all(after < before)


@pytest.mark.parametrize(
    "circles",
    [
        [],
        [(0j, 0.15), (0.26 + 0j, 0.1), (0.4j, 0.09)],
        [(0.25 + 0.25j, 0.1)],
        [(0j, 0.1), (0.25 + 0.25j, 0.1), (0.3 + 0j, 0.05)],
        [(0.2 + 0j, 0.1), (0.2j, 0.1)],
    ],
)
def test_quadrature_integrates_area_and_polar_moment(circles):
    points, weights = make_quarter_rule(circles, 16)
    areas = [np.pi * r**2 * (1 + bool(c.real)) * (1 + bool(c.imag)) for c, r in circles]
    moment = sum(a * (abs(c) ** 2 + r**2 / 2) for a, (c, r) in zip(areas, circles, strict=True))
    assert 4 * weights.sum() == pytest.approx(1 - sum(areas), rel=1e-6)
    assert 4 * weights @ np.abs(points) ** 2 == pytest.approx(1 / 6 - moment, rel=1e-6)
