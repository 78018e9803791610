"""Each solver here violates one rule, and must fail the check of that rule."""

import itertools

import numpy as np
import pytest

import acoubench
from acoubench.plugins.descriptions.duct_network import DuctNetwork
from acoubench.plugins.solvers.tmm.network import NetworkTmm
from acoubench.plugins.solvers.tmm.stack import StackTmm
from acoubench.workflows.plugin_tools.checks import spectra

CALL_COUNTER = itertools.count()


class TlSolver(acoubench.Solver[DuctNetwork]):
    def solve(self, description, frequencies):
        return self.modify_tl(NetworkTmm().solve(description, frequencies))

    def modify_tl(self, tl):
        return tl


class NoDescription(acoubench.Solver):
    def solve(self, description, frequencies):
        return frequencies


class Drifting(TlSolver):
    def modify_tl(self, tl):
        return tl + 0.01 * next(CALL_COUNTER)


class OrderDependent(TlSolver):
    def solve_batch(self, descriptions, frequencies):
        batch = super().solve_batch(descriptions, frequencies)
        return batch + 0.01 * batch.cumsum(axis=0)


class BatchSizeDependent(TlSolver):
    def solve_batch(self, descriptions, frequencies):
        return super().solve_batch(descriptions, frequencies) + 0.01 * len(descriptions)


class TransposedBatch(TlSolver):
    def solve_batch(self, descriptions, frequencies):
        return super().solve_batch(descriptions, frequencies).T


class Matrix(acoubench.ScatteringSolver):
    solves = "duct_network"

    def __init__(self, modify=lambda matrix: matrix):
        self.modify = modify

    def scattering(self, description, frequencies):
        return self.modify(NetworkTmm().scattering(description, frequencies))


class NonReciprocal(Matrix):
    is_reciprocal = False


class OnePort(acoubench.ReflectionSolver):
    solves = "quantities"

    def __init__(self, magnitude):
        self.magnitude = magnitude

    def compute_reflection(self, description, frequencies):
        return self.magnitude * np.exp(-1j * frequencies / 1000)


class Constant(acoubench.Solver):
    solves = "layer_stack"

    def __init__(self, response, value):
        self.response, self.value = response, value

    def solve(self, description, frequencies):
        return np.full(len(frequencies), self.value)


class StackAbsorption(acoubench.Solver):
    solves = "layer_stack"
    response = acoubench.ABSORPTION

    def solve(self, description, frequencies):
        return StackTmm().solve_response(description, frequencies, self.response)


class UnabsorbedPower(StackAbsorption):
    def solve(self, description, frequencies):
        return 1 - super().solve(description, frequencies)


@pytest.mark.parametrize(
    ("solver", "failed_check"),
    [
        (TlSolver, None),
        (NoDescription, "description"),
        (Drifting, "repeatable"),
        (TransposedBatch, "solve_batch"),
        (OrderDependent, "order"),
        (BatchSizeDependent, "batch"),
        (StackAbsorption, None),
        (UnabsorbedPower, "units"),
    ],
)
def test_solver_fails_the_check_of_its_violation(solver, failed_check, assert_check_result):
    assert_check_result(solver, failed_check)


@pytest.mark.parametrize(
    ("modify_tl", "failed_check"),
    [
        (lambda tl: tl + 0j, "shape"),
        (lambda tl: tl[1:], "shape"),
        (lambda tl: tl + np.inf, "finite"),
        (lambda tl: -tl, "range"),
        (lambda tl: tl / 2, "units"),
        (lambda tl: 10 ** (-tl / 20), "units"),
    ],
)
def test_wrong_tl_fails_its_check(modify_tl, failed_check, assert_check_result):
    solver = TlSolver()
    solver.modify_tl = modify_tl
    assert_check_result(solver, failed_check)


@pytest.mark.parametrize(
    ("response", "value", "failed_check"),
    [
        (acoubench.ABSORPTION, 0.2, None),
        (acoubench.ABSORPTION, 1.2, "range"),
        (acoubench.ABSORPTION, -0.2, "range"),
        (acoubench.Response("gain", "dB"), -20.0, None),
        (acoubench.Response("impedance", is_complex=True), 3 - 4j, None),
        (acoubench.Response("reflectance", low=0, high=1), 30.0, "range"),
        (acoubench.REFLECTION, 0.8 + 0.8j, "range"),
    ],
)
def test_range_follows_the_response(response, value, failed_check, assert_check_result):
    report = assert_check_result(Constant(response, value), failed_check)
    assert "TL" not in str(report)


def isolate_inlet(matrix):
    """Remove S₀₁ and S₁₁, which leaves a passive matrix with the same r and t."""
    return matrix * [[1, 0], [1, 0]]


@pytest.mark.parametrize(
    ("solver", "failed_check"),
    [
        (Matrix(), None),
        (Matrix(lambda matrix: matrix.transpose(1, 2, 0)), "shape"),
        (Matrix(lambda matrix: matrix * [[1.05, 1], [1, 1]]), "energy balance"),
        # Only a wave into the outlet gains power, which no response shows.
        (Matrix(lambda matrix: matrix * [[1, 1], [1, 1.05]]), "energy balance"),
        (Matrix(isolate_inlet), "reciprocity"),
        (NonReciprocal(isolate_inlet), None),
        (OnePort(0.9), None),
        (OnePort(1.01), "energy balance"),
    ],
)
def test_scattering_matrix_is_passive_and_reciprocal(solver, failed_check, assert_check_result):
    assert_check_result(solver, failed_check)


def test_opposite_time_convention_fails_the_units_check(assert_check_result):
    report = assert_check_result(Matrix(np.conj), "units", structure="ring-maze")
    assert "exp(−iωt)" in report.message


def test_installed_class_is_checked_for_its_own_description(assert_check_result):
    assert "reciprocity" in assert_check_result(StackTmm, None).passed


def test_slow_solver_is_checked_on_one_design(monkeypatch):
    monkeypatch.setattr(spectra, "SLOW_SOLVE_SECONDS", -1)
    calls = []
    solver = TlSolver()
    solver.modify_tl = lambda tl: calls.append(tl) or tl
    (report,) = acoubench.check_plugin(solver)
    assert (report.status, report.passed[-2:]) == ("skipped", ("range", "units"))
    assert len(calls) == 1
