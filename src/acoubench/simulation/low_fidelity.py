"""The solver that forward models may call in a physics-assisted table."""

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError, NotApplicableError

from .simulator import Simulator


class LowFidelitySolver:
    """Computes the spectra of designs on one grid.

    Attributes:
        calls: The number of designs that it has been given.
    """

    def __init__(
        self, structure: str, solver: str, frequencies: Array, response: str | None = None
    ) -> None:
        self._simulator = Simulator(structure, solver, response)
        # A fitted model's file stores these names, and loading that file must run no program.
        if self._simulator.solver.external:
            raise InputError(f"{solver} runs another program, so it cannot assist a model.")
        self._frequencies = frequencies
        self.calls = 0

    def __call__(self, designs: Array) -> Array:
        self.calls += len(designs)
        result = self._simulator.solve(designs, self._frequencies)
        if result.errors:
            error = result.errors[min(result.errors)]
            raise NotApplicableError(f"{self._simulator.solver_name} rejects a design: {error}")
        return result.spectra
