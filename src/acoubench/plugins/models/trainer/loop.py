"""The training loop."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from acoubench.harness.contracts import Training

from .checkpoint import Checkpoint, TrainingState
from .cost import OperationCounter
from .optimiser import AdamW
from .randomness import fork_seeded_rng, iterate_batches
from .recipe import Recipe
from .soap import Soap, estimate_preconditioning_seconds

TRAINING_FRACTION = 0.57  # of the allowance; the rest is a margin for slower machines
VALIDATION_FRACTION = 0.05  # of the training time
MAX_VALIDATIONS = 100
CHECKPOINT_SECONDS = 20.0
PROGRESS_SECONDS = 0.2


def train(
    module: nn.Module,
    loss: Callable[[Tensor], Tensor],
    score: Callable[[], float],
    recipe: Recipe,
    training: Training,
) -> dict[str, Any]:
    """Train a module, and leave it in evaluation mode with the weights that scored best.

    A fit resumed from `training.checkpoint` ends with exactly the weights of an uninterrupted one,
    provided that `loss` draws its random numbers from torch's global generator.

    Args:
        module: Already on the problem's device. Weights that require no gradient are not changed.
        loss: Takes a batch's row indices in `training.train`, and returns the scalar loss.
        score: Returns the validation error. It is called in evaluation mode, without gradients.

    Returns:
        The `parameters`, `steps` and `history` of `Model.report`.
    """
    problem, design_count = training.problem, len(training.train)
    recipe = replace(
        recipe,
        learning_rate=recipe.learning_rate * training.learning_rate_scale,
        batch_size=min(recipe.batch_size, design_count),
    )

    def validate() -> float:
        module.eval()
        with torch.no_grad():
            error = float(score())
        module.train()
        return error

    with fork_seeded_rng(problem), _flush_denormals():
        steps, validation_steps = _plan_steps(module, loss, validate, recipe, training)
        optimiser = (Soap if recipe.optimiser == "soap" else AdamW)(module, recipe)
        weights = module.state_dict()
        best = {name: tensor.clone() for name, tensor in weights.items()}
        checkpoint = None
        if training.checkpoint:
            tensors = optimiser.get_state()
            tensors |= {f"now.{name}": tensor for name, tensor in weights.items()}
            tensors |= {f"best.{name}": tensor for name, tensor in best.items()}
            signature = repr(
                (steps, design_count, problem.seed, recipe.learning_rate, recipe.batch_size)
            )
            device = torch.device(problem.device)
            checkpoint = Checkpoint(training.checkpoint, signature, tensors, device)
        state = checkpoint.resume() if checkpoint else TrainingState()
        start_time = time.process_time() - state.seconds
        is_checkpoint_due, is_progress_due = (
            _make_interval_timer(CHECKPOINT_SECONDS),
            _make_interval_timer(PROGRESS_SECONDS),
        )

        rows = iterate_batches(design_count, recipe.batch_size, problem, start=state.step)
        while state.step < steps:
            rate = recipe.learning_rate * recipe.schedule((state.step + 0.5) / steps)
            optimiser.step(loss(next(rows)), rate)
            state.step += 1
            if state.step in validation_steps:
                if math.isfinite(error := validate()):
                    if all(error < earlier for *_, earlier in state.history):
                        for name, tensor in weights.items():
                            best[name].copy_(tensor)
                    state.history.append([state.step, time.process_time() - start_time, error])
                elif state.history:  # diverged: continue from the best weights
                    module.load_state_dict(best)
                    optimiser.reset()
            if checkpoint and is_checkpoint_due():
                state.seconds = time.process_time() - start_time
                checkpoint.save(state)
            if is_progress_due() or state.step == steps:
                training.progress(state.step / steps)

    if not state.history:
        raise FloatingPointError(
            f"Training diverged at learning_rate={recipe.learning_rate:g}. Use a lower one."
        )
    module.load_state_dict(best)
    module.eval().zero_grad()
    parameters = sum(weight.numel() for weight in optimiser.weights)
    return {"parameters": parameters, "steps": steps, "history": state.history}


def _plan_steps(
    module: nn.Module,
    loss: Callable[[Tensor], Tensor],
    validate: Callable[[], float],
    recipe: Recipe,
    training: Training,
) -> tuple[int, set[int]]:
    """Return the step count and the steps to validate after, from the cost of one of each."""
    rows = torch.arange(recipe.batch_size, device=training.problem.device)
    module.train()
    loss(rows)  # initialises lazy layers
    with OperationCounter() as batch:
        loss(rows)
    with OperationCounter() as validation:
        validate()
    step_seconds = batch.estimate_step_seconds(
        sum(weight.numel() for weight in module.parameters())
    )
    if recipe.optimiser == "soap":
        step_seconds += estimate_preconditioning_seconds(module)
    if recipe.steps:
        steps = recipe.steps
    elif recipe.epochs:
        steps = recipe.epochs * (len(training.train) // recipe.batch_size)
    else:
        steps = math.ceil(TRAINING_FRACTION * training.allowance / step_seconds)
    validation_budget = (
        VALIDATION_FRACTION * steps * step_seconds / (validation.estimate_forward_seconds() or 1e-9)
    )
    count = min(max(int(validation_budget), 2), MAX_VALIDATIONS)
    return steps, {math.ceil(steps * (index + 1) / count) for index in range(count)}


def _make_interval_timer(seconds: float) -> Callable[[], bool]:
    """Return a function that returns True at most once every `seconds`."""
    last = time.monotonic()

    def is_due() -> bool:
        nonlocal last
        if due := time.monotonic() - last >= seconds:
            last = time.monotonic()
        return due

    return is_due


@contextmanager
def _flush_denormals() -> Iterator[None]:
    """Adam's moments of inactive units decay into denormal numbers, on which CPUs are slow."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
