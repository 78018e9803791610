"""The one budget of solver calls that the search and its checks share."""

import math
from dataclasses import dataclass, field

from acoubench.harness.contracts import Array
from acoubench.simulation.evaluator import BudgetedEvaluator

from .source import DesignSource


@dataclass(eq=False)
class SolverBudget:
    """Creates the evaluators of one `design` call, which are used one after another.

    Attributes:
        limit: The maximum `call_count`, or None for no limit.
    """

    limit: int | None
    _evaluators: list[BudgetedEvaluator] = field(default_factory=list, init=False)

    @property
    def call_count(self) -> int:
        return sum(each.call_count + each.retry_count for each in self._evaluators)

    @property
    def remaining(self) -> float:
        return math.inf if self.limit is None else self.limit - self.call_count

    def can_afford(self, call_count: int, fraction: float) -> bool:
        """Whether `call_count` is at most `fraction` of the limit."""
        return self.limit is None or call_count <= fraction * self.limit

    def create_evaluator(
        self, source: DesignSource, frequencies: Array, max_calls: int
    ) -> BudgetedEvaluator:
        """An evaluator on `source` with a budget of `max_calls`, or of the calls that remain."""
        budget = int(min(max_calls, self.remaining))
        # Retrying a failed batch design by design could exceed the limit.
        evaluator = source.create_evaluator(frequencies, budget, batched=self.limit is None)
        if source.simulator:
            self._evaluators.append(evaluator)
        return evaluator
