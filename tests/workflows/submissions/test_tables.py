"""Each table predicts the labels plus 0.5 dB, so a misread row or column shows in the score."""

import numpy as np
import pandas as pd
import pytest
import scipy.io

import acoubench


@pytest.fixture(scope="module")
def wide(maze, tmp_path_factory):
    path = acoubench.export_dataset(maze, tmp_path_factory.mktemp("export") / "w.csv", wide=True)
    table = pd.read_csv(path)
    table[table.columns[6:]] += 0.5
    return table


@pytest.fixture
def compute_mae(maze, tmp_path):
    def submit_and_score(path, **options):
        out = acoubench.submit(path, tmp_path / "s.zip", dataset=maze, models=["jax"], **options)
        assert acoubench.verify(out, tmp_path / "board", datasets=[maze])
        (table,) = acoubench.build_leaderboard(tmp_path / "board").tables
        assert table.key.protocol == "external"
        return table["jax"].scores["mae"]

    return submit_and_score


def select_test_rows(table):
    return table[table.split == "test"]


def get_spectra(table):
    return table[table.columns[6:]]


def make_long_table(table):
    return table.melt(table.columns[:6], var_name="frequency_hz", value_name="tl_db")


def shuffle_rows(table):
    return table.sample(frac=1, random_state=0)


def make_design_columns(table):
    columns = get_spectra(table).set_axis([f"design_{n}" for n in table.design]).T
    return columns.reset_index(names="frequency_hz")


LAYOUTS = {
    "as exported": lambda t: t,
    "shuffled": lambda t: shuffle_rows(select_test_rows(t)),
    "numbers only": lambda t: shuffle_rows(select_test_rows(t)).drop(columns=t.columns[1:6]),
    "parameters only": lambda t: shuffle_rows(select_test_rows(t)).drop(columns=t.columns[:2]),
    "columns reversed": lambda t: select_test_rows(t).iloc[:, ::-1],
    "in order": lambda t: get_spectra(select_test_rows(t)),
    "counted": lambda t: get_spectra(select_test_rows(t)).set_axis(
        [f"tl_{i}" for i in range(33)], axis=1
    ),
    "long": lambda t: shuffle_rows(make_long_table(select_test_rows(t))),
    "long by number": lambda t: make_long_table(select_test_rows(t)).drop(columns=t.columns[1:6]),
    "a column per design": lambda t: make_design_columns(shuffle_rows(select_test_rows(t))),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_right_score(layout, wide, compute_mae, tmp_path):
    LAYOUTS[layout](wide).to_csv(tmp_path / "p.csv", index=False, float_format="%.5g")
    assert compute_mae(tmp_path / "p.csv") == pytest.approx(0.5, abs=1e-3)


def test_matrices_from_matlab_and_numpy_are_scored(wide, compute_mae, tmp_path):
    block = get_spectra(select_test_rows(wide)).to_numpy()
    scipy.io.savemat(tmp_path / "p.mat", {"predicted": block.T})
    np.save(tmp_path / "p.npy", block)
    np.savetxt(tmp_path / "p.txt", block, delimiter=",")
    pd.DataFrame(block).to_csv(tmp_path / "indexed.csv")
    pd.DataFrame(block).to_csv(tmp_path / "p.csv", index=False)
    for name in ("p.mat", "p.npy", "p.txt", "indexed.csv", "p.csv"):
        assert compute_mae(tmp_path / name) == pytest.approx(0.5, abs=1e-4)
        for summary in tmp_path.glob("board/**/summary.json"):
            summary.unlink()


def test_labels_left_beside_the_predictions_are_not_scored(wide, compute_mae, tmp_path):
    table = make_long_table(select_test_rows(wide))
    table.assign(tl_db=table.tl_db - 0.5, mine=table.tl_db).to_csv(tmp_path / "p.csv", index=False)
    with pytest.raises(acoubench.InputError, match="the labels themselves"):
        compute_mae(tmp_path / "p.csv")
    assert compute_mae(tmp_path / "p.csv", response="mine") == pytest.approx(0.5, abs=1e-4)


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda t: t[1:], "lacks 1 of the 15 test designs"),
        (lambda t: t.drop(columns="150"), "lacks 1 of the .* such as 150 Hz"),
        (lambda t: t.assign(d=t.d * 1.1), "is not a design of"),
        (lambda t: t.assign(**{"200": [np.nan, *t["200"][1:]]}), "no finite value .* at 200 Hz"),
        (lambda t: pd.concat([t, t[:1].assign(**{"200": 3.0})]), "repeats a design"),
        (lambda t: t.rename(columns={"1000": "1,000"}), "thousands"),
        (lambda t: get_spectra(t)[1:], "does not say which design"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(corrupt, message, wide, compute_mae, tmp_path):
    corrupt(select_test_rows(wide)).to_csv(tmp_path / "p.csv", index=False)
    with pytest.raises(acoubench.InputError, match=message):
        compute_mae(tmp_path / "p.csv")
    assert not (tmp_path / "s.zip").exists()
