from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from acoubench import Dataset
from acoubench.cli import main
from acoubench.datasets.export import export_dataset, write_columns
from acoubench.datasets.importers.importer import import_dataset
from acoubench.datasets.splits import FOLDS, find_leaking_splits
from acoubench.datasets.storage import write_dataset
from acoubench.harness.contracts import DesignSpace, Parameter
from acoubench.harness.errors import InputError
from acoubench.io.tables.curves import read_curve
from acoubench.io.tables.designs import read_designs
from acoubench.tasks.array_files import encode_predictions


def import_frames(*tables, **options):
    for number, table in enumerate(tables):
        table.to_csv(f"{number}.csv", index=False)
    return import_dataset(*(f"{n}.csv" for n in range(len(tables))), out="out.nc", **options)


def test_command_prints_a_summary_of_the_import(sweep, capsys):
    sweep.long.rename(columns={"d": "d (mm)"}).assign(T=20).to_csv("a.csv", index=False)
    with pytest.raises(SystemExit, match="0"):
        main(["dataset", "import", "a.csv", "--out", "a.nc"])
    printed = " ".join(capsys.readouterr().out.split())
    for text in ("long", "designs 12", "to 7.905 mm", "T = 20", "800.5 Hz, logarithmic", "5 folds"):
        assert text in printed


def test_opposite_sign_is_reported_and_flipped_only_on_request(sweep, capsys):
    negative = sweep.long.assign(TL=-sweep.long.TL)
    np.testing.assert_allclose(import_frames(negative).spectra, -sweep.tl, rtol=1e-6)
    assert "--flip-sign" in capsys.readouterr().err
    with pytest.raises(InputError, match="negative, unlike the rest"):
        import_frames(sweep.long[:60], negative[60:])
    flipped = import_frames(sweep.long[:60], negative[60:], flip_sign=True)
    np.testing.assert_allclose(flipped.spectra, sweep.tl, rtol=1e-6)


def test_gaps_are_reported_by_design_and_dropped_only_on_request(sweep, capsys):
    table = sweep.long.drop(13)
    table.loc[25, "TL"], table.loc[39, "freq"] = np.nan, 900
    with pytest.raises(InputError, match="--drop-incomplete") as error:
        import_frames(table)
    lines = str(error.value).splitlines()[1:-1]
    assert f"line 12 (d={sweep.x[1, 0]}, h={sweep.x[1, 1]}): no value at 200 Hz" in lines[0]
    assert lines[1].endswith("no value at 315 Hz")
    assert lines[2].endswith("no value at 800.5 Hz; values off the grid at 900 Hz")
    assert not Path("out.nc").exists()
    dataset = import_frames(table, drop_incomplete=True)
    np.testing.assert_array_equal(dataset.designs, np.delete(sweep.x, [1, 2, 3], axis=0))
    assert "Left out 3 designs" in capsys.readouterr().err


def test_repeats_are_kept_and_share_a_part_in_every_split(sweep):
    exact = sweep.long.assign(d=sweep.long.d * np.pi)
    rounded = exact.assign(d=[float(f"{d:.5g}") for d in exact.d])
    dataset = import_frames(pd.concat([exact, exact]), rounded)
    assert len(dataset) == 36
    assert set(dataset.splits) == {"main", *FOLDS}
    for parts in dataset.splits.values():
        assert (parts.reshape(3, 12) == parts[:12]).all()


def test_column_that_numbers_the_repeats_is_not_a_parameter(sweep):
    trials = [sweep.long.assign(Trial=n, TL=sweep.long.TL + n / 10) for n in (1, 2)]
    dataset = import_frames(pd.concat(trials))
    assert dataset.space.names == ("d", "h")
    for parts in dataset.splits.values():
        np.testing.assert_array_equal(parts[:12], parts[12:])


def test_repeats_with_other_spectra_need_the_parameters_confirmed(sweep):
    tables = sweep.long, sweep.long.assign(TL=2 * sweep.long.TL)
    with pytest.raises(InputError, match="a different spectrum"):
        import_frames(*tables)
    assert len(import_frames(*tables, parameters="d,h")) == 24


@pytest.mark.parametrize("name", ["ID", "tl", "fs"])
def test_length_is_a_parameter_regardless_of_its_name(sweep, name):
    table = sweep.long.rename(columns={"d": f"{name} (mm)", "freq": "f"})
    assert import_frames(table).space.names == (name, "h")


def test_leaky_split_of_the_table_is_not_kept(sweep):
    parts = np.repeat(["train", "validation", "test"], 40)
    dataset = import_frames(sweep.long.assign(split=parts), sweep.long.assign(split="test"))
    assert not find_leaking_splits(np.tile(range(12), 2), dataset.splits)


def test_split_without_validation_keeps_its_test_part(sweep):
    dataset = import_frames(sweep.long.assign(split=np.repeat(["train", "test"], [90, 30])))
    assert dataset.rows("main", "test").tolist() == [9, 10, 11]
    assert [len(dataset.rows("main", part)) for part in ("train", "validation")] == [8, 1]


def test_splits_follow_the_seed(sweep):
    hashes = [import_frames(sweep.long, seed=seed).content_hash for seed in (0, 0, 1)]
    assert hashes[0] == hashes[1] != hashes[2]


def test_integer_steps_and_levels_are_inferred(sweep):
    design = np.repeat(range(12), 10)
    table = sweep.long.assign(h=3 + design, t=np.array([0.3, 0.4, 0.8])[design % 3])
    d, h, t = import_frames(table).space.parameters
    assert (d.step, d.levels, h.step, h.levels, t.levels) == (None, (), 1, (), (0.3, 0.4, 0.8))
    grid = import_frames(sweep.long.assign(d=design % 3 / 2, h=design // 3 / 2))
    assert [parameter.levels for parameter in grid.space.parameters] == [(), ()]


def test_absorption_in_percent_and_kilohertz_are_converted(sweep):
    table = sweep.long.rename(columns={"TL": "Absorption (%)", "freq": "f (kHz)"})
    dataset = import_frames(table)
    assert (dataset.response, dataset.unit) == ("absorption", "1")
    np.testing.assert_allclose(dataset.spectra, sweep.tl / 100, rtol=1e-6)
    assert dataset.tolerances.bandwidth_levels == (0.5, 0.8)
    assert dataset.tolerances.peak_window > np.median(np.diff(dataset.frequencies)) > 50_000


def test_dataset_serves_as_a_table_of_designs(sweep):
    import_frames(sweep.long, parameters="d (cm),h")
    space = DesignSpace((Parameter("h", 0, 1), Parameter("d", 0, 1)))
    np.testing.assert_allclose(read_designs("out.nc", space), sweep.x[:, ::-1] * [1, 10])


def make_numbered_columns(sweep):
    return [sweep.designs.join(pd.DataFrame(sweep.tl).add_prefix("f"))]


def make_corrupt_header(sweep):
    return [sweep.designs.join(pd.DataFrame(sweep.tl, columns=["#REF!", *sweep.f[1:]]))]


def make_empty_design_column(sweep):
    spectra = pd.DataFrame(sweep.tl.T, columns=[f"d={d}" for d in range(12)])
    return [spectra.assign(f=sweep.f, **{"d=3": np.nan})]


def make_designs_in_another_order(sweep):
    spectra = pd.DataFrame(sweep.tl.T, columns=[f"d={d:.2f}, h={h:.2f}" for d, h in sweep.x])
    return [spectra.assign(f=sweep.f), sweep.designs[::-1]]


def make_eigenfrequencies(sweep):
    return [
        sweep.long.assign(freq=[f"{f}+3.2E-7i" for f in sweep.long.freq * sweep.long.d], TL=np.nan)
    ]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (make_eigenfrequencies, "no shared frequency grid"),
        (lambda sweep: [sweep.long.assign(**{"w (mm)": np.nan})], "has no parameter w"),
        (make_corrupt_header, "'#REF!' among its frequencies"),
        (make_empty_design_column, r"\(d=3\): no value at 100 Hz, 125 Hz, 160 Hz and 7 more"),
        (make_designs_in_another_order, "states another d than 1.csv, line 3"),
        (make_numbered_columns, "f0 … f9 .* --frequency FILE"),
        (lambda sweep: [sweep.long.rename(columns={"freq": "w"})], "Use --frequency"),
        (
            lambda sweep: [sweep.long.rename(columns={"TL": "a"}).assign(b=sweep.long.TL)],
            "--response.*a, b",
        ),
        (lambda sweep: [sweep.long.assign(TL=sweep.long.TL * 1j)], "line 2: TL .* not complex"),
        (
            lambda sweep: [sweep.long.assign(d=sweep.long.d.astype(str) + " mm")],
            "line 2: d is '6.096 mm'",
        ),
        (
            lambda sweep: [pd.concat([sweep.long.assign(m=m) for m in ("a", "b")])],
            "m .* holds words",
        ),
        (lambda sweep: [sweep.long[["freq", "TL"]]], "12 spectra, but no parameters"),
        (
            lambda sweep: [sweep.long[["freq", "TL"]], sweep.designs[1:]],
            "12 spectra for the 11 designs",
        ),
        (lambda sweep: [sweep.long, sweep.long.drop(columns="h")], "1.csv has no parameter h"),
        (
            lambda sweep: [sweep.long, sweep.long.rename(columns={"TL": "absorption"})],
            "one response at a",
        ),
        (
            lambda sweep: [
                sweep.long,
                sweep.long.assign(**{"d (m)": sweep.long.d / 1e3}).iloc[:, 1:],
            ],
            "only one",
        ),
        (lambda sweep: [pd.concat([sweep.long, 2 * sweep.long.TL], axis=1)], "--response.*TL, TL"),
        (
            lambda sweep: [sweep.long.assign(d=sweep.long.d.where(sweep.long.freq == 100))],
            "line 3: d has no value",
        ),
        (
            lambda sweep: [sweep.long[:60], sweep.long[60:].assign(freq=sweep.long.freq + 1)],
            "line 2 has 101 Hz",
        ),
        (lambda sweep: [sweep.long.assign(freq=sweep.long.freq / 1000)], "--frequency kHz"),
        (lambda sweep: [sweep.long.rename(columns={"TL": "absorption"})], "If it is in per cent"),
        (lambda sweep: [sweep.long[:30]], "3 distinct designs"),
    ],
)
def test_invalid_table_is_refused_with_its_cause(sweep, tables, message):
    with pytest.raises(InputError, match=message):
        import_frames(*tables(sweep))


def test_misspelt_option_is_refused(sweep):
    for options in ({"parameters": "dd"}, {"frequency": "frq"}, {"response": "absorption"}):
        with pytest.raises(InputError, match=r"--parameters|Unknown column|--response"):
            import_frames(sweep.long, **options)


def test_unrelated_output_file_is_not_replaced(sweep):
    Path("out.nc").write_text("mine")
    with pytest.raises(InputError, match="exists"):
        import_frames(sweep.long)
    assert Path("out.nc").read_text() == "mine"


@pytest.mark.parametrize("option", [{}, {"frequency": "out.nc#frequency"}])
def test_input_is_never_overwritten(sweep, option):
    import_frames(sweep.long)
    content = Path("out.nc").read_bytes()
    for source in ("0.csv",) if option else ("out.nc", "out.nc#tl", "."):
        with pytest.raises(InputError, match="would overwrite the input"):
            import_dataset(source, out="out.nc", **option)
    assert Path("out.nc").read_bytes() == content


@pytest.mark.parametrize("keeps_attributes", [True, False])
@pytest.mark.parametrize("options", [{}, {"seed": 1}])
def test_dataset_edited_in_xarray_is_imported(sweep, keeps_attributes, options):
    edited = import_frames(sweep.long).to_xarray().sel(frequency=slice(200, 500))
    edited = edited.isel(design=slice(2, None))
    edited.attrs = edited.attrs if keeps_attributes else {}
    edited.to_netcdf("edited.nc")
    dataset = import_dataset("edited.nc", out="again.nc", **options)
    assert dataset.space.names == ("d", "h")
    np.testing.assert_array_equal(dataset.designs, sweep.x[2:])
    np.testing.assert_array_equal(dataset.spectra, sweep.tl[2:, 3:8].astype("f4"))


def test_selections_of_a_dataset_are_joined(sweep):
    data = import_frames(sweep.long).to_xarray()
    data.isel(design=slice(11)).to_netcdf("a.nc")
    data.isel(design=11).to_netcdf("b.nc")
    np.testing.assert_array_equal(import_dataset("a.nc", "b.nc", out="c.nc").designs, sweep.x)


def test_designs_masked_in_xarray_are_dropped_on_request(sweep):
    data = import_frames(sweep.long.rename(columns={"d": "d (mm)"})).to_xarray()
    data.where(data.tl < 30).to_netcdf("masked.nc")
    dataset = import_dataset("masked.nc", out="a.nc", drop_incomplete=True)
    np.testing.assert_array_equal(dataset.designs, sweep.x[sweep.tl.max(axis=1) < 30])
    assert [parameter.unit for parameter in dataset.space.parameters] == ["mm", ""]


def test_spectra_and_splits_of_a_dataset_pair_with_other_parameters(sweep):
    data = import_frames(sweep.long).to_xarray()
    data[["tl"]].to_netcdf("tl.nc")
    sweep.designs.to_csv("designs.csv", index=False)
    data[["tl", "split_main", "split_fold-1"]].assign(d=("design", sweep.x[:, 0])).to_netcdf("d.nc")
    assert import_dataset("d.nc", out="a.nc").space.names == ("d",)
    np.testing.assert_array_equal(
        import_dataset("tl.nc", "designs.csv", out="b.nc").designs, sweep.x
    )


@pytest.mark.parametrize(
    ("keys", "file_name"),
    [
        ([f"DP {n}" for n in range(12)], lambda key: f"v2_dp{key[3:]}"),
        (list(range(12)), lambda key: f"2024-05_run{key:03}"),
        ([a + b for a in "ABC" for b in "1234"], lambda key: f"TL_{key}"),
        ([f"foam {c}" for c in "abcdefghijkl"], lambda key: f"{key}_take{ord(key[-1]) % 3}"),
    ],
)
def test_key_that_is_a_part_of_the_file_names_pairs_the_spectra(sweep, keys, file_name):
    keys = np.random.default_rng(0).permutation(keys).tolist()
    Path("runs").mkdir()
    for key, tl in zip(keys, sweep.tl, strict=True):
        pd.DataFrame({"freq": sweep.f, "TL": tl}).to_csv(f"runs/{file_name(key)}.csv", index=False)
    sweep.designs.assign(Variant=keys).to_csv("designs.csv", index=False)
    dataset = import_dataset("runs", "designs.csv", out="a.nc")
    np.testing.assert_array_equal(dataset.designs, sweep.x)
    np.testing.assert_array_equal(dataset.spectra, sweep.tl.astype("f4"))


def test_files_named_by_words_are_not_paired_alphabetically(sweep):
    names = [f"foam_{letter}" for letter in "qwertyuiopas"]
    Path("runs").mkdir()
    for name, tl in zip(names, sweep.tl, strict=True):
        pd.DataFrame({"freq": sweep.f, "TL": tl}).to_csv(f"runs/{name}.csv", index=False)
    sweep.designs.to_csv("designs.csv", index=False)
    with pytest.raises(InputError, match="imply no order"):
        import_dataset("runs", "designs.csv", out="a.nc")
    sweep.designs.assign(foam=names).to_csv("designs.csv", index=False)
    dataset = import_dataset("runs", "designs.csv", out="a.nc")
    np.testing.assert_array_equal(dataset.spectra, sweep.tl.astype("f4"))


@pytest.mark.parametrize("statistic", ["mean", "sum", "min", "max"])
@pytest.mark.parametrize("has_labels", [True, False])
def test_last_row_that_is_a_statistic_of_the_others_is_refused(sweep, statistic, has_labels):
    wide = sweep.designs.join(pd.DataFrame(sweep.tl, columns=sweep.f))
    wide.loc[12] = wide.agg(statistic)
    labels = {"name": [*(f"run {n}" for n in range(12)), "overall"]} if has_labels else {}
    with pytest.raises(InputError, match="line 14 summarizes the designs"):
        import_frames(wide.assign(**labels))


def test_another_axis_and_response_survive_a_join(sweep):
    table = sweep.long.rename(columns={"freq": "wavelength_nm", "TL": "reflectance"})
    import_frames(table[:60], frequency="wavelength_nm")
    table[60:].to_csv("new.csv", index=False)
    dataset = import_dataset("out.nc", "new.csv", out="a.nc", frequency="wavelength_nm")
    assert (dataset.axis.column, dataset.response, len(dataset)) == (
        "wavelength_nm",
        "reflectance",
        12,
    )
    points, values = read_curve("a.nc", "design_12", axis=dataset.axis)
    np.testing.assert_allclose([points, values], [sweep.f, sweep.tl[11]], rtol=1e-6)


@pytest.mark.parametrize(
    "name", ["p.nc", "edited.nc", "tl.nc", "run.nc", "p.csv", "e.csv", "e.npz", "design.csv"]
)
def test_predictions_are_neither_imported_nor_joined(sweep, name):
    predicted = replace(import_frames(sweep.long), recipe={"predicted_by": "mlp"}, splits={})
    write_dataset(predicted, Path("p.nc"))
    predicted.to_xarray().isel(design=slice(8)).to_netcdf("edited.nc")
    predicted.to_xarray()[["tl"]].to_netcdf("tl.nc")
    Path("run.nc").write_bytes(encode_predictions(predicted, np.arange(12), sweep.tl))
    with Path("p.csv").open("w") as file:
        write_columns(file, predicted.axis, sweep.f, {"tl_db": sweep.tl[0]}, is_predicted=True)
    for exported in ("e.csv", "e.npz"):
        export_dataset("p.nc", exported)
    sweep.long.rename(columns={"TL": "predicted_tl_db"}).to_csv("design.csv", index=False)
    for files in ([name], ["out.nc", name]):
        with pytest.raises(InputError, match=f"{name} holds a model's predictions"):
            import_dataset(*files, out="a.nc")


def test_fractions_headed_as_percent_are_refused(sweep):
    table = sweep.long.assign(TL=sweep.long.TL / 100)
    with pytest.raises(InputError, match="if it is a fraction, head it `absorption`"):
        import_frames(table.rename(columns={"TL": "absorption (%)"}))
    dataset = import_frames(table.rename(columns={"TL": "absorption"}))
    np.testing.assert_allclose(dataset.spectra, sweep.tl / 100, rtol=1e-6)


def test_transmission_coefficient_is_not_joined_with_transmission_loss(sweep):
    with pytest.raises(InputError, match="one response at a time"):
        import_frames(sweep.long[:60], sweep.long[60:].rename(columns={"TL": "tau"}))


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda t: t.rename(columns={"freq": "w"}), {"frequency": "w"}),
        (lambda t: t.rename(columns={"TL": "a"}).assign(b=t.TL**2), {"response": "a"}),
        (lambda t: t.assign(freq=t.freq / 1000), {"frequency": "kHz"}),
        (lambda t: pd.concat([t.assign(m=m) for m in "ab"]), {"parameters": "d,h"}),
    ],
)
def test_advised_option_settles_the_error(sweep, change, options):
    with pytest.raises(InputError, match=f"--{next(iter(options))}"):
        import_frames(change(sweep.long))
    dataset = import_frames(change(sweep.long), **options)
    np.testing.assert_array_equal(dataset.frequencies, sweep.f)
    np.testing.assert_allclose(dataset.spectra[:12], sweep.tl, rtol=1e-6)


def test_unstacked_dataframe_is_a_wide_table(sweep):
    dataset = Dataset.from_dataframe(sweep.long.set_index(["d", "h", "freq"]).unstack())
    np.testing.assert_allclose(dataset.spectra, sweep.tl[np.argsort(sweep.x[:, 0])], rtol=1e-6)


def test_dataframe_with_parameters_as_column_levels_has_a_design_per_column(sweep):
    long = sweep.long.rename(columns={"d": "d (mm)"})
    dataset = Dataset.from_dataframe(long.pivot(index="freq", columns=["d (mm)", "h"], values="TL"))
    assert [(p.name, p.unit) for p in dataset.space.parameters] == [("d", "mm"), ("h", "")]
    np.testing.assert_array_equal(dataset.designs, sweep.x)
    np.testing.assert_array_equal(dataset.spectra, sweep.tl.astype("f4"))
