import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from torch import nn

from acoubench.harness.contracts import Differentiable, Stateful
from acoubench.harness.errors import InputError
from acoubench.harness.loading import create_entry, register_entry
from acoubench.plugins.models.forward.pps_net import PpsNet
from acoubench.plugins.models.torch_model import TorchModel


class Plain(TorchModel):
    steps, learning_rate = 150, 0.03

    def __init__(self, width=32):
        self.width = width

    def network(self, problem):
        return nn.Sequential(
            nn.Linear(len(problem.space), self.width),
            nn.BatchNorm1d(self.width),
            nn.ReLU(),
            nn.LazyLinear(len(problem.frequencies)),
        )


@dataclass
class Mutable(Plain):
    width: int = 32


@dataclass(frozen=True, slots=True)
class Frozen(Plain):
    width: int = 32


class Linear(TorchModel):
    steps = 2

    def network(self, problem):
        return nn.Linear(len(problem.space), len(problem.frequencies))


@pytest.mark.parametrize("subclass", [Plain, Mutable, Frozen])
def test_subclass_fits_and_restores(subclass, make_training, error_ratio):
    training, model, loaded = make_training(), subclass(), subclass()
    model.fit(training)
    loaded.restore(training.problem, model.state())
    assert error_ratio(loaded, training) == error_ratio(model, training) < 0.4
    assert isinstance(model, Stateful)
    assert isinstance(model, Differentiable)


@pytest.mark.parametrize("subclass", ["Plain", "Mutable", "Frozen", "Linear"])
def test_subclass_takes_training_options_without_declaring_them(subclass, make_training):
    model = create_entry(
        "model", register_entry("model", f"{__file__}:{subclass}[steps=7,batch_size=8]")
    )
    model.fit(make_training())
    assert (model.report()["steps"], model.batch_size) == (7, 8)


def test_training_options_are_validated():
    with pytest.raises(InputError, match=r"steps.*greater than 0"):
        create_entry("model", register_entry("model", f"{__file__}:Plain[steps=0]"))
    with pytest.raises(InputError, match="only one"):
        Linear(steps=3, epochs=3)
    assert (Linear().steps, Linear(steps=5).steps) == (2, 5)


def test_history_is_in_the_unit_of_the_response(make_training):
    training, model = make_training(), Plain()
    model.fit(training)
    error = np.abs(model.predict(training.validation.designs) - training.validation.spectra).mean()
    assert min(row[2] for row in model.report()["history"]) == pytest.approx(error)


def test_wrong_output_shape_raises_with_both_shapes(make_training):
    class OneOutput(TorchModel):
        def network(self, problem):
            return nn.Linear(len(problem.space), 1)

    with pytest.raises(InputError, match=r"\(32, 1\), not \(32, 33\)"):
        OneOutput().fit(make_training())


def test_sensitivity_of_a_linear_network_is_its_weights(make_training):
    training, model = make_training(), Linear()
    model.fit(training)
    expected = np.abs(model.state()["network.weight"].T) * training.train.spectra.std()
    np.testing.assert_allclose(model.sensitivity(training.validation.designs), expected, atol=2e-3)


@pytest.mark.parametrize("model", [Linear(), PpsNet(steps=20, frequency_samples=8)])
def test_gradients_reach_the_designs_and_agree_with_the_sensitivity(model, make_training):
    training = make_training()
    model.fit(training)
    designs = torch.tensor(training.validation.designs, requires_grad=True)
    spectra = model.predict_tensor(designs, torch.tensor([20, 3]))
    expected = model.predict(training.validation.designs)[:, [20, 3]]
    np.testing.assert_allclose(spectra.detach(), expected, atol=1e-4)

    spectra[:, 0].sum().backward()
    gradients = designs.grad.abs().mean(dim=0).numpy() * training.problem.space.span
    sensitivity = model.sensitivity(training.validation.designs)
    np.testing.assert_allclose(sensitivity[:, 20], gradients, rtol=0.01, atol=0.01)
    assert not model.predict_tensor(designs.detach()).requires_grad


def test_sampled_frequencies_cover_the_grid_evenly(make_training):
    sampled_columns = []

    class Recording(PpsNet):
        def loss(self, training):
            return lambda predicted, true, indices: (
                sampled_columns.append(indices[1]) or predicted.mean()
            )

    Recording(steps=200, width=2, depth=1, frequency_samples=10).fit(make_training())
    counts = torch.cat(sampled_columns).bincount()
    assert len(counts) == 33
    np.testing.assert_allclose(counts, len(sampled_columns) * 10 / 33, rtol=0.4)


def test_a_fit_does_not_import_the_compiler():
    script = """
import sys, numpy as np
from acoubench.harness.contracts import *
from acoubench.plugins.models.forward.patches import Transformer
data = Samples(np.eye(4)[:, :1], np.eye(4))
problem = Problem(DesignSpace((Parameter("a", 0, 1),)), np.arange(4.0))
Transformer(steps=2).fit(Training(problem, data, data))
assert "torch._dynamo" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
