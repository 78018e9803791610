import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import acoubench
from acoubench.simulation.simulator import Simulator

LOSSY_MAZE = "simulate 'ring-maze[losses=true]' --solver tmm"
FILM_SOURCE = """
from acoubench import Axis, DesignSpace, FunctionStructure, Parameter, Response

film = FunctionStructure(
    lambda design, wavelengths: design["h"] / wavelengths,
    DesignSpace((Parameter("h", 10, 100, "nm"),)),
    [400, 500],
    response=Response("reflectance", low=0, high=1),
    axis=Axis("wavelength", "nm"),
)
"""


def test_single_design_is_written_to_standard_output(command, reference_data):
    result = command("simulate ring-maze --set d=1.3")
    header, *rows = result.out.splitlines()
    expected = pd.read_csv(reference_data / "ring-maze-tl.csv").design_5
    assert (result.status, header) == (0, "frequency_hz,tl_db")
    assert np.abs(np.loadtxt(rows, delimiter=",")[:, 1] - expected).mean() < 0.1


def test_invalid_rows_are_reported_and_the_others_are_solved(command):
    Path("designs.csv").write_text("d,R3,tw,lE\n1,5,1,2\n9,4,1,2\n1.2,5,1,\n1.5,5,1,2\n")
    result = command("simulate ring-maze --solver tmm --designs designs.csv --out all.csv")
    assert result.status == 1
    assert "Row 2 was not solved" in result.err
    assert "Row 3 was not solved: lE must be a finite number" in result.err
    table = pd.read_csv("all.csv")
    assert list(table) == ["frequency_hz", "design_1", "design_4"]
    single = acoubench.simulate("ring-maze", {"d": 1.5}, solver="tmm")
    np.testing.assert_allclose(table.design_4, single.tl[0], rtol=1e-6)


@pytest.mark.parametrize(
    ("structure", "name", "value"), [("ring-maze", "R3", 1e300), ("plate-stack", "h_1", 1e-200)]
)
def test_overflow_fails_only_its_row(structure, name, value):
    space = Simulator(structure).structure.space
    rows = [list(design.values()) for design in (space.default | {name: value}, space.default)]
    result = acoubench.simulate(structure, designs=rows, solver="tmm", frequencies="100,200")
    assert (list(result.errors), result.tl.shape) == ([1], (1, 2))


def test_set_supplies_a_missing_column_and_must_not_contradict_one(command):
    Path("designs.csv").write_text("d,R3,tw\n1,5,1\n1.2,5,1\n")
    command_line = "simulate ring-maze --solver tmm --designs designs.csv --set lE=2"
    assert command(f"{command_line} --set tw=1").status == 0
    result = command(f"{command_line} --set d=1.5")
    assert (result.status, result.out) == (2, "")
    assert "d is set to 1.5" in result.err


def test_output_path_is_validated_before_solving(command, monkeypatch):
    monkeypatch.delattr(Simulator, "solve")
    Path("notes").touch()
    assert "notes is a file" in command("simulate ring-maze --out notes/new/tl.csv").err
    monkeypatch.setattr("os.access", lambda path, mode: False)
    assert "may not write" in command("simulate ring-maze --plot new/tl.png").err


def test_output_is_written_when_the_cache_is_unwritable(command, monkeypatch):
    Path("cache").touch()
    monkeypatch.setenv("ACOUBENCH_HOME", "cache")
    assert command("simulate ring-maze --solver tmm --out tl.csv").status == 0
    assert len(pd.read_csv("tl.csv")) == 321


def test_netcdf_plot_and_mode_shapes_are_written(command):
    command_line = (
        "simulate 'plate-stack[layers=1,frame=0]' --out one.nc --plot one.png --modes modes.pdf"
    )
    assert "72.2" in command(command_line).out
    assert acoubench.load_dataset("one.nc").spectra.shape == (1, 1000)
    assert Path("one.png").read_bytes().startswith(b"\x89PNG")
    assert Path("modes.pdf").read_bytes().startswith(b"%PDF")


def test_out_replaces_only_an_earlier_output(command):
    command_line = "simulate ring-maze --solver tmm --out tl.csv"
    assert command(command_line).status == command(f"{command_line} --set d=1").status == 0
    Path("tl.csv").write_text("my notes")
    assert command(command_line).status == 2
    assert Path("tl.csv").read_text() == "my notes"


def test_dataframe_columns_are_aligned_by_name():
    designs = pd.DataFrame({"d": [1.2, 1.5], "R3": 5.0, "tw": [0.9, 1.0], "lE": 2.0})
    expected = acoubench.simulate("ring-maze", designs=designs.to_numpy(), solver="tmm")
    result = acoubench.simulate("ring-maze", designs=designs.iloc[:, ::-1], solver="tmm")
    np.testing.assert_array_equal(result.tl, expected.tl)
    with pytest.raises(acoubench.InputError, match="3 orders of magnitude too small"):
        acoubench.simulate("ring-maze", designs=designs / 1000, solver="tmm")


def test_table_of_designs_is_not_overwritten(command):
    assert command("simulate ring-maze --solver tmm --out spectra.nc").status == 0
    result = command("simulate ring-maze --solver tmm --designs spectra.nc --out spectra.nc")
    assert result.status == 2
    assert "would overwrite the input" in result.err


def test_solver_files_are_not_overwritten(command, monkeypatch):
    command_line = "simulate ring-maze --solver tmm --out profile.csv"
    assert command(command_line).status == 0
    monkeypatch.setattr(acoubench.Solver, "files", (Path("profile.csv"),))
    assert "would overwrite the input" in command(command_line).err


def test_responses_in_csv_satisfy_the_energy_balance(command):
    tables = [
        pd.read_csv(io.StringIO(command(f"{LOSSY_MAZE} --response {name}").out), index_col=0)
        for name in ("tl", "absorption", "reflection", "transmission")
    ]
    table = pd.concat(tables, axis=1)
    complex_columns = [
        "reflection_real",
        "reflection_imag",
        "transmission_real",
        "transmission_imag",
    ]
    assert (table.index.name, *table) == ("frequency_hz", "tl_db", "absorption", *complex_columns)
    np.testing.assert_allclose(
        table.absorption + (table[complex_columns] ** 2).sum(axis=1), 1, 1e-5
    )
    transmitted_power = table.transmission_real**2 + table.transmission_imag**2
    np.testing.assert_allclose(-10 * np.log10(transmitted_power), table.tl_db, rtol=1e-5)


def test_complex_response_keeps_both_parts_in_every_output(tmp_path):
    options = {"designs": {"d": [1.2, 9, 1.5], "R3": 5, "tw": 1, "lE": 2}, "solver": "tmm"}
    options |= {"response": "reflection", "plot": tmp_path / "plot.svg"}
    acoubench.simulate("ring-maze", **options, out=tmp_path / "spectra.csv")
    result = acoubench.simulate("ring-maze", **options, out=tmp_path / "spectra.nc")
    assert np.abs(result.spectra.imag).max() > 0.5
    table = pd.read_csv(tmp_path / "spectra.csv")
    np.testing.assert_allclose(
        table.design_3_real + 1j * table.design_3_imag, result.spectra[1], 1e-6
    )
    with xr.open_dataset(tmp_path / "spectra.nc") as data:
        xr.testing.assert_equal(
            data.reflection_real + 1j * data.reflection_imag, result.to_xarray().reflection
        )
        assert data.design.values.tolist() == [1, 3]
    assert "Phase of reflection (degrees)" in (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert not hasattr(result, "tl")


def test_xarray_and_repr_describe_the_simulation():
    result = acoubench.simulate("ring-maze", {"d": 1.1}, solver="tmm", frequencies="100:300:100")
    data = result.to_xarray()
    assert data.x.sel(design=1, parameter="d") == 1.1
    assert (data.tl.sel(design=1, frequency=200), data.tl.units) == (result.tl[0, 1], "dB")
    assert repr(result) == (
        "<Simulation of ring-maze by tmm: tl_db of 1 design at 3 points from 100 to 300 Hz>"
    )


def test_file_based_structure_names_its_columns_and_labels(command):
    Path("film.py").write_text(FILM_SOURCE)
    for out in ("film.csv", "film.nc"):
        assert command(f"simulate film.py:film --set h=50 --out {out} --plot film.svg").status == 0
    assert Path("film.csv").read_text() == "wavelength_nm,reflectance\n400,0.125\n500,0.1\n"
    dataset = acoubench.load_dataset("film.nc")
    assert (dataset.response, dataset.axis.unit) == ("reflectance", "nm")
    plot = Path("film.svg").read_text(encoding="utf-8")
    assert "Wavelength (nm)" in plot
    assert "Reflectance" in plot


def test_structure_may_be_an_object():
    space = acoubench.DesignSpace((acoubench.Parameter("gain", 1, 5, "1"),))
    structure = acoubench.FunctionStructure(lambda design, f: design["gain"] * f, space, [1, 2])
    assert acoubench.simulate(structure, designs={"gain": [2, 3]}).tl.tolist() == [[2, 4], [3, 6]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("ring-maze --set D=1", "Did you mean d"),
        ("ring-maze --set d=wide", "plain number"),
        ("ring-maze --set d", "NAME=VALUE"),
        ("ring-maze --set d=1,R3=5", "Repeat the option"),
        ("plate-stack --plot a.png --modes ./a.png", "two files"),
        ("ring-maze --set d=nan", "finite"),
        ("ring-maze --set d=-1", "d"),
        ("ring-maze --solver fme", "Did you mean fem"),
        ("ring-maze --response absorbtion", "Did you mean absorption"),
        ("ring-maze --out a.txt", ".csv or .nc"),
        ("ring-maze --modes a.png", "Mode shapes"),
        ("ring-maze --designs missing.csv", "missing.csv"),
        ("plate-stack --set R_2=20", "R_2"),
    ],
)
def test_invalid_arguments_give_one_error_line(command, options, message):
    result = command(f"simulate {options}")
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


def test_netcdf_stores_the_declared_range_of_a_plugin_response(tmp_path):
    structure = acoubench.FunctionStructure(
        lambda design, frequencies: design["x"] / frequencies,
        [acoubench.Parameter("x", 1, 2)],
        [10, 20],
        response=acoubench.Response("reflectance", low=0),
    )
    acoubench.simulate(structure, out=tmp_path / "film.nc")
    assert acoubench.load_dataset(tmp_path / "film.nc").recipe == {
        "solver_version": 1,
        "response_low": 0,
    }
