import numpy as np
import pytest

from acoubench.harness.contracts import ABSORPTION, REFLECTION, TL, TRANSMISSION, compute_response
from acoubench.harness.errors import InputError

TWO_PORT = np.array([[[0.6j, 0.3], [-0.1, 0.8]]])
ONE_PORT = np.array([[[0.6j]]])


@pytest.mark.parametrize(
    ("scattering", "response", "expected"),
    [
        (TWO_PORT, REFLECTION, 0.6j),
        (TWO_PORT, TRANSMISSION, -0.1),
        (TWO_PORT, TL, 20),
        (TWO_PORT, ABSORPTION, 0.63),
        (ONE_PORT, REFLECTION, 0.6j),
        (ONE_PORT, ABSORPTION, 0.64),
    ],
)
def test_responses_are_for_sound_from_the_inlet(scattering, response, expected):
    values = compute_response(scattering, response)
    assert values == pytest.approx([expected])
    assert np.iscomplexobj(values) == response.is_complex


def test_absorption_drops_rounding_error_but_not_gain():
    reflection = np.array([1 + 1e-12, 1.1])[:, None, None]
    assert compute_response(reflection, ABSORPTION).tolist() == [0, pytest.approx(-0.21)]


def test_transmission_loss_is_finite_at_a_transmission_zero():
    assert np.isfinite(compute_response(np.eye(2)[None], TL)).all()


@pytest.mark.parametrize("response", [TL, TRANSMISSION])
def test_one_port_has_no_transmission(response):
    with pytest.raises(InputError, match="1-port"):
        compute_response(ONE_PORT, response)


def test_misordered_axes_are_rejected():
    with pytest.raises(InputError, match=r"shape \(2, 2, 7\), expected \(frequency, 2, 2\)"):
        compute_response(np.zeros((2, 2, 7)), TL)
