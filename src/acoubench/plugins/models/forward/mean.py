"""The baseline that every model must beat."""

from collections.abc import Mapping

import numpy as np

from acoubench.harness.contracts import Array, ForwardModel, Problem, Training


class MeanSpectrum(ForwardModel):
    """Predicts the mean training spectrum, whatever the design."""

    def fit(self, training: Training) -> None:
        self._spectrum = training.train.spectra.mean(axis=0, dtype=float)

    def predict(self, designs: Array) -> Array:
        return np.tile(self._spectrum, (len(designs), 1))

    def state(self) -> dict[str, Array]:
        return {"spectrum": self._spectrum}

    def restore(self, problem: Problem, state: Mapping[str, Array]) -> None:
        self._spectrum = state["spectrum"]
