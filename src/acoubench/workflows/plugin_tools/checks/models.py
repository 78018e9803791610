"""Checks of models, on the toy problem."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from acoubench.harness import loading
from acoubench.harness.contracts import (
    Aids,
    Array,
    Band,
    CompactModel,
    ForwardModel,
    Goal,
    InverseModel,
)
from acoubench.harness.errors import NotApplicableError
from acoubench.records.fitted_model import FILE_NAME, FittedModel, load_model
from acoubench.records.model_file import ModelMetadata
from acoubench.simulation.evaluator import BudgetedEvaluator
from acoubench.tasks.evaluation import TargetSolver, validate_proposal_shape
from acoubench.tasks.surrogates import get_surrogate_name

from .base import (
    Check,
    Checks,
    check_row_independence,
    create_instance,
    create_seeded_model,
    require,
    require_close,
    require_finite,
    require_shape,
)
from .tasks import check_task_entry
from .toy import (
    BASE_LEVEL_DB,
    FREQUENCIES,
    SPACE,
    SPLIT,
    compute_toy_spectra,
    create_toy_training,
    get_toy_dataset,
)

# Single precision rounds differently in batches of different sizes.
TOLERANCE_DB = 1e-2
TARGET_COUNT = 3

FIT = Check(
    "fit",
    f"Take every size from training.problem and the data: here {len(SPACE)} parameters and "
    f"{len(FREQUENCIES)} frequencies. Raise acoubench.NotApplicableError on a problem that the "
    "model does not support.",
)
FINITE = Check("finite", "Guard divisions and logarithms, and keep training from diverging.")
REPEATABLE = Check(
    "repeatable",
    "Seed every generator from training.problem.seed. Read no clock, and keep no class state.",
)


def check_model(name: str) -> Checks:
    yield Check(
        "create",
        "Derive the class from acoubench.ForwardModel, SklearnModel, TorchModel or InverseModel.",
    )
    entry_kind = getattr(create_instance("model", name), "task", None)
    require(isinstance(entry_kind, str), f"Its attribute `task` is {entry_kind!r}, expected text.")
    if entry_kind == ForwardModel.task:
        yield from _check_forward_model(name)
    elif entry_kind in (InverseModel.task, CompactModel.task):
        yield from _check_design_model(name)
    else:
        yield from check_task_entry(name, str(entry_kind))


def _check_forward_model(name: str) -> Checks:
    test = get_toy_dataset().samples(SPLIT, "test")

    yield FIT
    model = _fit_model(name)

    def predict_rows(fitted: ForwardModel, indices: Array | slice = slice(None)) -> Array:
        return np.array(fitted.predict(test.designs[indices].copy()))

    yield Check("shape", "From predict, return a real array of shape (design, frequency).")
    spectra = predict_rows(model)
    require_shape(spectra, test.spectra.shape, "predict")

    yield FINITE
    require_finite(spectra, "predict")

    yield Check("units", "Undo any scaling: predict takes and returns physical units.")
    require(
        np.abs(spectra - test.spectra).mean() < BASE_LEVEL_DB / 2,
        f"predict returned a mean of {spectra.mean():.3g}, expected about "
        f"{test.spectra.mean():.3g} dB.",
    )

    yield REPEATABLE
    require_close(spectra, predict_rows(_fit_model(name)), 0, "A second fit with the same seed")

    yield from check_row_independence(
        lambda indices: predict_rows(model, indices), spectra, TOLERANCE_DB, "predict"
    )

    yield Check(
        "save and load",
        "From state, return every NumPy array that predict needs, and assign each in restore. "
        "Or define neither method, and the model is refitted when it is loaded.",
    )
    reloaded = _save_and_load(model, name)
    require_close(spectra, predict_rows(reloaded), TOLERANCE_DB, "Saving and loading")


def _check_design_model(name: str) -> Checks:
    yield FIT
    surrogate = get_surrogate_name(name)
    aids = Aids(_fit_model(surrogate) if surrogate else None)
    model = _fit_model(name, aids)

    yield Check(
        "shape",
        "Return designs of shape (target, proposal, parameter), with at most `count` proposals.",
    )
    designs = _propose_designs(model)

    yield FINITE
    require_finite(designs, "the designs")

    yield Check("units", "Return designs in physical units, as problem.space.from_unit(...) does.")
    median = np.median(designs.reshape(-1, len(SPACE)), axis=0)
    require(
        (np.abs(SPACE.to_unit(median) - 0.5) < 1.5).all(),
        f"The median design is {median.round(2)}, for bounds from {SPACE.low} to {SPACE.high}.",
    )

    yield REPEATABLE
    repeated = _propose_designs(_fit_model(name, aids))
    require_close(designs, repeated, 0, "A second fit with the same seed")


def _propose_designs(model: Any) -> Array:
    """Return every design that `model` proposes for `TARGET_COUNT` targets, before snapping."""
    targets = get_toy_dataset().samples(SPLIT, "test").spectra[:TARGET_COUNT]
    if model.task == CompactModel.task:
        goals = [Goal("toy", (Band(450.0, 550.0),), BASE_LEVEL_DB + 5, each) for each in targets]
        designs = np.array(model.shrink(goals, lambda designs: designs[..., 0] * designs[..., 2]))
        require_shape(designs, (TARGET_COUNT, 2, len(SPACE)), "shrink")
        return designs
    solver = TargetSolver(BudgetedEvaluator(SPACE, FREQUENCIES, compute_toy_spectra), TARGET_COUNT)
    model.search(targets, solver)
    require(solver.proposals, "search never called the solver.")
    with suppress(NotApplicableError):  # the model only searches
        proposals = validate_proposal_shape(model.propose(targets, 1), TARGET_COUNT, 1, SPACE)
        solver.proposals.append(proposals)
    return np.concatenate(solver.proposals, axis=1)


def _fit_model(name: str, *aids: Aids) -> Any:
    model = create_seeded_model(name, seed=0)
    model.fit(create_toy_training(), *aids)
    return model


def _save_and_load(model: ForwardModel, name: str) -> ForwardModel:
    training = create_toy_training()
    fitted = FittedModel(model, name, training.problem, training.train.designs, ModelMetadata())
    target = loading.load_entry("model", name)
    with TemporaryDirectory() as directory:
        Path(directory, FILE_NAME).write_bytes(fitted.to_bytes(training))
        # Given an instance itself, `load_model` restores a copy of it.
        return load_model(directory, target if isinstance(target, ForwardModel) else name).model
