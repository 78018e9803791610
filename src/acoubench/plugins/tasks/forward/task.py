"""Planning and verifying the tables of the forward task."""

from collections import defaultdict
from statistics import fmean

import numpy as np

from acoubench.datasets.dataset import Dataset
from acoubench.datasets.splits import CROSS_VALIDATION, FOLDS, get_folds
from acoubench.harness import registry
from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError, NotApplicableError
from acoubench.harness.execution.job import Job
from acoubench.harness.execution.record import Record
from acoubench.records.schema import SummaryResult
from acoubench.records.summaries import Summary
from acoubench.tasks.array_files import PREDICTIONS_FILE_NAME, read_predictions
from acoubench.tasks.base import Answers, InvalidAnswersError, Variant, VerifiableTask
from acoubench.tasks.cases import get_test_rows, validate_answer_arrays
from acoubench.tasks.forward_fit import FIT_FILE_NAME, create_forward_fit_job
from acoubench.tasks.planner import CodeUses, Planner, get_job_directory
from acoubench.tasks.scoring import MAE
from acoubench.tasks.simulators import SimulatorInfo

from . import jobs


class ForwardTask(VerifiableTask):
    """Ranks forward models by their error on the test designs.

    Attributes:
        assistant: A low-fidelity solver that every entry may call, in a table of its own.
    """

    entry_kind = "forward"
    primary_score = MAE

    assistant: str | None = None

    def get_named_entries(self) -> CodeUses:
        assistants = [("solver", self.assistant)] if self.assistant else []
        return [*super().get_named_entries(), *assistants]

    def plan_jobs(self, planner: Planner) -> list[Job]:
        dataset = planner.load_dataset(self.dataset)
        split, assistant = self._get_split(dataset), self._get_assistant(planner, dataset)
        variant = f"physics-assisted by {assistant.key.solver}" if assistant else ""

        def plan_row(model: str, seed: int) -> Job:
            code = planner.compute_code_digest(("model", model))
            subject = self.create_subject(dataset, split, model, seed, code=code, variant=variant)
            track = subject.track and f"track {subject.track}"
            levels = split, self.protocol, model, f"seed-{seed}", track
            settings = jobs.ForwardScoreSettings(
                **dict(planner.create_score_settings(dataset, self.protocol)),
                # Otherwise the summary is in the directory of its fit, which has the predictions.
                stores_predictions=bool(track) or split == CROSS_VALIDATION,
            )
            return planner.create_summary_job(
                f"{jobs.__name__}:run_score",
                get_job_directory(self.task, dataset, *levels),
                dataset,
                settings,
                subject,
                self._plan_fits(planner, dataset, model, seed),
            )

        return [plan_row(model, seed) for seed in range(self.seeds) for model in self.models]

    def plan_follow_up_jobs(self, planner: Planner, summaries: list[Summary]) -> list[Job]:
        """After cross-validation, refit the model with the least error on every design."""
        dataset = planner.load_dataset(self.dataset)
        succeeded = defaultdict(list)
        for summary in summaries:
            if summary.ok:
                succeeded[summary.model].append(summary)
        if self._get_split(dataset) != CROSS_VALIDATION or not succeeded:
            return []
        errors = {
            model: fmean(fmean(summary.result.case_scores) for summary in seeds)
            for model, seeds in succeeded.items()
        }
        winner = min(errors, key=errors.__getitem__)
        fits = self._plan_fits(planner, dataset, winner, succeeded[winner][0].seed)
        assistant = self._get_assistant(planner, dataset)
        levels = (
            "all",
            self.protocol,
            winner,
            "seed-0",
            assistant.key.solver if assistant else None,
        )
        settings = planner.create_fit_settings(dataset, FOLDS[0], self.protocol, winner, seed=0)
        return [
            planner.create_job(
                f"{jobs.__name__}:run_refit",
                f"{get_job_directory(self.task, dataset, *levels)}/{FIT_FILE_NAME}",
                f"{winner} on all of {dataset.name}",
                dataset,
                jobs.RefitSettings(**dict(settings), held_out_mae=errors[winner]),
                simulator=assistant,
                dependencies={**fits[FOLDS[0]].dependencies, **fits},
                subject={"model": winner, "dataset": dataset.name},
            )
        ]

    @classmethod
    def get_variant(cls, summary: Summary) -> Variant:
        if summary.subject.track:
            raise NotApplicableError(
                f"it is ranked apart ({summary.subject.track}), which a submission cannot say"
            )
        return Variant()

    @classmethod
    def read_answers(cls, summary: Summary) -> Answers:
        record = summary.record
        if PREDICTIONS_FILE_NAME not in record.files:
            record = _find_scored_fit(summary)
        rows, spectra = read_predictions([record], summary.result.data.response)
        return {"rows": rows, "spectra": spectra}

    def get_max_answer_bytes(self, dataset: Dataset) -> int:
        return 8 * len(self.get_case_rows(dataset)) * (len(dataset.frequencies) + 1)

    def score_answers(self, dataset: Dataset, answers: Answers, seed: int) -> SummaryResult:
        rows = self.get_case_rows(dataset)
        validate_answer_arrays(answers, rows, {"spectra": (len(dataset.frequencies),)})
        if not (np.abs(answers["spectra"]) <= np.finfo(np.float32).max).all():
            raise InvalidAnswersError("Its spectra are not all finite.")
        metrics = registry.get_names("metric")
        return jobs.summarize_predictions(dataset, rows, answers["spectra"], metrics)

    def get_case_rows(self, dataset: Dataset) -> Array:
        return get_test_rows(dataset, self._get_split(dataset))

    def _plan_fits(
        self, planner: Planner, dataset: Dataset, model: str, seed: int
    ) -> dict[str, Job]:
        assistant = self._get_assistant(planner, dataset)
        return {
            fold: create_forward_fit_job(
                planner, dataset, fold, self.protocol, model, seed, assistant
            )
            for fold in get_folds(self._get_split(dataset))
        }

    def _get_assistant(self, planner: Planner, dataset: Dataset) -> SimulatorInfo | None:
        return planner.get_simulator(dataset, self.assistant) if self.assistant else None

    def _get_split(self, dataset: Dataset) -> str:
        if not dataset.splits:
            raise InputError(
                f"{self.dataset} has no splits. Give it some with: acoubench dataset import"
            )
        return self.split or dataset.default_split


def _find_scored_fit(summary: Summary) -> Record:
    """Find the fit that `summary` scored, in or below the directory of its seed."""
    directory = summary.record.path.parent
    if directory.name != f"seed-{summary.seed}":
        directory = directory.parent
    for record in map(Record.load, sorted(directory.rglob(FIT_FILE_NAME))):
        if record.provenance.get("finished") == summary.result.ran_on.finished:
            return record
    raise InputError(
        f"The predictions that {summary.record.path} scored are missing. Submit the whole --out "
        "directory of a run, or run the suite again."
    )
