"""Designing with a model of imported data, which no solver checks."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from acoubench import InputError, design, import_dataset, load_model, run
from acoubench.workflows.design.prediction import predict_spectra


def compute_silencer_tl(designs, frequencies):
    """Three expansion chambers 50 mm apart. `designs` has the length and area ratio of each."""
    wavenumbers, matrix = 2 * np.pi * frequencies / 343e3, np.eye(2)
    for length, ratio in np.transpose(designs).reshape(3, 2, -1, 1):
        for phase, area in (wavenumbers * length, ratio), (wavenumbers * (50 + 0 * length), 1):
            cosine, sine = np.cos(phase), 1j * np.sin(phase)
            section = np.array([[cosine, sine / area], [sine * area, cosine]])
            matrix = matrix @ np.moveaxis(section, [0, 1], [2, 3])
    return 20 * np.log10(np.abs(matrix.sum(axis=(2, 3))) / 2)


@pytest.mark.parametrize("entry", ["nearest-neighbours", "random-forest[trees=8]"])
@pytest.mark.usefixtures("short_global_search")
def test_model_without_gradients_recovers_the_design(save_chamber_model, make_chamber_curve, entry):
    result = design(save_chamber_model(entry), make_chamber_curve(233, 5))
    assert result.parameters == {"length": pytest.approx(233, abs=6), "ratio": 5}
    assert result.parameters["length"] % 0.5 == 0
    assert (result.solver, result.solves, result.held_out_mae) == (None, 0, 0.25)


@pytest.mark.usefixtures("short_global_search")
def test_fitted_model_object_gives_the_same_design_as_its_file(save_chamber_model):
    path = save_chamber_model()
    from_file, from_object = (
        design(each, bands=["300-400:5"]) for each in (path, load_model(path))
    )
    assert from_file.candidates == from_object.candidates


def test_optimistic_prediction_from_a_small_dataset_is_not_met(tmp_path):
    frequencies = np.arange(100.0, 1501.0, 20.0)
    designs = np.random.default_rng(0).uniform([50, 1.5] * 3, [400, 5] * 3, (80, 6))
    table = pd.DataFrame(designs, columns=["a (mm)", "m", "b (mm)", "n", "c (mm)", "p"])
    table = table.merge(pd.Series(frequencies, name="frequency_hz"), how="cross")
    table.assign(tl_db=compute_silencer_tl(designs, frequencies).ravel()).to_csv(
        tmp_path / "runs.csv", index=False
    )
    import_dataset(tmp_path / "runs.csv", out=tmp_path / "runs.nc")
    out = tmp_path / "fits"
    run("quick", dataset=tmp_path / "runs.nc", models=["gaussian-process"], out=out, jobs=1)
    fitted = load_model(next(out.glob("**/all/**/model.safetensors")))

    result = design(fitted, bands=["500-900:7.5"])
    parameters = [list(result.parameters.values())]
    true_margin = compute_silencer_tl(parameters, result.target.frequencies).min() - 7.5
    predicted_margin = result.verdict.margins[0].margin
    assert true_margin < 0 < result.held_out_mae < predicted_margin
    assert predicted_margin - true_margin < result.target.model_error
    assert not result.verdict.met


@pytest.mark.usefixtures("short_global_search")
def test_margin_within_five_mean_errors_is_not_confirmed(command, save_chamber_model):
    path = save_chamber_model()
    best_level = design(path, bands=["300-400:5"]).verdict.margins[0].margin + 5
    assert command(f"design {path} --band 300-400:{best_level - 1.26}").status == 0
    result = command(f"design {path} --band 300-400:{best_level - 1.24} --out part")
    assert result.status == 1
    assert "NOT confirmed: worst margin +1.24 dB" in result.out
    summary = json.loads(Path("part/design.json").read_text())
    assert (summary["met"], summary["model_error"]) == (False, 1.25)


@pytest.mark.parametrize(
    ("design_count", "target", "expected"),
    [
        (21, {"bands": ["280-320:5"]}, 0.95),
        (21, {"bands": ["310:5"]}, 0.95),
        (21, {"bands": ["500-600:5"]}, 0),
        (21, {"target": {280: 5, 340: 5}}, 0.95 / 4),
        (5, {"bands": ["280-320:5"]}, 5 * 0.25),
    ],
)
@pytest.mark.usefixtures("short_global_search")
def test_model_error_is_a_quantile_of_held_out_errors_at_the_target(
    save_chamber_model, design_count, target, expected
):
    errors = np.zeros((design_count, 46))
    errors[:, 10] = np.linspace(0, 1, design_count)  # at 300 Hz
    result = design(save_chamber_model(held_out_errors=errors), **target)
    assert result.target.model_error == pytest.approx(expected)


@pytest.mark.usefixtures("short_global_search")
def test_unknown_held_out_error_confirms_nothing(save_chamber_model):
    result = design(save_chamber_model(held_out_mae=None), bands=["300:1"])
    assert (result.verdict.met, result.notes) == (False, ("The model has no held-out error.",))


@pytest.mark.parametrize("entry", ["gaussian-process", "mlp[steps=100]"])
@pytest.mark.usefixtures("short_global_search")
def test_predicted_absorption_is_at_most_one_and_never_meets_more(save_chamber_model, entry):
    path = save_chamber_model(entry, scale=0.1, response="absorption", unit="1", held_out_mae=0)
    fitted, longest = load_model(path), np.array([[400.0, 8]])
    assert fitted.predict_unclipped(longest).max() > 1.03
    assert predict_spectra(fitted, longest, np.arange(100.0, 1000)).max() == 1
    for target in ({"bands": ["300:1.03"]}, {"target": {290: 1.03, 310: 1.03}, "within": 0.1}):
        result = design(fitted, **target)
        assert (result.spectrum.max(), result.verdict.met) == (1, False)


@pytest.mark.usefixtures("short_global_search")
def test_predicted_spectrum_is_marked_and_cannot_be_imported(command, save_chamber_model):
    path = save_chamber_model()
    Path("points.csv").write_text("Hz;TL (dB)\n0;0\n300;8,2\n700;1\n1200;8\n")
    result = command(f"design {path} --target points.csv --out part")
    assert "Predicted by nearest-neighbours" in result.out
    assert "covers 100 to 1000 Hz" in result.err
    summary = json.loads(Path("part/design.json").read_text())
    assert (summary["spectrum"], summary["area_mm2"]) == ("predicted", None)
    expected = load_model(path).predict(summary["parameters"])[0]
    table = pd.read_csv("part/spectrum.csv")
    np.testing.assert_allclose(table["predicted_tl_db"], expected, atol=1e-5)
    with pytest.raises(InputError, match="predict"):
        import_dataset("part/spectrum.csv", out="labels.nc")
    reused = design(path, "part/spectrum.csv")
    np.testing.assert_allclose(reused.target.values, expected, atol=1e-5)


@pytest.mark.usefixtures("short_global_search")
def test_curve_beyond_the_model_grid_is_not_confirmed(save_chamber_model, make_chamber_curve):
    path, (frequencies, values) = save_chamber_model(), make_chamber_curve(235, 5)
    assert design(path, (frequencies, values), within=1).verdict.met
    assert not design(path, ([*frequencies, 2000], [*values, 60]), within=1).verdict.met


@pytest.mark.usefixtures("short_global_search")
def test_search_stays_near_the_training_designs(save_chamber_model, make_chamber_curve):
    path = save_chamber_model(lengths=[*range(100, 181, 5), *range(320, 401, 5)])
    for candidate in design(path, make_chamber_curve(250, 8)).candidates:
        assert abs(candidate.parameters["length"] - 250) >= 65


@pytest.mark.parametrize(("length", "note"), [(250, "far from the data"), (450, "outside 100 to")])
@pytest.mark.usefixtures("short_global_search")
def test_fixed_value_away_from_the_data_is_not_confirmed(save_chamber_model, length, note):
    path = save_chamber_model(lengths=[*range(100, 181, 5), *range(320, 401, 5)])
    result = design(path, bands=["300:5"], fix={"length": length})
    assert result.verdict.error < -2
    assert not result.verdict.met
    assert note in result.notes[0]


@pytest.mark.usefixtures("short_global_search")
def test_search_stays_near_the_data_at_the_fixed_value(save_chamber_model, make_chamber_curve):
    path = save_chamber_model(select=lambda length, ratio: (length > 250) == (ratio == 8))
    result = design(path, make_chamber_curve(120, 5), fix={"ratio": 8})
    assert min(candidate.parameters["length"] for candidate in result.candidates) >= 249
    assert not result.notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bands": ["900-1100:5"]}, "covers 100 to 1000 Hz"),
        ({"target": {0.1: 5, 0.9: 5}}, "unit of frequency"),
        ({"bands": ["300:5"], "minimize": "area"}, "no measure of area"),
        ({"bands": ["300:5"], "solves": 5}, "limits a solver's calls"),
        ({"bands": ["300:5"], "solver": "fem"}, "does not know its geometry"),
        ({"bands": ["300:0.5"], "response": "absorption"}, "predicts tl"),
    ],
)
def test_request_that_a_model_cannot_serve_is_rejected(save_chamber_model, options, message):
    with pytest.raises(InputError, match=message):
        design(save_chamber_model(), **options)
