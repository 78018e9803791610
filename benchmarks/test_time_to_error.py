"""The CPU time to reach an error, against a plain PyTorch loop with the paper's recipe.

    pytest benchmarks/test_time_to_error.py -s

The loop trains the same network, on data scaled the same way, until the paper's epochs or 120 s
are over. Its best validation error is the target, and its time is that of reaching it,
without its validations. Each acoubench fit starts from scratch, with √2 times the last allowance,
until one ends at or below the target. The plate case needs the `plate-stack` dataset.
"""

import time

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader, TensorDataset

import acoubench
from acoubench import Problem, Training
from acoubench.plugins.models.forward.mlp import Mlp, PlateMlp
from acoubench.plugins.models.forward.pps_net import PpsNet
from acoubench.plugins.models.forward.resonance_net import ResonanceNet

LOOP_SECONDS = 120
CASES = {
    "mlp": (Mlp, "ring-maze"),
    "pps-net": (PpsNet, "ring-maze"),
    "plate-mlp": (PlateMlp, "plate-stack"),
}

torch.set_num_threads(1)


def make_training(dataset, protocol, allowance=LOOP_SECONDS):
    problem = Problem(dataset.space, dataset.frequencies, protocol=protocol)
    parts = (dataset.samples("main", part) for part in ("train", "validation"))
    return Training(problem, *parts, allowance)


def train_with_plain_loop(model, dataset):
    """Return the minimum validation error, the seconds to reach it, and the epoch count."""
    training = make_training(dataset, "paper")
    recipe, loss = model.recipe(training), model.loss(training)
    mean, deviation = training.train.spectra.mean(), training.train.spectra.std()

    def make_tensors(part):
        arrays = dataset.space.to_unit(part.designs), (part.spectra - mean) / deviation
        return [torch.tensor(array, dtype=torch.float32) for array in arrays]

    torch.manual_seed(0)
    network = model.network(training.problem)
    columns = [slice(None)] if model.frequency_samples else []
    data = TensorDataset(torch.arange(len(training.train)), *make_tensors(training.train))
    held_out, truth = make_tensors(training.validation)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=recipe.weight_decay)
    seconds, history = 0.0, []
    while len(history) < recipe.epochs and seconds < LOOP_SECONDS:
        rate = recipe.learning_rate * recipe.schedule(len(history) / recipe.epochs)
        optimiser.param_groups[0]["lr"] = rate
        start_time = time.process_time()
        for rows, designs, spectra in DataLoader(data, recipe.batch_size, shuffle=True):
            optimiser.zero_grad()
            loss(network(designs, *columns), spectra, (rows, slice(None))).backward()
            optimiser.step()
        seconds += time.process_time() - start_time
        with torch.no_grad():
            error = deviation * (network(held_out, *columns) - truth).abs().mean().item()
        history.append((error, seconds))
    return *min(history), f"{len(history)} of {recipe.epochs}"


def measure_time_to_error(target, model_class, dataset):
    for doublings in np.arange(-2, 8, 0.5):
        model, training = model_class(), make_training(dataset, "standard", 2**doublings)
        start_time = time.process_time()
        model.fit(training)
        seconds, validation = time.process_time() - start_time, training.validation
        if np.abs(model.predict(validation.designs) - validation.spectra).mean() <= target:
            return seconds
    raise AssertionError(f"{model_class.__name__} did not reach the target error {target:g}.")


@pytest.mark.parametrize("name", CASES)
def test_time_to_error_against_a_plain_loop(name):
    model_class, dataset = CASES[name][0], acoubench.load_dataset(CASES[name][1])
    target, baseline_seconds, epochs = train_with_plain_loop(model_class(), dataset)
    print(f"\n{name}, plain loop, {epochs} epochs: {target:.3g} dB in {baseline_seconds:.1f} s")
    for candidate in (model_class, ResonanceNet):
        seconds = measure_time_to_error(target, candidate, dataset)
        speedup = baseline_seconds / seconds
        print(f"  {candidate.__name__} in acoubench: {seconds:.2f} s, {speedup:.1f} times faster")
