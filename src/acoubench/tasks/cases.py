"""Helpers for tasks whose cases are test designs."""

from collections.abc import Mapping

import numpy as np

from acoubench.datasets.dataset import Dataset
from acoubench.datasets.splits import get_folds
from acoubench.harness.contracts import Array

from .base import Answers, InvalidAnswersError


def get_test_rows(dataset: Dataset, split: str) -> Array:
    """Return the indices of the test designs; under cross-validation, fold after fold."""
    return np.concatenate([dataset.rows(fold, "test") for fold in get_folds(split)])


def validate_answer_arrays(
    answers: Answers, expected_rows: Array, case_shapes: Mapping[str, tuple[int, ...]]
) -> None:
    """Check `answers["rows"]`, and that each named array has floats of its shape for each row."""
    rows = answers.get("rows", np.empty(0))
    if rows.dtype.kind != "i" or not np.array_equal(rows, expected_rows):
        raise InvalidAnswersError(
            f"Its {rows.size:,} rows are not the split's {len(expected_rows):,} test designs, "
            "in order."
        )
    for name, case_shape in case_shapes.items():
        shape = (len(rows), *case_shape)
        if name not in answers or answers[name].shape != shape or answers[name].dtype.kind != "f":
            raise InvalidAnswersError(
                f"Its {name} are not floating-point numbers of the shape {shape}."
            )
