"""Each structure here violates one rule, and must fail the check of that rule."""

import numpy as np
import pytest

import acoubench
from acoubench import DesignSpace, Parameter
from acoubench.plugins.descriptions.duct_network import Circle, Duct, DuctNetwork


class NoDescription(acoubench.Structure):
    space = DesignSpace((Parameter("length", 100, 200),))
    frequencies = np.arange(100.0, 500.0, 50.0)


class Chamber(NoDescription):
    scale = 1e-3

    def duct_network(self, design):
        pipe, chamber = Circle(20 * self.scale), Circle(50 * self.scale)
        return DuctNetwork(Duct(design["length"] * self.scale, chamber), pipe, pipe)


class SwappedBounds(Chamber):
    space = DesignSpace((Parameter("length", 200, 100),))


class FromZeroHertz(Chamber):
    frequencies = np.arange(5.0)


class Infeasible(Chamber):
    def violations(self, design):
        return ["length is too large."]


class MeasureWithoutUnit(Chamber):
    def measures(self, design):
        return {"area": 1.0}


class RaisesInDraw(Chamber):
    def draw(self, design, axes):
        axes.plot(design["width"])


class UnknownResponse(Chamber):
    default_response = "absorbtion"


class InMillimetres(Chamber):
    scale = 1.0


class NanLength(Chamber):
    def duct_network(self, design):
        return super().duct_network({"length": np.nan})


class Stateful(Chamber):
    def duct_network(self, design):
        self.scale *= 1.01
        return super().duct_network(design)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(
    ("structure", "failed_check"),
    [
        (Chamber, None),
        (NoDescription, "description"),
        (SwappedBounds, "space"),
        (FromZeroHertz, "frequencies"),
        (Infeasible, "feasibility"),
        (MeasureWithoutUnit, "measures"),
        (RaisesInDraw, "drawing"),
        (UnknownResponse, "description"),
        (InMillimetres, "units"),
        (NanLength, "finite"),
        (Stateful, "repeatable"),
    ],
)
def test_structure_fails_the_check_of_its_violation(structure, failed_check, assert_check_result):
    assert_check_result(structure, failed_check)


def create_film(function):
    return acoubench.FunctionStructure(
        function,
        [Parameter("depth", 50, 200, "nm")],
        range(400, 801, 100),
        response=acoubench.Response("reflectance", low=0, high=1),
        axis=acoubench.Axis("wavelength", "nm"),
    )


def reject_thin_films(design, wavelengths):
    if design["depth"] < 170:
        raise acoubench.InputError("depth is below 170 nm.")
    return design["depth"] / wavelengths


def reject_every_film(design, wavelengths):
    raise acoubench.InputError("depth is unsupported.")


@pytest.mark.parametrize(
    ("function", "failed_check"),
    [
        (lambda design, wavelengths: design["depth"] / wavelengths, None),
        (reject_thin_films, None),
        (reject_every_film, "shape"),
        (lambda design, wavelengths: 0.5, "shape"),
        (lambda design, wavelengths: np.random.default_rng().random(5), "repeatable"),
    ],
)
def test_function_is_checked_as_its_own_solver(function, failed_check, assert_check_result):
    assert_check_result(create_film(function), failed_check)


def test_range_violation_names_the_response_and_the_axis_unit(assert_check_result):
    report = assert_check_result(create_film(lambda _, wavelengths: wavelengths / 400), "range")
    assert report.message.startswith("reflectance is 2 at 800 nm")


def test_registered_function_is_checked_by_its_name(assert_check_result, register_entries):
    register_entries(("structure", "film", create_film(reject_thin_films)))
    assert_check_result("film", None)
