"""Planning the tables of the compact task."""

from typing import Annotated

from pydantic import Field, FiniteFloat, NonNegativeInt

from acoubench.datasets.dataset import Dataset
from acoubench.harness.contracts import Band
from acoubench.harness.errors import InputError
from acoubench.harness.execution.job import Job
from acoubench.harness.files import compute_digest
from acoubench.tasks.base import BaseTask
from acoubench.tasks.forward_fit import FIT_FILE_NAME
from acoubench.tasks.planner import Planner, get_job_directory
from acoubench.tasks.scoring import MAE
from acoubench.tasks.surrogates import compute_entry_digest, plan_surrogate

from .settings import Case, CompactScoreSettings, GoalSettings, ShrinkSettings

# Not imported here, because it imports scipy.signal, which a cached run does not need.
JOBS_MODULE = f"{__package__}.jobs"
DEFAULT_THRESHOLD = 20.0
# The ring-maze paper's cases, which their names alone identify.
PAPER_BANDS = {
    "Case A": [(690, 760), (1180, 1260)],
    "Case B": [(470, 540), (850, 930), (1380, 1470)],
}


class CompactTask(BaseTask):
    """Ranks compact models by the error of their solved designs against the goals' curves.

    Attributes:
        threshold: The level to exceed in every band, in the response's unit.
        reachable: How many further cases to take from the spectra of test designs.
        references: Fixed designs, by name, to show beside each entry's on the stated cases.
    """

    entry_kind = "compact"
    primary_score = MAE

    cases: list[Case] = Field([])
    threshold: Annotated[FiniteFloat, Field(gt=0)] = DEFAULT_THRESHOLD
    reachable: NonNegativeInt = 0
    references: dict[str, dict[str, FiniteFloat]] = Field({})

    def plan_jobs(self, planner: Planner) -> list[Job]:
        dataset, split = planner.load_dataset(self.dataset), self.split or "main"
        simulator = planner.get_simulator(dataset)
        self._validate_goals(dataset)
        goals = GoalSettings(
            cases=self.cases, threshold=self.threshold, reachable=self.reachable, split=split
        )
        goals_id = f"{self.track}-{compute_digest(goals.model_dump_json())[:8]}".lstrip("-")
        score_settings = CompactScoreSettings(
            **dict(planner.create_score_settings(dataset, self.protocol)),
            goals=goals,
            references=self.references,
        )
        variant = self._format_goals()

        def plan_row(model: str, seed: int) -> Job:
            levels = split, self.protocol, goals_id, model, f"seed-{seed}"
            directory = get_job_directory(self.task, dataset, *levels)
            settings = planner.create_fit_settings(dataset, split, self.protocol, model, seed)
            settings, surrogate_jobs = plan_surrogate(planner, dataset, settings)
            shrink_job = planner.create_job(
                f"{JOBS_MODULE}:run_shrink",
                f"{directory}/{FIT_FILE_NAME}",
                f"{model} on {dataset.name}, seed {seed}",
                dataset,
                ShrinkSettings(**dict(settings), goals=goals),
                simulator=simulator,
                dependencies=surrogate_jobs,
            )
            code = compute_entry_digest(planner, model)
            return planner.create_summary_job(
                f"{JOBS_MODULE}:run_score",
                directory,
                dataset,
                score_settings,
                self.create_subject(dataset, split, model, seed, code=code, variant=variant),
                {"shrink": shrink_job},
                simulator=simulator,
            )

        return [plan_row(model, seed) for seed in range(self.seeds) for model in self.models]

    def _format_goals(self) -> str:
        """Return a title that differs between any two sets of goals."""
        parts = [
            " and ".join(map(_format_case, self.cases)),
            f"{self.reachable} reachable cases" if self.reachable else "",
        ]
        if self.threshold != DEFAULT_THRESHOLD:
            parts.append(f"threshold {self.threshold:g}")
        return ", ".join(filter(None, parts))

    def _validate_goals(self, dataset: Dataset) -> None:
        if not self.cases and not self.reachable:
            raise InputError("The compact table has no goals. Give it cases, or reachable = 4.")
        for case in self.cases:
            for low, high in case.bands:
                if not Band(low, high).contains(dataset.frequencies).any():
                    raise InputError(
                        f"The band {low:g}-{high:g} {dataset.axis.unit} of {case.name} holds no "
                        f"frequency of {dataset.name}. Give its lower edge first, within the "
                        "dataset's range."
                    )
        for name, design in self.references.items():
            if set(design) != set(dataset.space.names):
                raise InputError(f"Give {name} a value for {', '.join(dataset.space.names)}.")


def _format_case(case: Case) -> str:
    if PAPER_BANDS.get(case.name) == case.bands:
        return case.name
    return f"{case.name} ({'; '.join(f'{low:g}–{high:g}' for low, high in case.bands)})"
