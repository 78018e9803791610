"""The adapter that makes a forward model of any scikit-learn regressor."""

import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.multioutput import MultiOutputRegressor
from sklearn.utils import get_tags
from sklearn.utils.extmath import randomized_svd

from acoubench.harness.contracts import Array, ForwardModel, Problem, Training

Setting = Mapping[str, Any]
CHUNK_SIZE = 1024  # designs in one call of the regressor


@dataclass(frozen=True)
class _FittedRegressor:
    problem: Problem
    regressor: BaseEstimator
    setting: Setting
    arrays: Mapping[str, Array]

    def predict(self, designs: Array) -> Array:
        unit_designs = self.problem.space.to_unit(designs)
        spectra = np.empty((len(designs), len(self.problem.frequencies)))
        for start in range(0, len(designs), CHUNK_SIZE):
            chunk = unit_designs[start : start + CHUNK_SIZE]
            targets = self.regressor.predict(chunk).reshape(len(chunk), -1)
            if "basis" in self.arrays:
                targets = self.arrays["mean"] + targets @ self.arrays["basis"]
            spectra[start : start + CHUNK_SIZE] = targets
        return spectra


class SklearnModel(ForwardModel):
    """Subclass this and write `regressor`. It is given designs scaled to the unit box.

    The model is stored as its training arrays and chosen setting, and is refitted on loading.

    Attributes:
        components: Fit this many principal components in place of the spectra, if not None.
        max_designs: Fit at most this many designs, drawn at random, if not None.
    """

    components: int | None = None
    max_designs: int | None = None
    _fit: _FittedRegressor

    @abstractmethod
    def regressor(self) -> BaseEstimator:
        """An unfitted regressor. One that has a single output is fitted once for each target."""

    def settings(self, unit_designs: Array, targets: Array) -> Sequence[Setting]:
        """Arguments of the regressor's `set_params`, as JSON values, to try on validation data."""
        return [{}]

    def fit(self, training: Training) -> None:
        arrays, validation = self._make_training_arrays(training), training.validation
        settings = self.settings(arrays["designs"], arrays["targets"])

        def fit_setting(index: int) -> _FittedRegressor:
            fit = self._fit_regressor(training.problem, settings[index], arrays)
            training.progress((index + 1) / len(settings))
            return fit

        def compute_validation_error(fit: _FittedRegressor) -> float:
            return np.abs(fit.predict(validation.designs) - validation.spectra).mean()

        # Not a plain assignment, so that a subclass may be a frozen dataclass.
        vars(self)["_fit"] = min(
            map(fit_setting, range(len(settings))), key=compute_validation_error
        )

    def predict(self, designs: Array) -> Array:
        return self._fit.predict(designs)

    def report(self) -> dict[str, Any]:
        return {"designs": len(self._fit.arrays["designs"]), "setting": dict(self._fit.setting)}

    def state(self) -> dict[str, Array]:
        setting = np.frombuffer(json.dumps(self._fit.setting).encode(), dtype=np.uint8)
        return {**self._fit.arrays, "setting": setting}

    def restore(self, problem: Problem, state: Mapping[str, Array]) -> None:
        vars(self)["_fit"] = self._fit_regressor(
            problem, json.loads(state["setting"].tobytes()), state
        )

    def _make_training_arrays(self, training: Training) -> dict[str, Array]:
        problem, train = training.problem, training.train
        rows = np.sort(
            np.random.default_rng(problem.seed).permutation(len(train))[: self.max_designs]
        )
        spectra = train.spectra[rows]
        arrays = {"designs": problem.space.to_unit(train.designs[rows]), "targets": spectra}
        if self.components is not None:
            mean = spectra.mean(axis=0, dtype=float)
            count = min(self.components, *spectra.shape)
            basis = randomized_svd(spectra - mean, count, random_state=problem.seed)[2]
            arrays |= {"targets": (spectra - mean) @ basis.T, "mean": mean, "basis": basis}
        return {name: np.ascontiguousarray(array) for name, array in arrays.items()}

    def _fit_regressor(
        self, problem: Problem, setting: Setting, arrays: Mapping[str, Array]
    ) -> _FittedRegressor:
        regressor, targets = clone(self.regressor()).set_params(**setting), arrays["targets"]
        for name, value in regressor.get_params().items():
            if name.endswith("random_state") and value is None:
                regressor.set_params(**{name: problem.seed})
        if not get_tags(regressor).target_tags.multi_output:
            regressor = MultiOutputRegressor(regressor)
        elif targets.shape[1] == 1:
            targets = targets[:, 0]
        return _FittedRegressor(problem, regressor.fit(arrays["designs"], targets), setting, arrays)
