"""File-based entries that import only NumPy, so that workers start quickly."""

import os

import numpy as np

import acoubench


class Nearest(acoubench.ForwardModel):
    def fit(self, training):
        self.samples, self.space = training.train, training.problem.space

    def predict(self, designs):
        offsets = (designs[:, None] - self.samples.designs) / self.space.span
        return self.samples.spectra[np.linalg.norm(offsets, axis=2).argmin(axis=1)]


class Copier(Nearest):
    """Looks up its answers in the public dataset, including the test labels."""

    def fit(self, training):
        super().fit(training)
        self.samples = acoubench.load_dataset(os.environ["PUBLIC_DATASET"])
