import io
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import acoubench
from acoubench.datasets.registered import RegisteredDataset
from acoubench.harness import loading
from acoubench.io.tables.files import read_table
from acoubench.simulation.low_fidelity import LowFidelitySolver

MODEL_PATH = RegisteredDataset.find("ring-maze").recipe_path.with_suffix(".surrogate.safetensors")
MODEL = shlex.quote(str(MODEL_PATH))
DESIGNS = pd.DataFrame({"d": [1.2, 1.9, 1.0], "R3": 5.0, "tw": [1.0, 1.0, 1.1], "lE": 2.0})


@pytest.fixture(scope="module")
def fitted_model():
    return acoubench.load_model(MODEL_PATH)


def test_dataframe_columns_are_aligned_by_name(fitted_model):
    expected = fitted_model.predict(DESIGNS.to_numpy())
    prediction = acoubench.predict(fitted_model, designs=DESIGNS[["tw", "R3", "d", "lE"]])
    np.testing.assert_array_equal(prediction.spectra, expected)
    assert prediction.extrapolated.tolist() == [False, True, False]
    assert prediction.outside == {2: "d = 1.9 is outside 0.8 to 1.8"}


def test_tl_is_not_negative(fitted_model):
    designs = fitted_model.problem.space.from_unit(np.random.default_rng(0).random((200, 4)))
    assert acoubench.predict(fitted_model, designs=designs).spectra.min() >= 0


def test_damaged_shipped_model_is_rejected(command):
    content = MODEL_PATH.read_bytes()
    Path("model.safetensors").write_bytes(content[:50_000] + bytes(512) + content[50_512:])
    result = command("predict .")
    assert (result.status, result.out) == (2, "")
    assert "does not match its checksum" in result.err


@pytest.mark.parametrize("suffix", [".csv", ".nc"])
def test_predictions_are_not_imported_as_labels(command, suffix):
    DESIGNS.to_csv("designs.csv", index=False)
    command(f"predict {MODEL} --designs designs.csv --out spectra{suffix}")
    inputs = "designs.csv spectra.csv" if suffix == ".csv" else "spectra.nc"
    result = command(f"dataset import {inputs} --out imported.nc")
    assert result.status == 2
    assert "holds a model's predictions" in result.err


def test_csv_of_a_design_in_range_has_two_numeric_columns(command, fitted_model):
    result = command(f"predict {MODEL}")
    assert (result.status, result.out.splitlines()[0]) == (0, "frequency_hz,tl_db")
    frequencies, tl = np.loadtxt(io.StringIO(result.out), delimiter=",", skiprows=1).T
    np.testing.assert_array_equal(frequencies, fitted_model.problem.frequencies)
    np.testing.assert_array_equal(pd.read_csv(io.StringIO(result.out)).frequency_hz, frequencies)
    np.testing.assert_allclose(tl, acoubench.predict(fitted_model).spectra[0], rtol=1e-6)


def test_extrapolation_is_marked_on_standard_output(command):
    table = pd.read_csv(io.StringIO(command(f"predict {MODEL} --set d=1.9").out))
    assert list(table) == ["frequency_hz", "tl_db", "extrapolated"]
    assert (table.extrapolated == 1).all()


def test_extrapolation_is_marked_in_netcdf_and_in_the_plot(fitted_model, tmp_path):
    out, plot = tmp_path / "spectra.nc", tmp_path / "spectra.svg"
    acoubench.predict(fitted_model, designs=DESIGNS, out=out, plot=plot)
    with xr.open_dataset(out) as data:
        assert data.extrapolated.values.tolist() == [0, 1, 0]
        assert data.predicted_by == "resonance-net"
    assert len(acoubench.load_dataset(out)) == 3
    assert "design_2, outside the training range" in plot.read_text(encoding="utf-8")


def test_predicted_csv_is_distinguished_from_simulated_csv(command):
    Path("redirected.csv").write_text(command(f"predict {MODEL}").out, newline="\r\n")
    command(f"predict {MODEL} --out predicted.csv")
    command("simulate ring-maze --solver tmm --out simulated.csv")
    Path("analyzer.csv").write_text("frequency_hz,tl_db\n+1.000E+02,+3.2E+00\n")
    predicted = sorted(path.stem for path in Path().glob("*.csv") if read_table(path).is_predicted)
    assert predicted == ["predicted", "redirected"]


def test_invalid_rows_are_reported_and_the_others_are_predicted(command):
    Path("designs.csv").write_text("d,R3,tw,lE\n1.2,5,1,2\n1300,5,1,2\n1.2,,1,2\n1.9,5,1,2\n")
    result = command(f"predict {MODEL} --designs designs.csv --out tl.csv")
    assert result.status == 1
    assert "Row 2 was not predicted: d = 1300 is outside 0.8 to 1.8 mm by orders" in result.err
    assert "Row 3 was not predicted: R3 must be a finite number" in result.err
    assert "Row 4 is outside the training range" in result.err
    assert list(pd.read_csv("tl.csv")) == ["frequency_hz", "design_1", "design_4", "extrapolated_4"]


@pytest.mark.parametrize("value", [1300, 0.0013])
def test_single_design_in_the_wrong_unit_is_rejected(command, value):
    result = command(f"predict {MODEL} --set d={value}")
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert f"d = {value} is outside 0.8 to 1.8" in result.err


def test_non_finite_model_output_fails_only_its_row(fitted_model, monkeypatch):
    spectra = fitted_model.predict(DESIGNS)
    spectra[1, 5] = np.inf
    monkeypatch.setattr(type(fitted_model.model), "predict", lambda self, designs: spectra)
    prediction = acoubench.predict(fitted_model, designs=DESIGNS)
    assert prediction.row_numbers.tolist() == [1, 3]
    assert "not finite, and d = 1.9 is outside" in prediction.errors[2]


def test_design_that_the_assistant_rejects_fails_only_its_row(fitted_model):
    assistant = LowFidelitySolver("ring-maze", "tmm", fitted_model.problem.frequencies)
    problem = replace(fitted_model.problem, assistant=assistant)
    model = loading.create_entry("model", "solver-only")
    model.restore(problem, {})
    designs = DESIGNS.assign(d=[1.2, 9, 1.0])
    prediction = acoubench.predict(replace(fitted_model, model=model), designs=designs)
    np.testing.assert_allclose(prediction.spectra, assistant(prediction.designs), atol=1e-12)
    assert list(prediction.errors) == [2]
    assert "R3 (5 mm) must exceed" in prediction.errors[2]


def test_table_in_metres_is_rejected_until_it_states_its_unit(command):
    (DESIGNS / 1000).to_csv("metres.csv", index=False)
    result = command(f"predict {MODEL} --designs metres.csv")
    assert (result.status, result.out) == (2, "")
    assert "d = 0.0012, about 3 orders of magnitude too small for the range 0.8" in result.err
    (DESIGNS / 1000).add_suffix(" (m)").to_csv("metres.csv", index=False)
    assert command(f"predict {MODEL} --designs metres.csv").status == 0


@pytest.mark.parametrize(
    ("arguments", "input_name"),
    [
        (f"{MODEL} --designs spectra.nc --out ./spectra.nc", "spectra.nc"),
        (f"{MODEL} --designs spectra.nc#x --out spectra.nc", "spectra.nc"),
        ("model.nc --out model.nc", "model.nc"),
    ],
)
def test_inputs_are_not_overwritten(command, arguments, input_name):
    command("simulate ring-maze --solver tmm --out spectra.nc")
    shutil.copyfile(MODEL_PATH, "model.nc")
    original = Path(input_name).read_bytes()
    result = command(f"predict {arguments}")
    assert (result.status, Path(input_name).read_bytes()) == (2, original)
    assert "would overwrite the input" in result.err
