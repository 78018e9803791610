"""Checks of metrics, on the toy spectra."""

import math

from acoubench.harness.contracts import Metric

from .base import Check, Checks, require
from .toy import get_toy_dataset


def check_metric(metric: Metric) -> Checks:
    yield Check("finite", "Register an acoubench.Metric whose score returns one finite number.")
    dataset = get_toy_dataset()
    exact, perturbed = (
        float(metric.score(dataset.spectra, predicted, dataset.frequencies, dataset.tolerances))
        for predicted in (dataset.spectra, 0.9 * dataset.spectra + 0.1 * dataset.spectra[::-1])
    )
    message = f"Exact predictions score {exact:.3g}, and perturbed ones {perturbed:.3g}."
    require(math.isfinite(exact) and math.isfinite(perturbed), message)

    yield Check("direction", "Set higher_is_better to the direction of the score.")
    require(exact >= perturbed if metric.higher_is_better else exact <= perturbed, message)
