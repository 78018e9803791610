"""An objective over a search function, with selection and local descent."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from acoubench.harness.contracts import Array, DesignSpace
from acoubench.optimize import GaussNewton, Objective

from .function import SearchFunction
from .variation import select_distinct

STEPS_PER_JACOBIAN = 3


@dataclass(frozen=True)
class SearchProblem:
    """The minimization of an objective of the outputs of `function`.

    Attributes:
        make_objective: Takes a temperature, as a fraction of the target's scale.
    """

    function: SearchFunction
    make_objective: Callable[[float], Objective]

    def select_best(
        self, designs: Array, count: int, temperature: float, min_distance: float
    ) -> Array:
        """Up to `count` feasible designs that are `min_distance` apart, best first."""
        values = self.make_objective(temperature)(self.function(designs))
        return designs[select_distinct(designs, values, count, min_distance)]

    def run_descent(
        self,
        space: DesignSpace,
        designs: Array,
        temperature: float,
        jacobian_count: int,
        guide: SearchFunction | None = None,
    ) -> GaussNewton:
        """Take Gauss–Newton steps, with the Jacobians of `guide` if it is given."""
        function, objective = self.function, self.make_objective(temperature)
        is_feasible, outputs = function.region.is_feasible, function(designs)
        optimizer = GaussNewton(space, is_feasible, objective, designs.copy(), outputs, np.empty(0))
        for _ in range(jacobian_count):
            outputs = guide(optimizer.designs) if guide else optimizer.spectra
            optimizer.jacobian = (guide or function).compute_jacobian(optimizer.designs, outputs)
            for _ in range(STEPS_PER_JACOBIAN):
                optimizer.take_step(function)
        return optimizer
