"""What `design` takes as its source, and which structure and solver it then uses."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from acoubench import (
    FunctionStructure,
    InputError,
    Parameter,
    Problem,
    Response,
    Samples,
    Training,
    build_dataset,
    design,
    load_model,
    run,
    simulate,
)
from acoubench.datasets.registered import RegisteredDataset
from acoubench.harness import loading
from acoubench.plugins.structures.ring_maze import RingMaze
from acoubench.records.fitted_model import FittedModel, load_model_from_bytes
from acoubench.records.model_file import ModelMetadata
from acoubench.simulation.simulator import Simulator
from acoubench.workflows.design.source_loading import find_shipped_surrogate

pytestmark = pytest.mark.usefixtures("short_global_search")

MAZE = {"d": 1.137, "R3": 5.512, "tw": 0.934, "lE": 2.4}

FILE_BASED_MODEL = """
from sklearn.neighbors import KNeighborsRegressor
from acoubench import SklearnModel

class TwoNeighbors(SklearnModel):
    def regressor(self):
        return KNeighborsRegressor(2, weights="distance")
"""

CHAMBER = """
from pathlib import Path
import numpy as np
from acoubench import FunctionStructure, Parameter

Path(__file__).with_name("imported").touch()

def compute_tl(design, frequencies):
    sine, ratio = np.sin(2 * np.pi * frequencies * design["length"] / 343e3), design["ratio"]
    return 10 * np.log10(1 + (ratio - 1 / ratio) ** 2 * sine**2 / 4)

space = [Parameter("ratio", 2, 8, ""), Parameter("length", 100, 400)]
chamber = FunctionStructure(compute_tl, space, range(100, 1001, 20))
"""

COATING = """
from dataclasses import dataclass
import numpy as np
from acoubench import Axis, DesignSpace, Parameter, Response, Solver, Structure

@dataclass(frozen=True)
class Coating(Structure):
    rough: bool = False
    aged: bool = False
    axis = Axis("wavelength", "nm")
    space = DesignSpace((Parameter("depth", 50, 200, "nm"),))
    frequencies = np.arange(400.0, 801.0, 10.0)

    @property
    def as_built(self):
        return {name: "true" for name in ("rough", "aged") if not getattr(self, name)}

    def film(self, design):
        return design["depth"], 1 - 0.1 * self.rough - 0.2 * self.aged

class Film(Solver):
    solves = "film"
    response = Response("reflectance", low=0, high=1)

    def solve(self, description, frequencies):
        depth, peak = description
        return peak * np.sin(2 * np.pi * depth / frequencies) ** 2
"""


@pytest.mark.parametrize("name", ["ring-maze", "ring-maze-lossy", "plate-stack"])
def test_shipped_surrogate_is_small_and_agrees_with_its_solver(name):
    structure = RegisteredDataset.find(name).recipe.structure
    path = find_shipped_surrogate(simulator := Simulator(structure))
    assert path.name.startswith(f"{name}.")
    assert path.stat().st_size < 2e6
    fitted, simulation = load_model(path), simulate(structure)
    assert fitted.problem.space == simulator.structure.space
    assert np.abs(fitted.predict(simulation.dataset.designs) - simulation.tl).mean() < 1


def test_shipped_surrogate_requires_equal_structure_options():
    assert find_shipped_surrogate(Simulator("plate-stack[layers=4]"))
    assert not find_shipped_surrogate(Simulator("plate-stack[frame=2]"))


def test_model_of_the_ideal_structure_is_checked_as_built(coarse_maze, tmp_path):
    dataset = coarse_maze(40)
    run("ring-maze-forward", dataset=dataset, models=["mean"], seeds=1, out=tmp_path, jobs=1)
    path = next(tmp_path.rglob("model.safetensors"))
    for source, losses in (path, "true"), (f"{path}[losses=false]", "false"):
        result = design(source, bands=["690-760:15"])
        assert (result.name, result.solver) == (f"ring-maze[losses={losses}]", "tmm")
        tl = simulate(result.name, result.parameters, solver="tmm", frequencies="690:760:0.5").tl
        assert result.verdict.margins[0].margin == pytest.approx(tl.min() - 15, abs=0.01)
        assert result.verdict.met


def test_prediction_of_the_ideal_structure_alone_is_not_confirmed():
    fitted = load_model(find_shipped_surrogate(Simulator("ring-maze")))
    fitted = replace(fitted, metadata=fitted.metadata.model_copy(update={"solver": "missing"}))
    parameters = fitted.problem.space.to_mapping(fitted.training_designs[0])
    peak = fitted.problem.frequencies[fitted.predict(parameters).argmax()]
    result = design(fitted, bands=[(peak, peak, 10)], fix=parameters)
    assert result.verdict.error < -5 * result.held_out_mae
    assert (result.solver, result.met) == (None, False)
    assert "without losses=true" in result.notes[-1]


def test_minimized_measure_leaves_a_margin_for_the_model_error():
    fitted = load_model(find_shipped_surrogate(Simulator("ring-maze[losses=true]")))
    metadata = fitted.metadata.model_copy(update={"solver": "missing", "held_out_mae": 0.2})
    result = design(replace(fitted, metadata=metadata), bands=["690-760:20"], minimize="area")
    assert (result.solver, result.met) == (None, True)
    assert 1 <= result.verdict.margins[0].margin < 1.3


def test_structure_class_is_designed_as_built_and_an_instance_as_it_is():
    options = {"solver": "tmm", "bands": ["400-450:15"], "fix": MAZE, "solves": 4}
    lossy, ideal = (design(f"ring-maze[losses={x}]", **options) for x in ("true", "false"))
    assert lossy.verdict != ideal.verdict
    for structure in (RingMaze, RingMaze(losses=True)):
        assert design(structure, **options).verdict == lossy.verdict
    result = design(RingMaze(losses=False), **options)
    assert (result.verdict, result.added_options) == (ideal.verdict, {})
    assert result.as_built.verdict.error == pytest.approx(lossy.verdict.error)


def test_ideal_instance_that_takes_no_options_is_designed_as_it_is(tmp_path):
    (path := tmp_path / "film.py").write_text(f"{COATING}\nsmooth = Coating(aged=True)")
    result = design(f"{path}:smooth", solver=f"{path}:Film", bands=["600:0.5"])
    assert result.verdict.margins[0].margin == pytest.approx(0.8 - 0.5, abs=1e-4)
    assert result.as_built is None
    assert "was not checked with rough=true" in result.notes[-1]


def test_model_keeps_the_declarations_of_a_simulator_that_it_cannot_load(tmp_path):
    (path := tmp_path / "film.py").write_text(COATING.replace("high=1", "high=1, label='R'"))
    dataset = build_dataset(f"{path}:Coating", tmp_path / "f.nc", solver=f"{path}:Film", size=40)
    path.unlink()
    samples = Samples(dataset.designs, 1.5 * dataset.spectra - 0.25)  # a model that overshoots
    training = Training(Problem(dataset.space, dataset.frequencies), samples, samples)
    (model := loading.create_entry("model", "nearest-neighbours")).fit(training)
    metadata = ModelMetadata.from_dataset(dataset, held_out_mae=0.001)
    fitted = FittedModel(model, "nearest-neighbours", training.problem, samples.designs, metadata)
    fitted = load_model_from_bytes(fitted.to_bytes(training), "content")

    assert fitted.response == Response("reflectance", label="R", low=0, high=1)
    spectra = fitted.predict(dataset.designs)
    assert (spectra.min(), spectra.max()) == (0, 1)
    result = design(fitted, bands=["600:0.8"])  # as built, the reflectance is at most 0.7
    assert (result.solver, result.met) == (None, False)
    assert "without rough=true,aged=true" in result.notes[-1]


@pytest.mark.parametrize(("options", "peak"), [("", 0.7), ("[aged=false]", 0.9)])
def test_file_based_structure_and_solver_use_their_response_and_axis(command, options, peak):
    Path("film.py").write_text(COATING)
    result = command(
        f"design film.py:Coating{options} --solver film.py:Film --band 600nm:0.6 --out part"
    )
    assert result.status == 0
    assert f"the target is met: worst margin +{peak - 0.6:.3g} at 600 nm." in result.out
    assert "dB" not in result.out
    assert "Hz" not in result.out
    summary = json.loads(Path("part/design.json").read_text())
    assert summary["parameters"]["depth"] == pytest.approx(150, abs=0.5)
    assert summary["tolerance"] is None  # ±0.05 mm exceeds the depth
    assert summary["bands"][0].keys() == {"low_nm", "high_nm", "level", "margin", "at_nm"}
    assert list(pd.read_csv("part/spectrum.csv"))[:3] == ["wavelength_nm", "reflectance", "target"]
    line = "design film.py:Coating --solver film.py:Film --target part/spectrum.csv --within 0.2"
    assert command(line).status == 0


def test_note_names_the_stored_structure_and_solver_at_once(save_chamber_model, tmp_path):
    (path := tmp_path / "film.py").write_text(COATING)
    model_path = save_chamber_model(structure=f"{path}:Coating", solver=f"{path}:Film")
    (note,) = design(model_path, bands=["300-400:5"]).notes
    assert f"{path}:Coating;{path}:Film" in note
    with pytest.raises(InputError, match="ACOUBENCH_TRUST"):
        design(model_path, bands=["300-400:5"], solves=10)


def test_function_simulator_is_designed_from_python():
    def compute_tl(design, frequencies):
        return 30 / (1 + np.square((frequencies - design["center"]) / 100))

    structure = FunctionStructure(
        compute_tl, [Parameter("center", 200, 900, "Hz")], range(100, 999)
    )
    result = design(structure, bands=["400-600:14"])
    assert result.parameters["center"] == pytest.approx(500, abs=0.2)
    assert result.verdict.margins[0].margin == pytest.approx(1, abs=0.05)


def test_stored_file_based_simulator_runs_only_when_named(save_chamber_model, tmp_path):
    (tmp_path / "chamber.py").write_text(CHAMBER)
    name = f"{tmp_path / 'chamber.py'}:chamber"
    path = save_chamber_model(structure=name, solver=name)
    assert design(path, bands=["300-400:5"]).solver is None
    assert not (tmp_path / "imported").exists()
    assert design(path, bands=["300-400:5"], solver=name).solver == name


def test_function_simulator_checks_a_model_of_imported_data(
    save_chamber_model, make_chamber_curve, tmp_path
):
    (tmp_path / "chamber.py").write_text(CHAMBER)
    solver, curve = f"{tmp_path / 'chamber.py'}:chamber", make_chamber_curve(233, 5)
    result = design(save_chamber_model(), curve, solver=solver)
    assert (result.model, result.verdict.met) == ("nearest-neighbours", True)
    np.testing.assert_allclose(result.spectrum, make_chamber_curve(**result.parameters)[1])


def test_file_based_model_runs_only_when_named(save_chamber_model, make_chamber_curve, tmp_path):
    (tmp_path / "neighbors.py").write_text(FILE_BASED_MODEL)
    path = save_chamber_model(
        entry := loading.register_entry("model", f"{tmp_path}/neighbors.py:TwoNeighbors")
    )
    with pytest.raises(InputError, match="name it again"):
        design(path, make_chamber_curve(150, 3))
    assert design(path, make_chamber_curve(150, 3), model=entry).verdict.error < 1e-3
