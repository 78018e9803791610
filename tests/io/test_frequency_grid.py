import pytest

from acoubench import InputError
from acoubench.io.frequency_grid import parse_frequency_grid


def test_stop_is_included_despite_rounding():
    assert parse_frequency_grid("0.1:0.3:0.1").tolist() == [0.1, 0.2, 0.3]
    assert len(parse_frequency_grid("100:1700:5")) == 321
    assert parse_frequency_grid("500, 1000").tolist() == [500, 1000]


@pytest.mark.parametrize(
    "text", ["0:10:1", "10:1:1", "1:10:0", "1:10", "a", "1:1e15:1", "2,1", "nan"]
)
def test_bad_grids_are_refused(text):
    with pytest.raises(InputError):
        parse_frequency_grid(text)
