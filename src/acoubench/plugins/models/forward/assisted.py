"""Entries for physics-assisted tables, which give each model a low-fidelity solver."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from pydantic import PositiveInt

from acoubench.harness.contracts import Array, ForwardModel, Problem, Samples, Training
from acoubench.harness.errors import NotApplicableError

from .resonance_net import ResonanceNet


class SolverOnly(ForwardModel):
    """The low-fidelity solver, untrained."""

    def fit(self, training: Training) -> None:
        self._solve = _get_low_fidelity_solver(training.problem)

    def predict(self, designs: Array) -> Array:
        return self._solve(designs)

    def state(self) -> dict[str, Array]:
        return {}

    def restore(self, problem: Problem, state: Mapping[str, Array]) -> None:
        self._solve = _get_low_fidelity_solver(problem)


class SolverCorrected(ForwardModel):
    """The low-fidelity solver, plus a `resonance-net` fitted to its residuals.

    A difference of two losses in dB is the level of a ratio of transmissions, which is the form
    that this network predicts.
    """

    has_learning_rate = True

    def __init__(self, steps: PositiveInt | None = None) -> None:
        self._correction = ResonanceNet(steps=steps)

    def fit(self, training: Training) -> None:
        self._solve = _get_low_fidelity_solver(training.problem)
        train, validation = (
            Samples(part.designs, part.spectra - self._solve(part.designs))
            for part in (training.train, training.validation)
        )
        self._correction.fit(replace(training, train=train, validation=validation))

    def predict(self, designs: Array) -> Array:
        return self._solve(designs) + self._correction.predict(designs)

    def report(self) -> dict[str, Any]:
        return self._correction.report()

    def state(self) -> dict[str, Array]:
        return self._correction.state()

    def restore(self, problem: Problem, state: Mapping[str, Array]) -> None:
        self._solve = _get_low_fidelity_solver(problem)
        self._correction.restore(problem, state)


def _get_low_fidelity_solver(problem: Problem) -> Callable[[Array], Array]:
    if problem.assistant is None:
        raise NotApplicableError('It needs a table with a low-fidelity solver: assistant = "tmm".')
    return problem.assistant
