"""Planning the tables of the solvers task."""

from contextlib import suppress

from pydantic import PositiveInt

from acoubench.datasets.dataset import Dataset
from acoubench.harness import loading
from acoubench.harness.errors import InputError
from acoubench.harness.execution.job import Job
from acoubench.harness.spec import Spec
from acoubench.simulation.selection import find_solvers
from acoubench.tasks.base import SOLVER_KIND, BaseTask
from acoubench.tasks.planner import CodeUses, Planner, get_dataset_key, get_job_directory
from acoubench.tasks.scoring import MAE
from acoubench.tasks.simulators import SimulatorInfo

from . import jobs

ALL_SOLVERS = "*"


class SolversTask(BaseTask):
    """Ranks the solvers in `models`, where `*` stands for each available one at its defaults.

    Attributes:
        designs: How many designs to solve, from the first; None for all.
    """

    entry_kind = SOLVER_KIND
    primary_score = MAE

    designs: PositiveInt | None = None

    def get_named_entries(self) -> CodeUses:
        return [("solver", model) for model in self.models if model != ALL_SOLVERS]

    def plan_jobs(self, planner: Planner) -> list[Job]:
        dataset = planner.load_dataset(self.dataset)
        design_count = min(self.designs or len(dataset), len(dataset))
        split = "all" if design_count == len(dataset) else f"first-{design_count}"
        settings = jobs.SolveSettings(
            dataset=get_dataset_key(dataset), design_count=design_count, threads=planner.threads
        )

        def plan_row(simulator: SimulatorInfo) -> Job:
            solver = simulator.key.solver
            levels = split, self.protocol, solver, self.track
            directory = get_job_directory(self.task, dataset, *levels)
            solve_job = planner.create_job(
                f"{jobs.__name__}:run_solve",
                f"{directory}/solve.json",
                f"{solver} on {dataset.name}",
                dataset,
                settings,
                simulator=simulator,
            )
            return planner.create_summary_job(
                f"{jobs.__name__}:run_score",
                directory,
                dataset,
                planner.create_score_settings(dataset, self.protocol),
                self.create_subject(dataset, split, solver, seed=0, code=solve_job.code.digest),
                {"solve": solve_job},
            )

        return list(map(plan_row, self._select_simulators(planner, dataset)))

    def _select_simulators(self, planner: Planner, dataset: Dataset) -> list[SimulatorInfo]:
        """Return a simulator for each listed solver, except installed ones for other structures."""
        if not dataset.structure:
            raise InputError(
                f"{self.dataset} names no structure, so no solver can be scored on it."
            )
        structure = loading.create_entry("structure", dataset.structure)
        compatible = [entry.name for entry in find_solvers(structure)]
        simulators = []
        for name in compatible if ALL_SOLVERS in self.models else ():
            with suppress(InputError):  # it is unavailable, or has an option without a default
                simulators.append(planner.get_simulator(dataset, name))
        for _, name in self.get_named_entries():
            loading.check_name("solver", name)
            if loading.is_user_entry(name) or Spec.parse(name).name in compatible:
                simulators.append(planner.get_simulator(dataset, name))
        return list({simulator.key.solver: simulator for simulator in simulators}.values())
