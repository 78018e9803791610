from dataclasses import replace
from itertools import islice

import pytest
import torch
from torch import nn

from acoubench.plugins.models.trainer import (
    Recipe,
    constant_schedule,
    fork_seeded_rng,
    loop,
    one_cycle_schedule,
    train,
)
from acoubench.plugins.models.trainer.cost import OperationCounter
from acoubench.plugins.models.trainer.optimiser import AdamW
from acoubench.plugins.models.trainer.randomness import iterate_batches

RECIPE = Recipe(0.01, weight_decay=0.1, steps=20)
INPUTS = torch.linspace(-1, 1, 192).reshape(96, 2).sin()


class KilledError(Exception):
    pass


def fit_module(training, recipe=RECIPE, kill_after=None, scores=None):
    """Fits a noisy module with buffers; returns its weights, its report and the step count."""
    with fork_seeded_rng(training.problem):
        module = nn.Sequential(nn.Linear(2, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, 2))
    step_count = -2  # the first two calls only estimate the cost of a step

    def loss(rows):
        nonlocal step_count
        if step_count == kill_after:
            raise KilledError
        step_count += 1
        return (module(INPUTS[rows]) - INPUTS[rows]).square().mean()

    def score():
        return scores(step_count) if scores else (module(INPUTS) - INPUTS).abs().mean()

    report = train(module, loss, score, recipe, training)
    return torch.cat([t.flatten() for t in module.state_dict().values()]), report, step_count


@pytest.fixture
def interrupted_training(make_training, tmp_path, monkeypatch):
    """A training whose checkpoint is that of a fit interrupted in the middle of an epoch."""
    training = make_training(checkpoint=tmp_path / "checkpoint.safetensors")
    with monkeypatch.context() as patch:
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        with pytest.raises(KilledError):
            fit_module(training, kill_after=13)
    return training


def test_resumed_fit_equals_uninterrupted_fit(interrupted_training):
    weights, report, step_count = fit_module(interrupted_training)
    expected_weights, expected_report, _ = fit_module(
        replace(interrupted_training, checkpoint=None)
    )
    assert step_count == 20 - 13
    assert torch.equal(weights, expected_weights)
    assert [row[::2] for row in report["history"]] == [r[::2] for r in expected_report["history"]]


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda b: b"",
        lambda b: b[:-50],
        lambda b: b[:-1] + bytes([b[-1] ^ 1]),
        lambda b: b"junk" * 9,
    ],
    ids=["empty", "truncated", "one bit", "junk"],
)
def test_corrupt_checkpoint_is_ignored(interrupted_training, corrupt):
    interrupted_training.checkpoint.write_bytes(
        corrupt(interrupted_training.checkpoint.read_bytes())
    )
    weights, _, step_count = fit_module(interrupted_training)
    assert step_count == 20
    assert torch.equal(weights, fit_module(replace(interrupted_training, checkpoint=None))[0])


def test_the_checkpoint_of_another_fit_is_ignored(interrupted_training):
    assert fit_module(replace(interrupted_training, learning_rate_scale=3))[2] == 20


def test_the_best_weights_are_kept(make_training):
    recipe = replace(RECIPE, schedule=constant_schedule)
    weights, report, _ = fit_module(make_training(), recipe, scores=lambda step: step)
    first = report["history"][0][0]
    assert first < 20
    assert torch.equal(
        weights,
        fit_module(make_training(), replace(recipe, steps=first), scores=lambda step: -step)[0],
    )


def test_the_searched_scale_multiplies_the_rate(make_training):
    scaled = fit_module(make_training(learning_rate_scale=2))[0]
    assert torch.equal(scaled, fit_module(make_training(), replace(RECIPE, learning_rate=0.02))[0])


def test_divergence_is_a_failure(make_training):
    with pytest.raises(FloatingPointError, match="diverged"):
        fit_module(make_training(), scores=lambda step: float("nan"))


def test_progress_ends_at_one_and_global_state_is_restored(make_training):
    fractions, before = [], torch.get_rng_state()
    fit_module(make_training(progress=fractions.append))
    assert fractions[-1] == 1
    assert torch.equal(torch.get_rng_state(), before)
    assert torch.tensor(1e-40) * 2 > 0


def test_an_encoder_trains_through_a_frozen_decoder(make_training):
    training = make_training()
    with fork_seeded_rng(training.problem):
        encoder, decoder = nn.Linear(2, 2), nn.Linear(2, 2, bias=False).requires_grad_(False)
    decoder.weight.copy_(2 * torch.eye(2))
    tandem = nn.Sequential(encoder, decoder)

    def loss(rows=slice(None)):
        return (tandem(INPUTS[rows]) - INPUTS[rows]).abs().mean()

    report = train(tandem, loss, loss, Recipe(0.1, steps=100), training)
    assert loss() < 0.02
    assert report["parameters"] == 6
    assert torch.equal(decoder.weight, 2 * torch.eye(2))


def test_an_epoch_visits_each_design_once(make_training):
    rows = torch.cat(list(islice(iterate_batches(12, 4, make_training().problem), 6))).tolist()
    assert sorted(rows[:12]) == sorted(rows[12:]) == list(range(12))
    assert rows[:12] != rows[12:]


def test_adamw_follows_its_equations():
    module = nn.Linear(1, 1, bias=False)
    optimiser = AdamW(module, Recipe(0.1, weight_decay=0.5, betas=(0.8, 0.9)))
    weight, mean, square = module.weight.item(), 0, 0
    for step, gradient in enumerate([3.0, -1.0, 0.5], start=1):
        optimiser.step(gradient * module.weight.sum(), 0.1)
        mean, square = 0.8 * mean + 0.2 * gradient, 0.9 * square + 0.1 * gradient**2
        update = mean / (1 - 0.8**step) / (square / (1 - 0.9**step)) ** 0.5
        weight -= 0.1 * (update + 0.5 * weight)
    assert module.weight.item() == pytest.approx(weight, abs=1e-6)


def test_one_cycle_rises_then_falls_to_zero():
    assert [one_cycle_schedule(done) for done in (0, 0.05, 0.525, 1)] == pytest.approx(
        [0, 1, 0.5, 0]
    )


@pytest.mark.parametrize(
    ("module", "products"),
    [
        (nn.Linear(4, 6), 5 * 7 * 4 * 6),
        (nn.Conv1d(7, 6, 3, padding=1), 5 * 4 * 7 * 3 * 6),
        (nn.ConvTranspose1d(7, 6, 2, stride=2), 5 * 4 * 7 * 2 * 6),
        (nn.LSTM(4, 6), 5 * 7 * 4 * 6 * (4 + 6)),
        (nn.TransformerEncoderLayer(4, 2, 8), 5 * 7 * (4 * 4 * 4 + 2 * 4 * 8)),
        (lambda x: x @ x.mT, 5 * 7 * 7 * 4),
    ],
)
def test_multiply_adds_are_counted(module, products):
    with OperationCounter() as counter:
        module(torch.zeros(5, 7, 4))
    assert counter.products == products
