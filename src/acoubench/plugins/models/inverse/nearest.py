"""Nearest-neighbor lookup of a target in the training data."""

from scipy.spatial.distance import cdist

from acoubench.harness.contracts import Aids, Array, InverseModel, Samples, Training


def find_nearest_designs(train: Samples, targets: Array, count: int) -> Array:
    """The training designs with the least mean error, best first: (target, count, parameter)."""
    distances = cdist(targets, train.spectra, "cityblock")
    return train.designs[distances.argsort(axis=1, kind="stable")[:, :count]]


class NearestDesign(InverseModel):
    """Proposes the training designs whose spectra are nearest to the target."""

    def fit(self, training: Training, aids: Aids) -> None:
        self.train = training.train

    def propose(self, targets: Array, count: int) -> Array:
        return find_nearest_designs(self.train, targets, count)
