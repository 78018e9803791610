"""Each task here violates one rule, and must fail the check of that rule."""

import uuid
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pytest
from pydantic import field_serializer

import acoubench
from acoubench import Score
from acoubench.plugins.tasks.forward.task import ForwardTask


def get_test_samples(context):
    return context.dataset.samples(context.split, "test")


class Bias(acoubench.Task):
    entry_kind = "forward"
    primary_score = Score("bias")

    def run_entry(self, entry, training, context):
        entry.fit(training)
        return self.encode_spectra(entry.predict(get_test_samples(context).designs))

    def encode_spectra(self, spectra):
        return {"spectra": spectra}

    def score_cases(self, answers, context):
        return self.score_errors(answers["spectra"] - get_test_samples(context).spectra)

    def score_errors(self, errors):
        return {"bias": np.abs(errors.mean(axis=1))}


class Incomplete(acoubench.Task):
    entry_kind = "forward"


class ScoreAsText(Bias):
    primary_score = "bias"


class RepeatedScoreName(Bias):
    secondary_scores = (Score("bias", "%"),)


class NegativeBudget(Bias):
    def get_budget(self):
        return -1


class LossyOption(Bias):
    weight: float = 0.25

    @field_serializer("weight")
    def serialize_weight(self, weight):
        return round(weight)


class ArrayAsAnswers(Bias):
    def encode_spectra(self, spectra):
        return spectra


class ComplexAnswers(Bias):
    def encode_spectra(self, spectra):
        return {"spectra": spectra + 0j}


class OverBudget(Bias):
    def get_budget(self):
        return 2

    def run_entry(self, entry, training, context):
        return {"spectra": context.evaluator.evaluate(training.train.designs)}


class MisspeltScore(Bias):
    def score_errors(self, errors):
        return {"bais": errors[:, 0]}


class NanScore(Bias):
    def score_errors(self, errors):
        return {"bias": errors[:, 0] * np.nan}


class OneCase(Bias):
    def score_errors(self, errors):
        return {"bias": [np.abs(errors.mean())]}


class UnseededAnswers(Bias):
    def encode_spectra(self, spectra):
        return {"spectra": np.random.default_rng().normal(spectra)}


class UnseededScores(Bias):
    def score_errors(self, errors):
        return super().score_errors(np.random.default_rng().normal(errors))


class ScoresFromClassState(Bias):
    state: ClassVar[dict] = {}

    def encode_spectra(self, spectra):
        self.state["spectra"] = spectra
        return {"spectra": spectra}

    def score_cases(self, answers, context):
        return super().score_cases(self.state, context)


class ScoresOnlyGivenRows(Bias):
    def score_cases(self, answers, context):
        pairs = zip(answers["spectra"], get_test_samples(context).spectra, strict=False)
        return self.score_errors(np.array([predicted - true for predicted, true in pairs]))


class DropsNanRows(Bias):
    def score_errors(self, errors):
        return super().score_errors(errors[np.isfinite(errors).all(axis=1)])


class AssertsShape(Bias):
    """`verify` reports a ValueError as a rejected result, but not an AssertionError."""

    def score_cases(self, answers, context):
        assert len(answers["spectra"]) == len(get_test_samples(context))
        return super().score_cases(answers, context)


class NoJobs(ForwardTask):
    def plan_jobs(self, planner):
        return []


class MissingJobFunction(ForwardTask):
    def plan_jobs(self, planner):
        return [replace(job, function="json:missing") for job in super().plan_jobs(planner)]


class RandomJobKeys(ForwardTask):
    def plan_jobs(self, planner):
        jobs = super().plan_jobs(planner)
        return [replace(job, settings={"id": uuid.uuid4().hex}) for job in jobs]


@pytest.mark.parametrize(
    ("task_class", "failed_check"),
    [
        (Bias, None),
        (Incomplete, "declaration"),
        (ScoreAsText, "declaration"),
        (RepeatedScoreName, "declaration"),
        (NegativeBudget, "options"),
        (LossyOption, "options"),
        (ArrayAsAnswers, "run"),
        (ComplexAnswers, "run"),
        (OverBudget, "run"),
        (MisspeltScore, "scores"),
        (NanScore, "scores"),
        (OneCase, "cases"),
        (UnseededAnswers, "repeatable"),
        (UnseededScores, "repeatable"),
        (ScoresFromClassState, "stateless"),
        (ScoresOnlyGivenRows, "invalid answers"),
        (DropsNanRows, "invalid answers"),
        (AssertsShape, "invalid answers"),
        (NoJobs, "plan"),
        (MissingJobFunction, "plan"),
        (RandomJobKeys, "repeatable"),
    ],
)
def test_task_fails_the_check_of_its_violation(task_class, failed_check, assert_check_result):
    assert_check_result(task_class, failed_check)


class RequiredKey(Bias):
    power: int


class OwnKind(Bias):
    entry_kind = "own-kind"


class OwnKindEntry(acoubench.Model):
    task = "own-kind"

    def fit(self, training):
        self.spectrum = training.train.spectra.mean(axis=0)

    def predict(self, designs):
        return np.tile(self.spectrum, (len(designs), 1))


class EntryWithoutMethods(acoubench.Model):
    task = "own-kind"


class EntryWithWrongShape(OwnKindEntry):
    def predict(self, designs):
        return designs


class UnseededEntry(OwnKindEntry):
    def predict(self, designs):
        return np.random.default_rng().normal(super().predict(designs))


def test_task_with_a_required_key_is_skipped_until_it_is_given(assert_check_result):
    (report,) = acoubench.check_plugin(f"{__file__}:RequiredKey")
    assert (report.status, "[power=...]" in report.message) == ("skipped", True)
    assert_check_result(f"{__file__}:RequiredKey[power=2]", None)


def test_task_without_an_installed_entry_is_skipped():
    (report,) = acoubench.check_plugin(OwnKind)
    assert (report.status, report.check) == ("skipped", "entry")


@pytest.mark.parametrize(
    ("model_class", "failed_check"),
    [
        (OwnKindEntry, None),
        (EntryWithoutMethods, "run"),
        (EntryWithWrongShape, "scores"),
        (UnseededEntry, "repeatable"),
    ],
)
def test_entry_of_a_plugin_task_is_checked_in_that_task(
    model_class, failed_check, assert_check_result, register_entries
):
    register_entries(("task", "own", OwnKind))
    assert_check_result(model_class, failed_check)
