from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import acoubench


@pytest.fixture(scope="module")
def maze(coarse_maze):
    return acoubench.load_dataset(coarse_maze(60))


@pytest.fixture
def predictions(maze):
    """The labels of design n, plus n / 100 dB, so that any misalignment changes the errors."""
    data = maze.to_xarray()
    data["tl"] = data.tl.astype(float) + data.design / 100
    return data


def shuffle(data):
    random = np.random.default_rng(0)
    return data.isel({name: random.permutation(size) for name, size in data.sizes.items()})


def select_test_part(data):
    return data.isel(design=data.split_main == 3)


@pytest.mark.parametrize(
    "convert",
    [
        lambda data: data.tl.values,
        lambda data: select_test_part(data).tl.values.tolist(),
        lambda data: shuffle(data.tl).T,
        lambda data: shuffle(select_test_part(data)).assign_coords(design=range(6)),
        lambda data: xr.DataArray(select_test_part(data).tl.values.T, dims=("frequency", "design")),
        lambda data: shuffle(data.tl.assign_coords(design=data.design - 1).rename(design="row")),
    ],
)
def test_every_layout_is_aligned_with_the_test_designs(maze, predictions, convert):
    evaluation = acoubench.evaluate(maze, convert(predictions))
    numbers = maze.rows("main", "test") + 1
    assert evaluation.errors.to_dict() == pytest.approx(
        dict(zip(numbers, numbers / 100, strict=True))
    )
    assert evaluation["mae"] == pytest.approx(numbers.mean() / 100)
    assert evaluation["rmse"] == pytest.approx(np.sqrt(np.mean(numbers**2)) / 100)


def test_split_and_part_select_the_designs(maze, predictions):
    validation = acoubench.evaluate(maze.path, predictions, part="validation")
    assert list(validation.errors.index) == list(maze.rows("main", "validation") + 1)
    pooled = acoubench.evaluate(maze, predictions.tl.values, split="cross-validation")
    assert pooled["mae"] == pytest.approx(0.305)


def test_scores_equal_those_of_a_run(maze, tmp_path):
    options = {"dataset": maze, "split": "main", "out": tmp_path, "jobs": 1}
    (row,) = acoubench.run("quick", models=["mean"], **options).rows
    prediction = acoubench.predict(row.path.parent, designs=maze.samples("main", "test").designs)
    scores = acoubench.evaluate(maze, prediction.to_xarray()).scores
    assert scores == pytest.approx({name: row.result["scores"][name] for name in scores})


@pytest.mark.parametrize(
    ("convert", "message"),
    [
        (lambda data: data.tl.values.T, r"\(33, 60\), expected \(6, 33\)"),
        (lambda data: data.tl.values + 1j, "complex128"),
        (lambda data: data.tl.where(data.frequency != 200), "no finite value .* at 200 Hz"),
        (lambda data: data.tl.isel(frequency=slice(1, None)), "such as 100 Hz"),
        (lambda data: data.tl.drop_vars("frequency").isel(frequency=[0]), "1 frequencies"),
        (lambda data: select_test_part(data).tl.assign_coords(design=range(6)), "lacks"),
        (lambda data: data.tl.assign_coords(design=data.design // 2), "repeats 1"),
        (lambda data: data.assign(x=data.x * 1.001), "lacks 6 of the 6"),
        (lambda data: data.rename(tl="absorption"), "no variable 'tl'"),
        (lambda data: data.tl.assign_attrs(units="Np"), "'Np', expected 'dB'"),
        (lambda data: data.tl.rename(design="sample"), "predictions.dims"),
        (lambda data: pd.DataFrame(data.tl.values), "to_numpy"),
    ],
)
def test_predictions_that_do_not_match_are_rejected(maze, predictions, convert, message):
    with pytest.raises(acoubench.InputError, match=message):
        acoubench.evaluate(maze, convert(predictions))


def test_result_is_shown_with_units_and_escaped_text(maze):
    evaluation = acoubench.evaluate(replace(maze, name="<b>"), maze.spectra + 0.5)
    title, mae, *_ = repr(evaluation).splitlines()
    assert (title, mae.split()) == ("<b>, split main: 6 test designs", ["mae", "0.500", "dB"])
    assert "&lt;b&gt;" in evaluation._repr_html_()
    assert evaluation.to_dataframe().loc["mae"].tolist() == [pytest.approx(0.5), "dB", False]
