import shutil
from pathlib import Path

import numpy as np
import pytest

from acoubench import InputError, UnavailableError, build_dataset, list_entries, run, simulate
from acoubench.datasets.sampling import sample_designs
from acoubench.datasets.verification import verify_dataset
from acoubench.plugins.solvers.comsol import installation
from acoubench.simulation import batch
from acoubench.simulation.selection import find_solvers
from acoubench.simulation.simulator import Simulator


def compute_chamber_tl(designs, frequencies):
    length_mm, ratio = np.array(designs, ndmin=2).T[..., None]
    sine = np.sin(2 * np.pi * frequencies / 343 * length_mm / 1000)
    return 10 * np.log10(1 + (ratio - 1 / ratio) ** 2 * sine**2 / 4)


def make_designs(count):
    return np.column_stack([np.linspace(100, 400, count), np.full(count, 4.0)])


def simulate_designs(count, **options):
    return simulate("chamber.toml", designs=make_designs(count), **options)


def test_dataset_built_from_toml_file_works_from_any_directory(chamber, tmp_path, monkeypatch):
    model = Path("chamber.mph").read_bytes()
    dataset = build_dataset("chamber.toml", "chamber.nc", size=55)
    expected = compute_chamber_tl(dataset.designs, np.arange(100, 1001, 100))
    np.testing.assert_allclose(dataset.spectra, expected, atol=1e-5)
    assert [p.unit for p in dataset.space.parameters] == ["mm", ""]
    assert (dataset.designs[:, 0] % 0.5 == 0).all()
    assert Path("chamber.mph").read_bytes() == model
    processes = [call["process"] for call in chamber.get_calls("solve")]
    assert processes == [processes[0]] * 50 + [processes[-1]] * 5
    assert processes[0] != processes[-1]

    monkeypatch.chdir(tmp_path)
    simulator = Simulator(dataset.structure, dataset.solver)
    solved = batch.compute_spectra(simulator, make_designs(1), np.array([250.0]))
    np.testing.assert_allclose(solved.spectra, compute_chamber_tl(make_designs(1), np.array([250])))
    assert Simulator(dataset.recipe["structure"], "comsol").solver_name == dataset.solver

    with pytest.raises(InputError, match="If you trust the files that it names, add: --solver"):
        build_dataset(dataset.path, "again.nc")
    assert len(chamber.get_calls("solve")) == 56


def test_verify_runs_comsol_only_if_solver_is_named(chamber):
    build_dataset("chamber.toml", "third_party.nc", size=3)
    assert "add: --solver" in verify_dataset("third_party.nc")[-1]
    assert len(chamber.get_calls("load")) == 3
    assert "agree within" in verify_dataset("third_party.nc", solver="comsol")[-1]
    chamber.config.unlink()
    assert "No design was solved again. Cannot read" in verify_dataset("third_party.nc")[-1]


def test_run_uses_comsol_only_with_external_solver(chamber):
    build_dataset("chamber.toml", "third_party.nc", size=20)
    Path("suite.toml").write_text(
        'task = "inverse"\ndataset = "third_party.nc"\nmodels = ["nearest-design"]\n'
        'judge = "mean"\ntracks = ["one"]\nprotocol = "quick"'
    )
    (row,) = run("suite.toml", jobs=1).rows
    assert "unverified" in row.subject["track"]
    assert len(chamber.get_calls("solve")) == 20
    (row,) = run("suite.toml", jobs=1, external_solver=True).rows
    assert (row.subject["track"], row.result["scores"]["feasible_share"]) == ("one proposal", 100)
    assert len(chamber.get_calls("solve")) > 20


def test_comsol_solves_built_in_structure_only_if_named(chamber):
    parameters = dict.fromkeys(["d", "R3", "tw", "lE"], "1 [mm]") | {"ratio": "3"}
    chamber.write_model(parameters=parameters, chamber=["R3", "ratio"])
    Path("maze.toml").write_text("[comsol]\nmodel = 'chamber.mph'\ntl = 'freq'\ncores = 3")
    result = simulate("ring-maze", {"R3": 5.5}, solver="comsol[config=maze.toml]")
    np.testing.assert_array_equal(result.tl[0], np.arange(100, 1701, 5))
    assert chamber.get_calls("solve")[0]["parameters"]["R3"] == "5.5 [mm]"
    assert chamber.get_calls("load")[0]["cores"] == 3
    simulator = Simulator("ring-maze", "maze.toml")
    assert simulator.solver_name == result.dataset.solver
    assert "comsol" not in [entry.name for entry in find_solvers(simulator.structure)]


def test_failure_affects_one_design_and_rerun_retries_only_failed_designs(chamber):
    # The fifth solve crashes a reused worker, so its design is retried in a new one.
    errors = {"solve 1": "crash", "solve 2": "disconnect", "solve 4": "geometry"}
    chamber.write_model(errors=errors | {"solve 5": "crash"})
    errors = simulate_designs(6).errors
    assert list(errors) == [1, 2, 4]
    assert "died" in errors[1]
    assert "died" in errors[2]
    assert "Failed to generate mesh for domain. - Domain: 2." in errors[4]
    repeated = simulate_designs(6, timeout=900)
    assert list(repeated.errors) == [4]
    assert len(chamber.get_calls("solve")) == 7 + 2
    np.testing.assert_allclose(
        repeated.tl, compute_chamber_tl(repeated.dataset.designs, repeated.frequencies)
    )


def test_hung_solve_times_out_by_default(chamber):
    assert Simulator("chamber.toml").solver.timeout == 3600
    chamber.write_config(timeout=3)
    chamber.write_model(errors={"solve": "hang"})
    solved = batch.compute_spectra(Simulator("chamber.toml"), make_designs(1), np.array([100.0]))
    assert "Ran past the timeout of 3 s" in solved.errors[0]


@pytest.mark.parametrize("call", ["load 3", "solve 3", "evaluate 5"])
def test_licence_error_stops_run_and_keeps_finished_designs(chamber, call):
    chamber.write_model(errors={call: "licence"})
    with pytest.raises(UnavailableError, match=r"no licence: .*License error: -4.*are kept"):
        simulate_designs(30)
    before = len(chamber.get_calls("solve"))
    assert before <= 4
    assert not simulate_designs(30).errors
    assert len(chamber.get_calls("solve")) == before + 28


def test_classkit_setting_is_suggested_and_applied(chamber, monkeypatch):
    monkeypatch.setenv("FAKE_MPH_LICENCE", "classkit")
    with pytest.raises(UnavailableError, match="classkit = true"):
        simulate_designs(1)
    chamber.write_config(classkit=True)
    assert not simulate_designs(1).errors


def test_classkit_from_mph_ini_applies_unless_config_overrides_it(chamber, monkeypatch):
    monkeypatch.setenv("FAKE_MPH_LICENCE", "classkit")
    Path("MPh.ini").write_text("[config]\nclasskit = True")
    assert not simulate_designs(1).errors
    chamber.write_config(classkit=False)
    with pytest.raises(UnavailableError, match="no licence"):
        simulate_designs(1)


@pytest.mark.parametrize(
    ("settings", "unit", "convert_amplitude"),
    [
        ({"response": "absorption", "expression": "1-abs(acpr.S21)^2"}, "1", lambda t: 1 - t**2),
        ({"response": "transmission", "expression": "acpr.S21"}, "1", lambda t: t * np.exp(-1j)),
        (
            {"response": "pressure", "unit": "kPa", "expression": "aveop1(abs(acpr.p_t))"},
            "kPa",
            lambda t: 2 * t,
        ),
    ],
)
def test_config_names_the_response(chamber, settings, unit, convert_amplitude):
    chamber.write_config(tl=None, **settings)
    simulator, frequencies = Simulator("chamber.toml"), np.array([250.0, 500.0])
    assert (simulator.response.name, simulator.response.unit) == (settings["response"], unit)
    amplitude = 10 ** (-compute_chamber_tl(make_designs(1), frequencies) / 20)
    result = batch.compute_spectra(simulator, make_designs(1), frequencies)
    np.testing.assert_allclose(result.spectra, convert_amplitude(amplitude))


@pytest.mark.parametrize("suffix", [".mph", ".toml"])
def test_editing_config_or_model_discards_unfinished_work(chamber, suffix):
    chamber.write_model(errors={"solve 1": "crash"})
    simulate_designs(2)
    with chamber.config.with_suffix(suffix).open("a") as file:
        file.write("\n")
    simulate_designs(2)
    assert len(chamber.get_calls("solve")) == 4


def test_saving_model_during_run_stops_run(chamber):
    chamber.write_model(errors={"solve 2": "edit"})
    with pytest.raises(InputError, match=r"chamber\.mph was changed during the run"):
        simulate_designs(5)


STALE_SOLUTION = {
    "datasets_before": ["Old//Solution 1"],
    "saved_frequencies": list(range(100, 1001, 100)),
}


@pytest.mark.parametrize(
    ("settings", "model", "message"),
    [
        ({}, {"parameters": {"Length": "1"}}, "Unknown parameter 'length'. Did you mean Length"),
        ({"study": "std1"}, {}, "Unknown study label 'std1'.*Study 1"),
        ({}, {"studies": ["A", "B"]}, "2 studies.*Set `study`"),
        ({"tl": "acpr.Lp"}, {}, r"shape \(10, 7\), not one for each frequency"),
        ({"tl": "TL"}, {}, "cannot evaluate TL: Undefined variable"),
        ({"tl": "log10(-1)"}, {}, "is complex"),
        ({}, {"steps": ["Eigenfrequency"]}, "2 frequencies from 100 to 200 Hz, not the 10"),
        ({}, {"steps": ["Parametric", "Frequency"]}, "would override each design"),
        ({}, {"steps": ["MaterialSweep", "Frequency"]}, "'MaterialSweep' would override"),
        ({}, {"steps": ["Frequency", "FunctionSweep"]}, "'FunctionSweep' would override"),
        ({}, {"steps": ["Optimization", "Frequency"]}, "'Optimization' would override"),
        ({}, {"useparam": True}, "auxiliary sweep .* would override"),
        ({"tl": None, "response": "absorption", "expression": "acpr.S21"}, {}, r"Wrap it in abs"),
        ({}, STALE_SOLUTION, "Check `tl` and `dataset`.*has not been computed"),
        ({}, {"errors": {"load": "geometry"}}, "cannot load"),
    ],
)
def test_config_error_stops_run_at_first_design(chamber, settings, model, message):
    chamber.write_config(**settings)
    chamber.write_model(**model)
    with pytest.raises(UnavailableError, match=message):
        simulate_designs(1000)
    assert len(chamber.get_calls("load")) <= 2  # the second may have begun


def test_study_and_dataset_are_selected_by_label(chamber):
    chamber.write_config(study="Study 1", dataset="Study 1/Solution 1")
    chamber.write_model(studies=["Old", "Study 1"], **STALE_SOLUTION)
    result = simulate_designs(1)
    np.testing.assert_allclose(result.tl, compute_chamber_tl(make_designs(1), result.frequencies))


def test_run_aborts_if_initial_designs_all_fail(chamber):
    chamber.write_model(errors={"solve": "geometry"})
    with pytest.raises(InputError, match=r"first 10 designs all failed: .*generate mesh"):
        simulate_designs(1000)
    assert len(chamber.get_calls("solve")) <= batch.MAX_INITIAL_FAILURES + 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (', unit = "mm"', "", "parameters.length.unit: Field required"),
        ("low = 2,", "low = 9,", "parameters.ratio: .*swap them"),
        ("step = 0.5", "step = 500", "No multiple of its step"),
        ("tl =", "TL =", "comsol.TL: Extra"),
        ("tl =", "#", "either `tl`, or both `response` and `expression`"),
        ("tl =", "expression =", "either `tl`, or both"),
        ("tl =", "response = 'absorption'\ntl =", "either `tl`, or both"),
        ("tl =", "response = 'absorbtion'\nexpression =", "none of tl, absorption.*needs a `unit`"),
        ("tl =", "response = 'absorption'\nunit = '%'\nexpression =", "`unit` is '%'"),
        ("tl =", "response = 'TL'\nunit = 'dB'\nexpression =", "write `response` as 'tl'"),
        ("frequencies =", "#", "has no frequencies"),
        ("chamber.mph", "other.mph", "There is no file .*other.mph"),
        ("[comsol]", "", "no table named after a structure"),
    ],
)
def test_invalid_toml_file_is_rejected_before_comsol_starts(chamber, old, new, message):
    chamber.config.write_text(chamber.config.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        simulate_designs(1)
    assert not chamber.get_calls("load")


def test_default_design_is_multiple_of_step(chamber):
    chamber.config.write_text(chamber.config.read_text().replace("step = 0.5", "step = 40"))
    assert Simulator("chamber.toml").structure.space.default == {"length": 240, "ratio": 5}


def test_missing_comsol_is_reported_and_sampling_still_works(chamber, monkeypatch):
    def get_reasons():
        return [item.unavailable for item in list_entries() if item.entry.name == "comsol"]

    assert get_reasons() == [None, None]
    monkeypatch.setattr(shutil, "which", lambda name: None)
    monkeypatch.setattr(installation, "_is_in_default_location", lambda: False)
    assert "COMSOL was not found" in get_reasons()[1]
    monkeypatch.setattr(installation, "find_spec", lambda name: None)
    with pytest.raises(UnavailableError, match=r"pip install .\.\[comsol\]"):
        simulate_designs(1)
    Path("chamber.mph").unlink()
    assert sample_designs("chamber.toml", "sweep.txt", size=4).shape == (4, 2)
    assert Path("sweep.txt").read_text().startswith('length "')
