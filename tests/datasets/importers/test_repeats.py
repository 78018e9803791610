import numpy as np
import pandas as pd
import pytest

from acoubench import Dataset


def assert_copies_share_parts(dataset, copy_count):
    assert len(dataset) == 12 * copy_count
    for parts in dataset.splits.values():
        assert (parts.reshape(copy_count, 12) == parts[:12]).all()


@pytest.mark.parametrize("noise_db", [0, 0.02, 1])
@pytest.mark.parametrize("parameters", [None, "d,h,k"])
def test_column_without_effect_separates_no_split(sweep, noise_db, parameters):
    table = pd.concat([sweep.long.assign(k=k) for k in (1, 2, 3)])
    table["TL"] += np.random.default_rng(0).normal(0, noise_db, len(table))
    dataset = Dataset.from_dataframe(table, parameters=parameters)
    assert dataset.space.names == (("d", "h", "k") if parameters else ("d", "h"))
    assert_copies_share_parts(dataset, 3)


def test_several_columns_without_effect_separate_no_split(sweep):
    table = pd.concat([sweep.long.assign(batch=k + 0.5) for k in (1, 2)])
    table["seconds"] = np.repeat(np.random.default_rng(0).uniform(1, 2, 24), 10)
    assert_copies_share_parts(Dataset.from_dataframe(table), 2)


@pytest.mark.parametrize("decimals", [1, 2])
def test_rounded_copy_separates_no_split(sweep, decimals):
    assert_copies_share_parts(
        Dataset.from_dataframe(pd.concat([sweep.long, sweep.long.round(decimals)])), 2
    )


def test_integer_parameter_with_an_effect_is_kept(sweep):
    table = pd.concat([sweep.long.assign(n=n, TL=sweep.long.TL + n) for n in (1, 2, 3)])
    dataset = Dataset.from_dataframe(table)
    assert dataset.space.names == ("d", "h", "n")
    assert len(dataset.rows("main", "test")) == round(0.1 * 36)


def test_fine_grid_keeps_enough_independent_designs(sweep):
    d = np.arange(100, 901) / 100
    table = pd.DataFrame(np.outer(d, np.sqrt(sweep.f)), pd.Index(d, name="d"), sweep.f)
    assert len(Dataset.from_dataframe(table).rows("main", "test")) == 80
