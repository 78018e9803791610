import numpy as np
import pytest

from acoubench import FunctionStructure, InputError, Parameter, design, simulate

ARGUMENTS = {
    "function": lambda design, frequencies: list(design["x"] * frequencies),
    "space": [Parameter("x", 0, 4)],
    "frequencies": range(10, 40, 10),
}


def test_function_structure_accepts_lists_and_ranges():
    structure = FunctionStructure(**ARGUMENTS)
    assert structure.frequencies.dtype == float
    assert structure.solve(structure.space.default, structure.frequencies).tolist() == [20, 40, 60]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("function", 3),
        ("space", []),
        ("space", {"x": (0, 4)}),
        ("frequencies", "10:40:10"),
        ("frequencies", np.ones((2, 2))),
        ("response", "absorption"),
        ("axis", "wavelength"),
    ],
)
def test_invalid_argument_is_rejected_by_name(name, value):
    with pytest.raises(InputError, match=f"(?s)^{name} is .* expected"):
        FunctionStructure(**ARGUMENTS | {name: value})


@pytest.mark.parametrize(
    ("returned", "expected"), [(None, []), ("", []), ("x > 1.", ["x > 1."]), (["x > 1."],) * 2]
)
def test_violations_may_return_one_sentence_or_none(returned, expected):
    structure = FunctionStructure(**ARGUMENTS, violations=lambda design: returned)
    assert structure.violations({"x": 2}) == expected


@pytest.mark.parametrize("returned", [True, False, np.False_])
def test_violations_must_not_return_a_boolean(returned):
    structure = FunctionStructure(**ARGUMENTS, violations=lambda design: returned)
    with pytest.raises(InputError, match="expected a list"):
        structure.violations({"x": 2})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"space": [Parameter("x", 4, 0)]}, "low=4 and high=0"),
        ({"space": [Parameter("x", 0, np.inf)]}, "finite bounds"),
        ({"space": [Parameter("x", 0, 4), Parameter("x", 5, 6)]}, "declared twice"),
        ({"frequencies": [30, 20, 10]}, "increasing"),
    ],
)
def test_simulate_and_design_reject_an_invalid_space_or_grid(arguments, message):
    structure = FunctionStructure(**ARGUMENTS | arguments)
    with pytest.raises(InputError, match=message):
        simulate(structure)
    with pytest.raises(InputError, match=message):
        design(structure, bands=["10-20:1"])
