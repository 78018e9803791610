import numpy as np
import pytest
import torch

from acoubench.harness.contracts import DesignSpace, Parameter, Problem, Samples, Training


@pytest.fixture(autouse=True, scope="session")
def _one_torch_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def make_training():
    """Builds a small problem: one Gaussian peak, whose parameters are its position and height."""

    def make(designs=96, protocol="standard", seed=0, **training_options):
        space = DesignSpace((Parameter("position", 300, 700), Parameter("height", 20, 40)))
        frequencies = np.linspace(100, 900, 33)
        x = space.from_unit(np.random.default_rng(0).random((designs + 16, 2)))
        y = 5 + x[:, 1:] * np.exp(-(((frequencies - x[:, :1]) / 150) ** 2))
        problem = Problem(space, frequencies, protocol=protocol, seed=seed)
        return Training(
            problem, Samples(x[16:], y[16:]), Samples(x[:16], y[:16]), **training_options
        )

    return make


@pytest.fixture(scope="session")
def error_ratio():
    """A fitted model's validation error over that of the mean spectrum."""

    def ratio(model, training):
        truth = training.validation.spectra
        error = np.abs(model.predict(training.validation.designs) - truth).mean()
        return error / np.abs(training.train.spectra.mean(axis=0) - truth).mean()

    return ratio
