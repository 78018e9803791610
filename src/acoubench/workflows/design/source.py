"""What is being designed, and what computes its spectra."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Self

from acoubench.harness import loading
from acoubench.harness.contracts import Array, Axis, Design, DesignSpace, Response, Structure
from acoubench.harness.errors import InputError
from acoubench.harness.spec import Spec
from acoubench.records.fitted_model import FittedModel
from acoubench.simulation.evaluator import BudgetedEvaluator
from acoubench.simulation.simulator import Simulator, get_design_error, shorten_entry_name

from .prediction import predict_spectra


@dataclass(frozen=True, eq=False, kw_only=True)
class DesignSource:
    """A simulator, a fitted model, or both. Designs have the columns of `space`.

    Attributes:
        name: The structure with its options, or the dataset of a model of imported data.
        structure: None for a model of imported data.
        simulator: If None, the spectra are only predicted.
        has_other_physics: Whether `simulator` may differ from what labelled the model's data.
        added_options: The structure's as-built options that were added by default.
        omitted_options: The structure's as-built options that a model without a solver lacks.
        model_path: The file of `fitted`, if the user named one.
        notes: Why a fitted model has no simulator.
    """

    name: str
    space: DesignSpace
    grid: Array
    response: Response
    axis: Axis
    structure: Structure | None = None
    simulator: Simulator | None = None
    fitted: FittedModel | None = None
    has_other_physics: bool = False
    added_options: Mapping[str, str] = field(default_factory=dict)
    omitted_options: Mapping[str, str] = field(default_factory=dict)
    model_path: Path | None = None
    notes: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        if self.simulator:
            return shorten_entry_name(self.simulator.structure_name)
        is_imported = self.fitted and not self.fitted.metadata.structure
        return self.name if is_imported else shorten_entry_name(self.name)

    @property
    def is_external(self) -> bool:
        return bool(self.simulator and self.simulator.solver.external)

    def get_design_error(self, design: Design) -> str | None:
        return get_design_error(self.structure, design) if self.structure else None

    def compute_measures(self, design: Design) -> dict[str, float]:
        measures = self.structure.measures(design) if self.structure else {}
        return {name: float(value) for name, value in measures.items()}

    def list_input_paths(self) -> list[object]:
        return [self.model_path, *(self.simulator.list_input_paths() if self.simulator else ())]

    def create_evaluator(self, frequencies: Array, budget: int, batched: bool) -> BudgetedEvaluator:
        """An evaluator on the solver if there is one, and otherwise on the model."""
        if self.simulator:
            return BudgetedEvaluator.from_simulator(
                self.simulator,
                frequencies,
                space=self.space,
                budget=budget,
                snap=False,
                dtype=float,
                batched=batched,
            )
        assert self.fitted
        predict = partial(predict_spectra, self.fitted, frequencies=frequencies)
        return BudgetedEvaluator(
            self.space, frequencies, predict, self.get_design_error, budget, snap=False, dtype=float
        )

    def with_as_built_defaults(self) -> Self:
        """Add each as-built option that the name of the structure does not set."""
        assert self.simulator
        named = Spec.parse(self.simulator.structure_name).options
        options = {key: value for key, value in self.as_built_options.items() if key not in named}
        if not (options and self._accepts_options):
            return self
        return replace(self._with_structure_options(options), added_options=options)

    def with_as_built_options(self) -> Self | None:
        """The as-built variant of an ideal structure, or None if the solver has none."""
        if not (self.as_built_options and self._accepts_options):
            return None
        return self._with_structure_options(self.as_built_options)

    def with_default_solver(self) -> Self | None:
        """None if that is the solver already, is unavailable, or if either solver is external."""
        if not self.simulator or self.is_external:
            return None
        try:
            default = Simulator(self.simulator.structure_name, response=self.response)
        except InputError:
            return None
        if default.solver.external or default.solver_name == self.simulator.solver_name:
            return None
        return replace(self, simulator=default)

    @property
    def as_built_options(self) -> dict[str, str]:
        """Empty for a solver with its own model of the structure, which options do not reach."""
        if not self.simulator:
            return {}
        solver, structure = self.simulator.solver, self.simulator.structure
        is_other_structure = isinstance(solver, Structure) and solver is not structure
        return {} if solver.external or is_other_structure else structure.as_built

    @property
    def _accepts_options(self) -> bool:
        """Whether the name of the structure refers to a class, as opposed to an instance."""
        assert self.simulator
        return isinstance(loading.load_entry("structure", self.simulator.structure_name), type)

    def _with_structure_options(self, options: Mapping[str, str]) -> Self:
        assert self.simulator
        simulator = self.simulator.with_structure_options(options)
        name = add_options(self.name, options)
        return replace(self, name=name, structure=simulator.structure, simulator=simulator)


def format_options(options: Mapping[str, str]) -> str:
    return ",".join(f"{name}={value}" for name, value in options.items())


def add_options(name: str, options: Mapping[str, str]) -> str:
    """`name[option=value]` with the further `options`."""
    if not options:
        return name
    spec = Spec.parse(name)
    return str(Spec(spec.name, {**spec.options, **options}))
