"""Planning and verifying the tables of the inverse task."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveInt

from acoubench.datasets.dataset import Dataset
from acoubench.datasets.splits import get_folds
from acoubench.harness import registry
from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError, NotApplicableError
from acoubench.harness.execution.job import Job
from acoubench.harness.logs import logger
from acoubench.records.schema import SummaryResult
from acoubench.records.summaries import Summary
from acoubench.tasks.base import Answers, InvalidAnswersError, Variant, VerifiableTask
from acoubench.tasks.cases import get_test_rows, validate_answer_arrays
from acoubench.tasks.evaluation import create_evaluator, load_verification_simulator
from acoubench.tasks.forward_fit import FIT_FILE_NAME, create_forward_fit_job
from acoubench.tasks.planner import CodeUses, Planner, get_job_directory
from acoubench.tasks.scoring import MAE
from acoubench.tasks.simulators import SimulatorInfo
from acoubench.tasks.surrogates import compute_entry_digest, plan_surrogate

from . import jobs
from .judges import select_judge
from .proposals import PROPOSALS_FILE_NAME, Proposals
from .summary import summarize_proposals
from .tracks import TRACKS, UNVERIFIED, TrackName, select_evenly_spaced


class InverseTask(VerifiableTask):
    """Ranks inverse models by the error of their solved designs.

    Attributes:
        targets: How many of the test spectra to use; None for all.
        tracks: The ways of using the solver to rank. One fit serves them all.
        judge: The forward model that replaces the solver on a dataset that has none.
    """

    entry_kind = "inverse"
    primary_score = MAE

    targets: PositiveInt | None = None
    tracks: Annotated[list[TrackName], Field(min_length=1)] = Field(["one", "many", "adaptive"])
    judge: str | None = None

    def get_named_entries(self) -> CodeUses:
        judges = [("model", self.judge)] if self.judge else []
        return [*super().get_named_entries(), *judges]

    def plan_jobs(self, planner: Planner) -> list[Job]:
        dataset, simulator = planner.load_dataset(self.dataset), None
        if dataset.structure:
            try:
                simulator = planner.get_simulator(dataset)
            except InputError as error:
                if dataset.version:
                    raise
                logger.warning(f"The solver of {dataset.name} is not used. {error}")
        judge = None if simulator else select_judge(self.judge, self.models)
        return [
            job
            for seed in range(self.seeds)
            for model in self.models
            for job in self._plan_rows(planner, dataset, simulator, judge, model, seed)
        ]

    def _plan_rows(
        self,
        planner: Planner,
        dataset: Dataset,
        simulator: SimulatorInfo | None,
        judge: str | None,
        model: str,
        seed: int,
    ) -> list[Job]:
        """Plan one fit for each fold, and a summary of those fits for each track."""
        tracks: list[str] = [
            name for name in TRACKS if name in ([UNVERIFIED] if judge else self.tracks)
        ]
        # A small dataset without a solver has enough targets only if all its folds are used.
        split = self.split or (dataset.default_split if judge else "main")
        folds = get_folds(split) if judge else (split,)
        sizes = [len(dataset.rows(fold, "test")) for fold in folds]
        targets_per_fold = math.ceil(self.targets / len(folds)) if self.targets else max(sizes)
        target_count = sum(min(targets_per_fold, size) for size in sizes)
        variant = "-".join(filter(None, [self.track, str(target_count), *sorted(tracks), judge]))

        def get_directory(split: str, *levels: str) -> str:
            protocol = self.protocol
            return get_job_directory(self.task, dataset, split, protocol, variant, model, *levels)

        def plan_fit(
            function: str, record: str, label: str, fold: str, seed: int, **dependencies: Job
        ) -> Job:
            settings = planner.create_fit_settings(dataset, fold, self.protocol, model, seed)
            settings, surrogate_jobs = plan_surrogate(planner, dataset, settings)
            if judge:  # the same fit for every entry and seed
                dependencies["judge"] = create_forward_fit_job(
                    planner, dataset, fold, self.protocol, judge, seed=0
                )
            return planner.create_job(
                f"{jobs.__name__}:{function}",
                f"{get_directory(fold)}/{record}",
                f"{model} on {dataset.name}, {label}",
                dataset,
                jobs.ProposalSettings(
                    **dict(settings), targets=targets_per_fold, tracks=tracks, judge=judge
                ),
                uses=[("model", judge)] if judge else [],
                simulator=simulator,
                dependencies=dependencies | surrogate_jobs,
            )

        def plan_proposals(fold: str) -> Job:
            search = {}
            if self.protocol == "standard":
                label = "choosing the learning rate"
                search["search"] = plan_fit("run_search", "search.json", label, fold, 0)
            record = f"seed-{seed}/{FIT_FILE_NAME}"
            return plan_fit("run_proposals", record, f"seed {seed}", fold, seed, **search)

        proposal_jobs = {fold: plan_proposals(fold) for fold in folds}
        score_settings = planner.create_score_settings(dataset, self.protocol)
        code = compute_entry_digest(planner, model, judge)

        def plan_summary(track: str) -> Job:
            title = TRACKS[track].format_title(target_count, sum(sizes), judge)
            return planner.create_summary_job(
                f"{jobs.__name__}:run_score",
                get_directory(split, f"seed-{seed}", track),
                dataset,
                jobs.TrackScoreSettings(**dict(score_settings), track=track),
                self.create_subject(dataset, split, model, seed, code=code, variant=title),
                proposal_jobs,
            )

        return list(map(plan_summary, tracks))

    @classmethod
    def get_variant(cls, summary: Summary) -> Variant:
        title = summary.subject.track
        for name, track in TRACKS.items():
            if title in (track.title, f"{track.title}, {len(summary.result.case_scores)} targets"):
                return Variant(track=name)
        if summary.subject.table.get("track"):
            raise NotApplicableError(f"it is ranked apart ({title}), which a submission cannot say")
        raise NotApplicableError("its dataset has no solver to check designs with")

    @classmethod
    def read_answers(cls, summary: Summary) -> Answers:
        return vars(Proposals.from_bytes(summary.record.read(PROPOSALS_FILE_NAME)))

    @classmethod
    def get_suite_keys(cls, variant: Variant, case_count: int | None) -> dict[str, Any]:
        if variant.options:
            raise InputError("the task has no options.")
        return {"tracks": [variant.track]} | ({"targets": case_count} if case_count else {})

    def get_max_answer_bytes(self, dataset: Dataset) -> int:
        values_per_target = TRACKS[self.tracks[0]].max_proposals * (len(dataset.space) + 1) + 1
        return 8 * len(get_test_rows(dataset, self.split or "main")) * values_per_target

    def score_answers(self, dataset: Dataset, answers: Answers, seed: int) -> SummaryResult:
        (track,), rows = self.tracks, self.get_case_rows(dataset)
        given_count = answers.get("designs", rows).size // (len(rows) * len(dataset.space))
        count = min(max(given_count, 1), TRACKS[track].max_proposals)
        shapes = {"designs": (count, len(dataset.space)), "claims": (count,)}
        validate_answer_arrays(answers, rows, shapes)
        claims = answers["claims"]
        if ((claims < 0) | (claims > np.finfo(np.float32).max)).any():
            raise InvalidAnswersError("Its claims are neither errors nor NaN.")
        proposals = Proposals(rows, answers["designs"].astype(float), claims)
        evaluator = create_evaluator(dataset, load_verification_simulator(dataset))
        solved, metrics = evaluator.evaluate(proposals.designs), registry.get_names("metric")
        split = self.split or "main"
        return summarize_proposals(dataset, split, track, proposals, solved, metrics)[0]

    def format_variant(self, dataset: Dataset) -> str:
        test_count = len(get_test_rows(dataset, self.split or "main"))
        return TRACKS[self.tracks[0]].format_title(len(self.get_case_rows(dataset)), test_count)

    def get_case_rows(self, dataset: Dataset) -> Array:
        """Fewer targets than test designs are evenly spaced, so that no entry selects its own."""
        return select_evenly_spaced(get_test_rows(dataset, self.split or "main"), self.targets)
