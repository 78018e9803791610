"""`acoubench simulate`."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from numpy.typing import ArrayLike

from acoubench.datasets.dataset import Dataset, check_size
from acoubench.harness.contracts import TL, Array, Design, Designs, ModeSolver, Response
from acoubench.harness.errors import InputError
from acoubench.harness.execution.executor import Resources
from acoubench.harness.execution.worker import Limits
from acoubench.harness.files import reject_overwriting_inputs, validate_output_path
from acoubench.io.frequency_grid import parse_frequency_grid
from acoubench.io.plots import FIGURE_SUFFIXES, write_figure
from acoubench.simulation.batch import solve_designs
from acoubench.simulation.selection import SolverLike, StructureLike
from acoubench.simulation.simulator import Simulator

from .design_inputs import get_table_file, resolve_designs
from .plots import plot_spectra
from .spectra import SPECTRA_SUFFIXES, DesignSpectra


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(DesignSpectra):
    """Spectra from a solver.

    Attributes:
        structure: With `solver`, the name and options of what computed them.
        recipe: The solver's version and declarations, as a dataset stores them.
        measures: The area, mass and other measures of each of `designs`.
        eigenfrequencies: In Hz, for each vibrating part, if mode shapes were requested.
    """

    structure: str
    solver: str
    recipe: dict[str, object]
    measures: list[dict[str, float]]
    eigenfrequencies: list[Array] = field(default_factory=list)

    @property
    def origin(self) -> str:
        return f"of {self.structure} by {self.solver}"

    @property
    def tl(self) -> Array:
        """Transmission loss in dB, (design, frequency)."""
        if self.response.name != TL.name:
            raise AttributeError(
                f"This simulation holds {self.response.name}, not tl. Use its attribute spectra."
            )
        return self.spectra

    def _add_provenance(self, dataset: Dataset) -> Dataset:
        return replace(
            dataset,
            name=self.structure,
            structure=self.structure,
            solver=self.solver,
            recipe=self.recipe,
        )


def simulate(
    structure: StructureLike,
    design: Design | None = None,
    *,
    designs: str | Path | Designs | None = None,
    solver: SolverLike | None = None,
    response: str | Response | None = None,
    frequencies: str | ArrayLike | None = None,
    out: str | Path | None = None,
    plot: str | Path | None = None,
    modes: str | Path | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
) -> Simulation:
    """Solve one design, or a table of designs.

    Args:
        structure: A name with options, a solver's TOML file, `FILE.py:Class`, a class or an object.
        design: Values by name. Omitted parameters take the values of the default design.
        designs: A table's path, or anything that `DesignSpace.as_array` accepts. `design` supplies
            the columns that it lacks.
        solver: The same forms as `structure`. None selects the structure's default.
        response: `tl`, `absorption`, `reflection`, `transmission`, or one that the solver
            declares. None selects the structure's default, which is TL for the built-in ones.
        frequencies: `START:STOP:STEP` or an array. None selects the structure's grid.
        out: A `.csv` or `.nc` file for the spectra.
        plot: An image file for the spectra, and for the drawing of a single design.
        modes: An image file for a single design's mode shapes, if the solver computes them.
        jobs: The number of worker processes.
        timeout: The limit in seconds for each job.
    """
    simulator = Simulator.from_user(structure, solver, response)
    inputs = [get_table_file(designs), *simulator.list_input_paths()]
    reject_overwriting_inputs([out, plot, modes], inputs)
    out_path = validate_output_path(out, SPECTRA_SUFFIXES) if out else None
    plot_path = validate_output_path(plot, FIGURE_SUFFIXES) if plot else None
    modes_path = validate_output_path(modes, FIGURE_SUFFIXES) if modes else None
    if plot_path and modes_path and plot_path.resolve() == modes_path.resolve():
        raise InputError(f"--plot and --modes are both {plot}. Name two files.")
    space = simulator.structure.space
    requested = resolve_designs(space, design, designs)
    if modes and (len(requested) > 1 or not isinstance(simulator.solver, ModeSolver)):
        raise InputError("Mode shapes need a single design, and a solver that computes modes.")
    grid = parse_frequency_grid(
        simulator.structure.frequencies if frequencies is None else frequencies
    )
    check_size(len(requested), len(grid), "This simulation")

    resources, title = Resources(jobs, Limits(timeout)), f"Solving {simulator.structure_name}"
    # The output is written inside the block, which keeps the solved chunks on disk until then.
    with solve_designs(simulator, requested, grid, resources, title) as result:
        if len(result.errors) == len(requested):
            subject = "this design" if designs is None else "any of these designs. Row 1"
            raise InputError(f"Cannot solve {subject}: {result.errors[0]}")
        solved_designs = requested[result.solved_indices]
        simulation = Simulation(
            space,
            solved_designs,
            grid,
            result.spectra[result.solved_indices],
            simulator.response,
            simulator.axis,
            errors={index + 1: error for index, error in result.errors.items()},
            structure=simulator.structure_name,
            solver=simulator.solver_name,
            recipe={"solver_version": simulator.solver.version} | simulator.get_declarations(),
            measures=[simulator.structure.measures(space.to_mapping(x)) for x in solved_designs],
        )
        if out_path:
            simulation.write(out_path)
    if plot_path:
        plot_spectra(simulation, simulator.title, plot_path, structure=simulator.structure)
    if modes_path:
        eigenfrequencies = _draw_modes(simulator, space.to_mapping(requested[0]), modes_path)
        return replace(simulation, eigenfrequencies=eigenfrequencies)
    return simulation


def _draw_modes(simulator: Simulator, design: Design, path: Path) -> list[Array]:
    assert isinstance(simulator.solver, ModeSolver)
    description = simulator.describe(design)
    eigenfrequencies = simulator.solver.eigenfrequencies(description)
    with write_figure(path, 11, 2.7 * len(eigenfrequencies)) as figure:
        simulator.solver.draw_modes(description, figure)
    return list(eigenfrequencies)
