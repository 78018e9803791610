import pytest

from acoubench import InputError
from acoubench.harness.contracts import ABSORPTION, FREQUENCY, TL, Axis
from acoubench.workflows.design.request import parse_band


@pytest.mark.parametrize(
    "band", ["690-760:20", "690 – 760 Hz : 20 dB", "6.9e2-760.0:+20", (690, 760, 20)]
)
def test_parse_band_accepts_common_spellings(band):
    assert parse_band(band, TL, FREQUENCY) == ((690, 760), 20)


@pytest.mark.parametrize(
    "band",
    [
        "690-760",
        "760-690:20",
        "0-50:3",
        "1-2:nan",
        "1-1e999:3",
        "1-2kHz:3",
        (1, 2),
        ("a", 2, 3),
        690,
    ],
)
def test_parse_band_rejects_malformed_bands(band):
    with pytest.raises(InputError, match="band"):
        parse_band(band, TL, FREQUENCY)


def test_parse_band_follows_the_units_of_the_response_and_the_axis():
    assert parse_band("-30--10 deg:.9", ABSORPTION, Axis("angle", "deg")) == ((-30, -10), 0.9)
    with pytest.raises(InputError, match=r"level of absorption as a number\.$"):
        parse_band("690-760:20dB", ABSORPTION, FREQUENCY)
