"""A model or a solver as a function of unit designs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from acoubench.harness.contracts import Array, Design
from acoubench.optimize import estimate_jacobian, get_unit_steps
from acoubench.simulation.evaluator import BudgetedEvaluator
from acoubench.workflows.design.region import SearchRegion


@dataclass(frozen=True, eq=False)
class SearchFunction:
    """Maps unit designs to outputs: the spectrum, followed by ln cost if there is a cost.

    The outputs of a design that is outside the region, or is not solved, are NaN.

    Attributes:
        compute_spectra: Of full designs, at `frequency_count` frequencies.
        difference_step: The step of finite differences in the unit box.
    """

    region: SearchRegion
    compute_spectra: Callable[[Array], Array]
    frequency_count: int
    compute_cost: Callable[[Design], float] | None
    difference_step: float

    def __call__(self, unit_designs: Array) -> Array:
        output_count = self.frequency_count + bool(self.compute_cost)
        outputs = np.full((len(unit_designs), output_count), np.nan)
        if (feasible := self.region.contains(unit_designs)).any():
            outputs[feasible] = self._compute_outputs(unit_designs[feasible])
        return outputs

    def compute_jacobian(self, unit_designs: Array, outputs: Array) -> Array:
        """∂y/∂x by differences toward the center of the box: (design, output, parameter)."""
        relaxed = self.region.relaxed_space
        signs = np.where(unit_designs < 0.5, 1, -1)
        steps = np.maximum(self.difference_step, get_unit_steps(relaxed)) * signs
        steps = self.region.snap(unit_designs + steps, relaxed) - unit_designs

        def evaluate_probes(probes: Array) -> Array:
            return self._compute_outputs(np.concatenate(probes)).reshape(*steps.shape, -1)

        return np.nan_to_num(estimate_jacobian(evaluate_probes, unit_designs, steps, outputs))

    def append_cost(self, full_designs: Array, spectra: Array) -> Array:
        if not self.compute_cost:
            return spectra
        costs, solved = np.full(len(spectra), np.nan), ~np.isnan(spectra).any(axis=1)
        mappings = map(self.region.full_space.to_mapping, full_designs[solved])
        costs[solved] = [self.compute_cost(design) for design in mappings]
        return np.column_stack([spectra, np.log(np.maximum(costs, 1e-300))])

    def _compute_outputs(self, unit_designs: Array) -> Array:
        designs = self.region.to_full(unit_designs)
        return self.append_cost(designs, self.compute_spectra(designs))


def get_manufacturable_designs(
    function: SearchFunction, evaluator: BudgetedEvaluator
) -> tuple[Array, Array]:
    """The feasible unit designs on the steps that `evaluator` solved, and their outputs."""
    region, (designs, spectra) = function.region, evaluator.get_history()
    unit_designs = region.to_unit(designs)
    mask = (region.to_full(unit_designs) == designs).all(axis=1) & ~np.isnan(spectra).any(axis=1)
    mask[mask] = region.contains(unit_designs[mask])
    return unit_designs[mask], function.append_cost(designs[mask], spectra[mask])
