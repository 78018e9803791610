from pathlib import Path

import numpy as np
import pytest

from acoubench import DesignSpace, InputError, Parameter, Problem, Samples, Training, design
from acoubench.harness import loading
from acoubench.records.fitted_model import FittedModel
from acoubench.records.model_file import ModelMetadata

GRID = np.arange(100.0, 1001.0, 100.0)


def compute_chamber_tl(ratio, length):
    sine = np.sin(2 * np.pi * GRID / 343 * length / 1000)
    return 10 * np.log10(1 + (ratio - 1 / ratio) ** 2 * sine**2 / 4)


TARGET = GRID, compute_chamber_tl(5.5, 233)


def save_model(structure=None, unit=""):
    """Fit and save a model whose parameters are in another order than the TOML file's."""
    space = DesignSpace((Parameter("ratio", 2, 8, ""), Parameter("length", 100, 400, unit)))
    designs = space.from_unit(np.random.default_rng(0).random((300, 2)))
    samples = Samples(designs, compute_chamber_tl(*designs.T[..., None]))
    training = Training(Problem(space, GRID), samples, samples)
    model = loading.create_entry("model", entry := "nearest-neighbours[neighbours=4]")
    model.fit(training)
    metadata = {"dataset": "mine", "response": "tl", "unit": "dB", "held_out_mae": 0.3}
    metadata |= {"structure": structure, "solver": structure}
    fitted = FittedModel(model, entry, training.problem, designs, ModelMetadata(**metadata))
    Path("model.safetensors").write_bytes(fitted.to_bytes(training))
    return "model.safetensors"


def test_named_solver_verifies_design_within_solve_budget(chamber):
    result = design(save_model(), TARGET, solver="chamber.toml", solves=4)
    assert result.solves == len(chamber.get_calls("solve")) <= 4
    np.testing.assert_allclose(result.spectrum, compute_chamber_tl(**result.parameters), atol=1e-6)
    assert result.parameters["length"] % 0.5 == 0
    assert result.verdict.error < 0.3


def test_solver_stored_in_fitted_model_does_not_start_comsol(chamber):
    result = design(save_model(loading.resolve_option_paths("structure", "chamber.toml")), TARGET)
    assert result.solver is None
    assert "add: --solver" in result.notes[0]
    assert not chamber.get_calls("load")


def test_design_rejects_solver_with_other_units(chamber):
    with pytest.raises(InputError, match="same names and units"):
        design(save_model(unit="m"), TARGET, solver="chamber.toml")


def test_design_accepts_toml_file_without_fitted_model(chamber):
    result = design("chamber.toml", bands=["300-400:6"], solves=3, out="part")
    assert result.solves == len(chamber.get_calls("solve")) <= 3
    np.testing.assert_allclose(result.spectrum, compute_chamber_tl(**result.parameters), atol=1e-6)
    assert result.verdict.met
    assert Path("part/candidates.txt").read_text().splitlines()[0].endswith('" [mm]')
