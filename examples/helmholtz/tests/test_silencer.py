import numpy as np
import pytest

import acoubench

DESIGN = {"neck_radius": 6, "neck_length": 20, "cavity_radius": 30, "cavity_depth": 40}
SOUND_SPEED = 343.2
PIPE_AREA, NECK_AREA, CAVITY_AREA = np.pi * np.array([0.025, 0.006, 0.030]) ** 2
END_CORRECTION = 8 * 0.006 / (3 * np.pi)


def test_entries_conform_to_their_contracts():
    acoubench.assert_conforms("acoubench-helmholtz")


def test_tl_matches_the_closed_form_of_a_side_branch():
    """TL = 10 log10(1 + 1/(2SX)²), where the branch's impedance is iρcX."""
    simulation = acoubench.simulate("helmholtz[losses=false]", DESIGN)
    k = 2 * np.pi * simulation.frequencies / SOUND_SPEED
    load = k * END_CORRECTION - NECK_AREA / CAVITY_AREA / np.tan(k * 0.040)
    reactance = (k * END_CORRECTION + np.tan(k * 0.020 + np.arctan(load))) / NECK_AREA
    expected = 10 * np.log10(1 + (2 * PIPE_AREA * reactance) ** -2)
    np.testing.assert_allclose(simulation.tl[0], expected, atol=1e-4)


def test_tl_peaks_near_the_frequency_of_a_lumped_resonator():
    simulation = acoubench.simulate("helmholtz", DESIGN, frequencies="200:400:0.5")
    volume, effective_length = CAVITY_AREA * 0.040, 0.020 + 2 * END_CORRECTION
    lumped = SOUND_SPEED / (2 * np.pi) * np.sqrt(NECK_AREA / (volume * effective_length))
    assert simulation.frequencies[simulation.tl.argmax()] == pytest.approx(lumped, rel=0.04)
