"""Solving the designs that entries propose."""

from dataclasses import dataclass, field

import numpy as np

from acoubench.datasets.dataset import Dataset
from acoubench.harness.contracts import Array, DesignSpace
from acoubench.harness.errors import InputError
from acoubench.simulation.evaluator import BudgetedEvaluator
from acoubench.simulation.simulator import Simulator

from .settings import JobSettings

# The solver calls for each target in the tracks of the inverse task that allow several.
CALLS_PER_TARGET = 16


def load_job_simulator(settings: JobSettings) -> Simulator:
    """Create the simulator that was passed to `Planner.create_job`."""
    assert settings.simulator
    key = settings.simulator
    return Simulator(key.structure, key.solver, key.response)


def load_verification_simulator(dataset: Dataset) -> Simulator:
    """Create the simulator of `dataset`, whose file may have come with a submission."""
    if not dataset.structure:
        raise InputError(f"{dataset.name} names no solver, so no design can be solved for it.")
    simulator = Simulator(dataset.structure, dataset.solver, dataset.response)
    if simulator.solver.external and not dataset.version:
        raise InputError(
            f"The solver of {dataset.name} runs another program, which a dataset's file may not "
            "request. Only its forward results can be checked, with: acoubench verify"
        )
    return simulator


def create_evaluator(
    dataset: Dataset, simulator: Simulator, budget: int | None = None
) -> BudgetedEvaluator:
    """Create an evaluator on the design space and frequencies of `dataset`."""
    return BudgetedEvaluator.from_simulator(
        simulator, dataset.frequencies, space=dataset.space, budget=budget
    )


def fill_infeasible_spectra(dataset: Dataset, split: str, spectra: Array) -> Array:
    """Replace NaN in `spectra` by the mean training spectrum, so that every case has a score."""
    mean = dataset.spectra[dataset.rows(split, "train")].mean(axis=0, dtype=float)
    return np.where(np.isfinite(spectra), spectra, mean.astype(spectra.dtype))


def validate_proposal_shape(
    designs: Array, target_count: int, max_proposals: int, space: DesignSpace
) -> Array:
    """Return a copy of `designs`, which must be (target, 1 to `max_proposals`, parameter)."""
    designs = np.array(designs, dtype=float)
    if designs.ndim != 3 or designs.shape[::2] != (target_count, len(space)) or not designs.size:
        raise InputError(
            f"designs.shape is {designs.shape}, expected (target, proposal, parameter) with "
            f"{target_count} targets and {len(space)} parameters."
        )
    if designs.shape[1] > max_proposals:
        raise InputError(
            f"The entry asked for {designs.shape[1]} designs to be solved for each target, "
            f"and may have only {max_proposals} more."
        )
    return designs


@dataclass(eq=False)
class TargetSolver:
    """The `CountedSolver` of one search, in which repeated and infeasible designs count as calls.

    Attributes:
        proposals: The designs (target, proposal, parameter) of each call.
    """

    _evaluator: BudgetedEvaluator
    _target_count: int
    _calls_per_target: int = CALLS_PER_TARGET
    proposals: list[Array] = field(default_factory=list)

    @property
    def remaining(self) -> int:
        return self._calls_per_target - sum(designs.shape[1] for designs in self.proposals)

    def __call__(self, designs: Array) -> Array:
        space = self._evaluator.space
        designs = validate_proposal_shape(designs, self._target_count, self.remaining, space)
        self.proposals.append(designs)
        return self._evaluator.evaluate(designs)
