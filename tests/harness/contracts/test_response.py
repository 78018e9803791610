import numpy as np
import pytest

from acoubench.harness.contracts import ABSORPTION, FREQUENCY, TL, Axis, Response, get_response


@pytest.mark.parametrize(
    ("quantity", "column", "plot_label"),
    [
        (TL, "tl_db", "Transmission loss (dB)"),
        (ABSORPTION, "absorption", "Absorption coefficient"),
        (Response("insertion_loss", "dB"), "insertion_loss_db", "Insertion loss (dB)"),
        (FREQUENCY, "frequency_hz", "Frequency (Hz)"),
        (Axis("wavelength", "nm"), "wavelength_nm", "Wavelength (nm)"),
        (Axis("omega", "rad/s", label="ω"), "omega_rad_s", "ω (rad/s)"),
        (Axis("ka", "1", label="ka"), "ka", "ka"),
    ],
)
def test_column_and_plot_label_follow_name_and_unit(quantity, column, plot_label):
    assert (quantity.column, quantity.plot_label) == (column, plot_label)


def test_stored_name_and_unit_resolve_to_the_builtin_response():
    assert get_response("tl", "dB") is TL
    assert get_response("absorption", "1") is ABSORPTION
    assert get_response("absorption", "") is ABSORPTION


@pytest.mark.parametrize(
    ("name", "unit"), [("absorption", "%"), ("reflection", "1"), ("pressure", "Pa")]
)
def test_other_stored_responses_are_real_and_unbounded(name, unit):
    assert get_response(name, unit) == Response(name, unit)


def test_clip_limits_values_to_the_physical_range_and_keeps_their_dtype():
    clipped = ABSORPTION.clip(np.float32([-0.05, 0.5, 1.36]))
    assert clipped.tolist() == [0, 0.5, 1]
    assert clipped.dtype == np.float32
