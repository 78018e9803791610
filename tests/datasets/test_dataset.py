from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import acoubench
from acoubench import Dataset, DesignSpace, InputError


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ("spectra", r"spectra.shape is \(39, 33\), expected \(40, 33\) for 40 designs and 33 freq"),
        ("frequencies", r"spectra.shape is \(40, 33\), expected \(40, 32\)"),
        ("numbers", r"numbers.shape is \(39,\), expected \(40,\) for 40 designs"),
    ],
)
def test_shape_error_names_the_field_and_both_shapes(maze, field, message):
    with pytest.raises(InputError, match=f"Dataset 'maze-40': {message}"):
        replace(maze, **{field: getattr(maze, field)[1:]})


def test_unknown_part_error_names_the_valid_parts(maze):
    with pytest.raises(InputError, match=r"'val' .* Choose from: train, validation, test\."):
        maze.samples("main", "val")


def test_predictions_are_never_served_as_labels(maze):
    with pytest.raises(InputError, match="predictions of the model 'mlp'"):
        replace(maze, recipe={"predicted_by": "mlp"}).samples("main", "train")


def test_identity_covers_the_settings_and_accepts_the_id_of_release_0_2(maze):
    changes = [{}, {"solver": "fem"}, {"structure": "a"}, {"allowance": 1}, {"label_error": 1}]
    copies = [replace(maze, **change) for change in changes]
    assert len({copy.identity for copy in copies}) == len(copies)
    assert all(maze.content_hash[:16] in copy.accepted_ids for copy in copies)
    assert replace(maze, structure=None, solver=None).identity == maze.content_hash[:16]
    assert replace(maze, name="other").identity == maze.identity


def test_repr_is_one_line(maze):
    assert repr(maze) == "<Dataset 'maze-40': 40 designs, 4 parameters, tl (dB) at 33 frequencies>"


def test_html_escapes_every_text_field(maze):
    text = "<script>"
    dataset = replace(
        maze,
        **dict.fromkeys(["name", "response", "unit", "structure", "solver"], text),
        space=DesignSpace(tuple(replace(p, name=text, unit=text) for p in maze.space.parameters)),
        splits={text: np.ones(len(maze), np.int8)},
    )
    html = dataset._repr_html_()
    assert text not in html
    assert html.count("&lt;script&gt;") == 14


@pytest.mark.parametrize("wide", [False, True])
def test_from_dataframe_reads_what_import_reads(maze, tmp_path, wide):
    table_path = acoubench.export_dataset(maze.path, tmp_path / "table.csv", wide=wide)
    frame = pd.read_csv(table_path)
    dataset = Dataset.from_dataframe(frame, "mine", response="tl" if wide else None)
    np.testing.assert_allclose(dataset.designs, maze.designs, rtol=1e-14)
    np.testing.assert_array_equal(dataset.spectra, maze.spectra)
    np.testing.assert_array_equal(dataset.splits["main"], maze.splits["main"])
    assert (dataset.name, dataset.response, dataset.space.names) == ("mine", "tl", maze.space.names)


def test_from_dataframe_refuses_an_array(maze):
    with pytest.raises(InputError, match=r"ndarray, expected a pandas\.DataFrame"):
        Dataset.from_dataframe(maze.spectra)
