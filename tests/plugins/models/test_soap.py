from dataclasses import replace

import pytest
import torch
from torch import nn

from acoubench.plugins.models.trainer import Recipe, fork_seeded_rng, loop, train
from acoubench.plugins.models.trainer.cost import OperationCounter
from acoubench.plugins.models.trainer.soap import Soap

RECIPE = Recipe(0.1, betas=(0.95, 0.99), steps=150, optimiser="soap")
# Powers of x are nearly collinear, so the Hessian is ill-conditioned and not diagonal.
POWERS = torch.linspace(0, 1, 96)[:, None] ** torch.arange(6)
TARGETS = POWERS @ torch.tensor([[0.0, 1, -3, 3, -1, 0], [1, -2, 0, 4, 0, -3]]).T


def fit_polynomial(training, recipe=RECIPE, kill_after=None, corrupt_after=None):
    """Return the MSE, the weights, and the number of steps that this call took."""
    with fork_seeded_rng(training.problem):
        module = nn.Linear(6, 2)
    step_count = -2  # the first two calls only estimate the cost of a step

    def compute_error(rows=slice(None)):
        return (module(POWERS[rows]) - TARGETS[rows]).square().mean()

    def loss(rows):
        nonlocal step_count
        if step_count == kill_after:
            raise InterruptedError
        if step_count == corrupt_after:
            module.weight.data.fill_(torch.nan)
        step_count += 1
        return compute_error(rows)

    train(module, loss, compute_error, recipe, training)
    return compute_error().item(), module.weight, step_count


def test_soap_beats_adamw_on_an_ill_conditioned_problem(make_training):
    training = make_training()
    assert (
        fit_polynomial(training)[0]
        < fit_polynomial(training, replace(RECIPE, optimiser="adamw"))[0] / 10
    )


def test_resumed_fit_equals_uninterrupted_fit(make_training, tmp_path, monkeypatch):
    training = make_training(checkpoint=tmp_path / "checkpoint.safetensors")
    recipe = replace(RECIPE, steps=50)
    with monkeypatch.context() as patch:
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        with pytest.raises(InterruptedError):
            fit_polynomial(training, recipe, kill_after=13)
    _, weights, step_count = fit_polynomial(training, recipe)
    assert step_count == 50 - 13
    assert torch.equal(weights, fit_polynomial(make_training(), recipe)[1])


@pytest.mark.parametrize("optimiser", ["soap", "adamw"])
def test_diverged_fit_continues_from_its_best_weights(make_training, optimiser):
    training, recipe = make_training(), replace(RECIPE, steps=600, optimiser=optimiser)
    assert (
        fit_polynomial(training, recipe, corrupt_after=90)[0]
        < 3 * fit_polynomial(training, recipe)[0] + 1e-6
    )


def test_soap_gets_fewer_steps_than_adamw_within_an_allowance(make_training):
    training, recipe = make_training(allowance=0.03), replace(RECIPE, steps=None)
    assert (
        fit_polynomial(training, recipe)[2]
        < fit_polynomial(training, replace(recipe, optimiser="adamw"))[2]
    )


@pytest.mark.parametrize("factor", [0, float("nan"), float("inf")])
def test_zero_or_non_finite_gradient_leaves_weights_unchanged(factor):
    module = nn.Linear(3, 2)
    before = module.weight.clone()
    Soap(module, RECIPE).step(factor * module(torch.ones(3)).sum(), 0.1)
    assert torch.equal(module.weight, before)


def test_a_complex_product_counts_as_four_real_ones():
    matrix = torch.zeros(3, 3, dtype=torch.complex64)
    with OperationCounter() as counter:
        matrix @ matrix
    assert (counter.products, counter.elements) == (4 * 27, 2 * 9)
