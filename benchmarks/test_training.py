"""The trainer against a plain PyTorch loop, and the fraction of the allowance that fits use.

    pytest benchmarks/test_training.py

Time depends on the shape of the data alone, so the spectra here are synthetic.
"""

import time
from pkgutil import resolve_name

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader, TensorDataset

from acoubench.harness.contracts import DesignSpace, Parameter, Problem, Samples, Training
from acoubench.plugins.models.forward import acoubench_models

MODELS = {
    entry.name: resolve_name(entry.target)
    for entry in acoubench_models()
    if "assisted" not in entry.target
}
NETWORKS = [name for name, model in MODELS.items() if model.has_learning_rate]
SHAPES = {"maze": (800, 4, 321), "plate": (4000, 29, 1000)}  # designs, parameters, frequencies
EPOCHS = 8
ALLOWANCE = 6.0

pytestmark = pytest.mark.benchmark(timer=time.process_time)
torch.set_num_threads(1)


def make_training(shape):
    designs, parameters, frequencies = SHAPES[shape]
    space = DesignSpace(tuple(Parameter(f"x{index}", 0, 1) for index in range(parameters)))
    grid = np.linspace(100, 1700, frequencies)
    x = np.random.default_rng(0).random((designs + 100, parameters))
    y = 10 * np.sin(x.mean(axis=1, keepdims=True) * grid / 50)
    train, validation = Samples(x[100:], y[100:]), Samples(x[:100], y[:100])
    return Training(Problem(space, grid), train, validation, allowance=ALLOWANCE)


def train_with_plain_loop(model, training):
    """The same network and batches as tutorials train them: on every frequency, from a loader."""
    network = model.network(training.problem)
    columns = [slice(None)] if model.frequency_samples else []
    data = (training.train.designs, training.train.spectra)
    dataset = TensorDataset(*(torch.tensor(array, dtype=torch.float32) for array in data))
    optimiser = torch.optim.AdamW(network.parameters())
    for _ in range(EPOCHS):
        for designs, spectra in DataLoader(dataset, batch_size=32, shuffle=True):
            optimiser.zero_grad()
            torch.nn.functional.huber_loss(network(designs, *columns), spectra).backward()
            optimiser.step()


@pytest.mark.parametrize("name", ["mlp", "pps-net"])
@pytest.mark.parametrize("loop", ["acoubench", "plain"])
def test_epoch_time_against_a_plain_loop(benchmark, name, loop):
    model, training = MODELS[name](epochs=EPOCHS), make_training("maze")
    benchmark.group = f"{EPOCHS} epochs of {name}"
    fit = (
        model.fit
        if loop == "acoubench"
        else lambda training: train_with_plain_loop(model, training)
    )
    benchmark.pedantic(fit, [training], rounds=2, warmup_rounds=1)


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("shape", SHAPES)
def test_fit_time_relative_to_the_allowance(benchmark, name, shape):
    model = MODELS[name]()
    benchmark.group = f"an allowance of {ALLOWANCE:g} s"
    benchmark.pedantic(model.fit, [make_training(shape)])
    benchmark.extra_info["steps"] = model.report()["steps"]
