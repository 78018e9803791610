"""A forward model. For a regressor or a network, SklearnModel or TorchModel is shorter still."""

from dataclasses import dataclass

import numpy as np

import acoubench


@dataclass
class ReleasedModel(acoubench.ForwardModel):
    """Fields are options: `--model 'released-model[penalty=0.1]'`."""

    penalty: float = 1e-3

    def fit(self, training: acoubench.Training) -> None:
        self.space = training.problem.space
        features = self._features(training.train.designs)
        gram = features.T @ features + self.penalty * np.eye(features.shape[1])
        self.weights = np.linalg.solve(gram, features.T @ training.train.spectra)

    def predict(self, designs: np.ndarray) -> np.ndarray:
        """Spectra (design, frequency) of designs (design, parameter), in physical units."""
        return self._features(designs) @ self.weights

    def _features(self, designs: np.ndarray) -> np.ndarray:
        linear = np.column_stack([np.ones(len(designs)), self.space.to_unit(designs) - 0.5])
        first, second = np.triu_indices(linear.shape[1])
        return linear[:, first] * linear[:, second]
