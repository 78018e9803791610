"""One sweep, saved in each layout. Each writer returns the arguments that import it."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import xarray as xr

from acoubench.datasets.export import export_dataset
from acoubench.datasets.importers.importer import import_dataset
from acoubench.datasets.storage import read_dataset
from acoubench.harness.errors import InputError

LAYOUTS = []


def register_layout(write):
    LAYOUTS.append(write)
    return write


def write_csv(frame, name="a.csv", **options):
    frame.to_csv(name, **{"index": False} | options)
    return name


def make_wide_table(sweep, header):
    return sweep.designs.join(pd.DataFrame(sweep.tl, columns=[header(f) for f in sweep.f]))


def make_design_columns(sweep, header):
    columns = {header(i, *design): sweep.tl[i] for i, design in enumerate(sweep.x)}
    return pd.DataFrame({"freq (Hz)": sweep.f} | columns)


def write_matrix(name, values):
    np.savetxt(name, values)
    return name


def write_directory(
    sweep, name, table=lambda sweep, i: pd.DataFrame({"f": sweep.f, "TL": sweep.tl[i]}), **options
):
    Path("runs").mkdir()
    for i, design in enumerate(sweep.x):
        write_csv(table(sweep, i), f"runs/{name(i, *design)}.csv", **options)
    return "runs"


@register_layout
def write_long_with_index_and_other_results(sweep):
    extra = {"omega": sweep.long.freq * 6.28, "alpha": 1 / sweep.long.TL, "T": 20, "by": "me"}
    return [write_csv(sweep.long.assign(**extra), index=True)]


@register_layout
def write_long_from_a_german_spreadsheet(sweep):
    table = sweep.long.assign(freq=sweep.long.freq / 1000).rename(
        columns={"freq": "Frequenz [kHz]"}
    )
    return [write_csv(table, sep=";", decimal=",", encoding="cp1252", lineterminator="\r\n")]


@register_layout
def write_long_by_frequency(sweep):
    return [write_csv(sweep.long.sort_values("freq", kind="stable"))]


@register_layout
def write_long_shuffled(sweep):
    return [write_csv(sweep.long.sample(frac=1, random_state=0))]


@register_layout
def write_long_without_header(sweep):
    return [
        write_matrix("a.txt", sweep.long),
        {"frequency": "3", "response": "4", "parameters": "d,h"},
    ]


@register_layout
def write_long_with_ids_and_a_table_of_designs(sweep):
    spectra = sweep.long[["freq", "TL"]].assign(id=np.repeat(range(12), 10))
    return [write_csv(spectra), write_csv(sweep.designs.assign(id=range(12))[::-1], "designs.csv")]


@register_layout
def write_comsol_text(sweep):
    names = ["d (mm)", "h (mm)", "freq (Hz)", "10*log10(acpr.port1.P_in/acpr.port2.P_out) (1)"]
    rows = ["".join(f"{value:<25}" for value in row) for row in [names, *sweep.long.values]]
    Path("a.txt").write_text("% Model:   a.mph\n% Version:   COMSOL 6.3\n% " + "\n".join(rows))
    return ["a.txt"]


@register_layout
def write_comsol_csv_by_frequency(sweep):
    table = make_wide_table(sweep, lambda f: f"acpr.TL (dB) @ freq={f}").to_csv(index=False)
    Path("a.csv").write_text(f'% Model,a.mph\n% Date,"Feb 7 2025, 00:05"\n% {table}')
    return ["a.csv"]


@register_layout
def write_comsol_text_with_names_longer_than_their_columns(sweep):
    table = make_wide_table(sweep, lambda f: f"Transmission loss (dB) @ 1: freq={f} Hz")
    rows = [" ".join(f"{value:<24}" for value in row) for row in [table.columns, *table.values]]
    Path("a.txt").write_text("% Model:   a.mph\n% " + "\n".join(rows))
    return ["a.txt"]


@register_layout
def write_long_in_russian(sweep):
    table = sweep.long.assign(freq=sweep.long.freq / 1000)
    Path("a.csv").write_text(
        table.to_csv(index=False, sep=";", header=["d", "h", "Частота, кГц", "TL, дБ"]), "utf-8"
    )
    return ["a.csv"]


@register_layout
def write_long_with_two_ranges_that_meet(sweep):
    return [write_csv(pd.concat([sweep.long, sweep.long[sweep.long.freq == 500]]).sort_index())]


@register_layout
def write_wide_with_k_for_kilohertz_and_a_counter(sweep):
    table = make_wide_table(sweep, lambda f: f"{f / 1000:g}k" if f > 700 else f)
    return [write_csv(table.set_axis(range(1, 13)), index=True, index_label="Variante")]


@register_layout
def write_directory_with_one_parameter_in_names_and_one_in_columns(sweep):
    rows = sweep.long.drop(columns="d")
    return [
        write_directory(
            sweep, lambda i, d, h: f"d={d}", lambda sweep, i: rows[10 * i : 10 * i + 10]
        )
    ]


@register_layout
def write_directory_with_dashes_in_names(sweep):
    return [write_directory(sweep, lambda i, d, h: f"d-{d}-h-{h}")]


@register_layout
def write_directory_with_a_prefix_in_names(sweep):
    return [write_directory(sweep, lambda i, d, h: f"muffler_d={d}_h={h}"), {"parameters": "d,h"}]


@register_layout
def write_comsol_csv_by_design(sweep):
    return [
        write_csv(
            make_design_columns(
                sweep, lambda i, d, h: f"d={d} mm, h={h} mm, Transmission loss (dB)"
            )
        )
    ]


@register_layout
def write_comsol_plot(sweep):
    np.savetxt(
        "a.txt", sweep.long[["freq", "TL"]], header="Model:  a.mph\nx    Height", comments="% "
    )
    return ["a.txt", write_csv(sweep.designs, "designs.csv")]


@register_layout
def write_wide_with_bare_frequencies(sweep):
    return [write_csv(make_wide_table(sweep, str))]


@register_layout
def write_wide_in_kilohertz(sweep):
    return [write_csv(make_wide_table(sweep, lambda f: f"TL_{f / 1000:g}kHz"))]


@register_layout
def write_wide_with_indices(sweep):
    table = make_wide_table(sweep, lambda f: f"f{sweep.f.tolist().index(f) + 1}")
    return [write_csv(table), {"frequency": write_matrix("f.txt", sweep.f)}]


@register_layout
def write_wide_without_header(sweep):
    files = [
        write_matrix("a.txt", np.hstack([sweep.x, sweep.tl])),
        write_matrix("f.txt", sweep.f[None]),
    ]
    return [*files, {"parameters": "d,h"}]


@register_layout
def write_column_per_design_and_a_table_of_designs(sweep):
    spectra = make_design_columns(sweep, lambda i, d, h: f"design_{i + 1}").sort_index(axis=1)
    return [write_csv(sweep.designs, "designs.csv"), write_csv(spectra)]


@register_layout
def write_three_files(sweep):
    return [
        write_matrix("y.txt", sweep.tl.T),
        write_csv(sweep.designs),
        write_matrix("f.txt", sweep.f),
    ]


@register_layout
def write_frequencies_as_the_first_row(sweep):
    return [write_csv(sweep.designs), write_csv(pd.DataFrame(sweep.tl, columns=sweep.f), "y.csv")]


@register_layout
def write_two_unnamed_parameters_with_the_first_sorted(sweep):
    order = np.argsort(sweep.x[:, 0])
    files = [
        write_matrix("x.txt", sweep.x[order]),
        write_matrix("y.txt", np.vstack([sweep.f, sweep.tl[order]])),
    ]
    return [*files, {"parameters": "d,h"}]


@register_layout
def write_pandas_defaults(sweep):
    spectra = pd.DataFrame(sweep.tl, columns=sweep.f)
    return [write_csv(sweep.designs, index=True), write_csv(spectra, "y.csv", index=True)]


@register_layout
def write_directory_with_values_in_names(sweep):
    return [write_directory(sweep, lambda i, d, h: f"d={d}mm_h={h}")]


@register_layout
def write_directory_with_terse_names(sweep):
    return [write_directory(sweep, lambda i, d, h: f"run{i}_d{d}_h{h}", header=False)]


@register_layout
def write_directory_with_values_in_columns(sweep):
    return [
        write_directory(sweep, lambda i, d, h: i, lambda sweep, i: sweep.long[10 * i : 10 * i + 10])
    ]


@register_layout
def write_directory_with_a_table_of_designs(sweep):
    runs = write_directory(sweep, lambda i, d, h: f"spectrum_{i + 1}")
    write_csv(sweep.designs, "runs/designs.csv")
    return [runs]


@register_layout
def write_directory_and_a_table_of_file_names(sweep):
    names = [f"{letter}.csv" for letter in "qwertyuiopas"]
    return [
        write_directory(sweep, lambda i, d, h: names[i][0]),
        write_csv(sweep.designs.assign(file=names)),
    ]


@register_layout
def write_workbook_of_two_sheets(sweep):
    with pd.ExcelWriter("a.xlsx") as book:
        sweep.designs.to_excel(book, sheet_name="designs", index=False, startrow=2, startcol=1)
        make_design_columns(sweep, lambda i, d, h: i + 1).to_excel(
            book, sheet_name="TL", index=False
        )
    return ["a.xlsx"]


@register_layout
def write_mat(sweep):
    fields = {
        "d": sweep.x[:, 0],
        "h": sweep.x[:, 1],
        "freq": sweep.f,
        "TL": sweep.tl.T,
        "t": sweep.tl.T * 1j,
        "c": 343,
    }
    scipy.io.savemat("a.mat", {"sweep": fields})
    return ["a.mat"]


@register_layout
def write_mat_73(sweep):
    with h5py.File("a.mat", "w", userblock_size=512) as file:
        file["X"], file["f"], file["TL"] = sweep.x.T, sweep.f[:, None], sweep.tl.T
        for name in "dh":
            file[f"#refs#/{name}"] = np.array([[ord(name)]], "u2")
            file[f"#refs#/{name}"].attrs["MATLAB_class"] = np.bytes_("char")
        file["names"] = np.array([[file[f"#refs#/{name}"].ref] for name in "dh"], h5py.ref_dtype)
    with Path("a.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3".ljust(124) + b"\x00\x02IM")
    return ["a.mat"]


@register_layout
def write_npz(sweep):
    np.savez("a.npz", X=sweep.x, Y=sweep.tl, freqs=sweep.f)
    return ["a.npz", {"parameters": "d (mm), h (mm)"}]


PARTS = {"train": slice(6), "val": slice(6, 9), "test": slice(9, 12)}


@register_layout
def write_npz_in_parts(sweep):
    arrays = {f"X_{part}": sweep.x[rows] for part, rows in PARTS.items()}
    arrays |= {f"y_{part}": sweep.tl[rows] for part, rows in PARTS.items()}
    np.savez("a.npz", **arrays, freqs=sweep.f, names=["d", "h"], bounds=np.eye(2))
    return ["a.npz"]


@register_layout
def write_npz_with_frequencies_for_each_part(sweep):
    arrays = {f"X_{part}": sweep.x[rows] for part, rows in PARTS.items()}
    arrays |= {f"y_{part}": sweep.tl[rows] for part, rows in PARTS.items()}
    np.savez("a.npz", **arrays, **{f"f_{part}": sweep.f for part in PARTS}, names=["d", "h"])
    return ["a.npz"]


@register_layout
def write_npz_whose_own_frequencies_are_named_again(sweep):
    np.savez("a.npz", X=sweep.x, y=sweep.tl, freqs=sweep.f, names=["d", "h"])
    return ["a.npz", {"frequency": "a.npz#freqs"}]


@register_layout
def write_mat_with_a_struct_for_each_part(sweep):
    structs = {
        part: {"X": sweep.x[rows].T, "TL": sweep.tl[rows].T, "f": sweep.f}
        for part, rows in PARTS.items()
    }
    scipy.io.savemat("a.mat", structs)
    return ["a.mat", {"parameters": "d,h"}]


@register_layout
def write_files_in_two_parts(sweep):
    spectra, files = pd.DataFrame(sweep.tl, columns=sweep.f), []
    for part, rows in (("Train", slice(8)), ("Test", slice(8, 12))):
        files += [
            write_csv(sweep.designs[rows], f"X{part}.csv"),
            write_csv(spectra[rows], f"Y{part}.csv"),
        ]
    return files


@register_layout
def write_netcdf(sweep):
    variables = {
        "d": ("run", sweep.x[:, 0]),
        "h": ("run", sweep.x[:, 1]),
        "TL": (("f", "run"), sweep.tl.T),
    }
    xr.Dataset(variables, {"f": ("f", sweep.f / 1000, {"units": "kHz"})}).to_netcdf("a.nc")
    return ["a.nc"]


@register_layout
def write_earlier_dataset_and_a_new_sweep_in_metres(sweep):
    import_dataset(
        write_csv(sweep.long[:70].assign(T=20)), out="old.nc", parameters="d (mm),h (mm),T"
    )
    new = sweep.long[70:].assign(d=sweep.long.d / 1000, T=20, freq=sweep.long.freq * (1 + 1e-7))
    return ["old.nc", write_csv(new.rename(columns={"d": "D (m)"}).iloc[:, ::-1], "new.csv")]


def write_keyed_directory(sweep, name, keys):
    runs = write_directory(sweep, lambda i, d, h: name.format(i))
    table = sweep.designs.assign(**keys).sample(frac=1, random_state=0).reset_index(drop=True)
    return [runs, write_csv(table, index=True)]


@register_layout
def write_text_key_beside_an_index(sweep):
    return write_keyed_directory(sweep, "dp{}", {"Variant": [f"DP {i}" for i in range(12)]})


@register_layout
def write_numeric_key_under_any_name(sweep):
    return write_keyed_directory(sweep, "out_{:03}", {"Punkt": range(12)})


@register_layout
def write_long_with_a_key_shared_with_the_designs(sweep):
    spectra = sweep.long[["freq", "TL"]].assign(Punkt=np.repeat(range(12), 10))
    return [write_csv(spectra), write_csv(sweep.designs.assign(Punkt=range(12))[::-1], "x.csv")]


@register_layout
def write_pandas_range_headers_without_index(sweep):
    files = [
        write_csv(pd.DataFrame(a), f"{n}.csv") for n, a in enumerate([sweep.x, sweep.tl, sweep.f])
    ]
    return [*files, {"parameters": "d,h"}]


@register_layout
def write_directory_with_numbered_constants(sweep):
    def make_table(sweep, i):
        return sweep.long[10 * i : 10 * i + 10].assign(a1=1.5, a2=2.5)

    return [write_directory(sweep, lambda i, d, h: i, make_table)]


@register_layout
def write_npz_for_each_design_with_an_unrelated_vector(sweep):
    Path("runs").mkdir()
    for i, (d, h) in enumerate(sweep.x):
        np.savez(f"runs/{i}.npz", d=d, h=[h], freq=sweep.f, TL=sweep.tl[i], mesh=np.ones(7))
    return ["runs"]


@register_layout
def write_mat_with_a_cell_for_each_spectrum(sweep):
    cells, mixed = np.empty(12, object), np.array([1.0, "text", np.eye(2)], object)
    cells[:] = list(sweep.tl)
    fields = {"d": sweep.x[:, 0], "h": sweep.x[:, 1], "f": sweep.f, "TL": cells}
    scipy.io.savemat(
        "a.mat", fields | {"notes": mixed, "title": "sweep", "empty": [], "T": np.ones((10, 4))}
    )
    return ["a.mat"]


@register_layout
def write_mat_73_with_matlab_objects(sweep):
    files = write_mat_73(sweep)
    with h5py.File("a.mat", "r+") as file:
        for name in ("string", "table"):
            file[name] = np.array([[0xDD000000, 2, 1, 1, 1, 1]], "u4")
            file[name].attrs["MATLAB_class"] = np.bytes_(name)
    return files


@register_layout
def write_netcdf_with_unrelated_variables(sweep):
    variables = {
        "d": ("run", sweep.x[:, 0]),
        "h": ("run", sweep.x[:, 1]),
        "TL": (("run", "f"), sweep.tl),
    }
    variables |= {
        "p": (("run", "f", "i", "j"), np.ones((12, 10, 2, 2))),
        "t": (("run", "f"), sweep.tl * 1j),
    }
    xr.Dataset(variables, {"f": sweep.f}).to_netcdf("a.nc", auto_complex=True)
    return ["a.nc"]


@register_layout
def write_workbook_with_an_unrelated_sheet(sweep):
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"mass": np.sqrt(range(12))}).to_excel(book, sheet_name="notes", index=False)
        sweep.long.to_excel(book, sheet_name="sweep", index=False)
    return ["a.xlsx"]


@register_layout
def write_npz_with_frequencies_under_another_name(sweep):
    np.savez("a.npz", d=sweep.x[:, 0], h=sweep.x[:, 1], w=sweep.f, TL=sweep.tl)
    return ["a.npz", {"frequency": "w"}]


@pytest.mark.parametrize("write", LAYOUTS)
def test_every_layout_gives_the_same_dataset(sweep, write):
    files = write(sweep)
    options = files.pop() if isinstance(files[-1], dict) else {}
    import_dataset(*files, out="out.nc", **options)
    dataset = read_dataset(Path("out.nc"))
    order, expected = np.argsort(dataset.designs[:, 0]), np.argsort(sweep.x[:, 0])
    assert (dataset.space.names, dataset.response, dataset.unit) == (("d", "h"), "tl", "dB")
    np.testing.assert_array_equal(dataset.frequencies, sweep.f)
    np.testing.assert_array_equal(dataset.designs[order], sweep.x[expected])
    np.testing.assert_array_equal(dataset.spectra[order], sweep.tl[expected].astype("f4"))


@pytest.mark.parametrize("write", [write_npz_in_parts, write_mat_with_a_struct_for_each_part])
def test_arrays_in_three_parts_keep_their_split(sweep, write):
    dataset = import_dataset(write(sweep)[0], out="out.nc")
    for part, rows in zip(("train", "validation", "test"), PARTS.values(), strict=True):
        np.testing.assert_array_equal(dataset.samples("main", part).designs, sweep.x[rows])


def test_omitted_vector_is_reported(sweep, capsys):
    np.savez("a.npz", X=sweep.x, y=sweep.tl, freqs=sweep.f, test_idx=np.arange(3))
    import_dataset("a.npz", out="out.nc")
    assert "Left out (no row for each design): a.npz (test_idx)." in capsys.readouterr().err


def write_two_pairs_of_arrays(sweep):
    np.savez("a.npz", X=sweep.x[:7], Y=sweep.tl[:7], X2=sweep.x[7:], Y2=sweep.tl[7:], freqs=sweep.f)
    return ["a.npz"]


def write_other_frequencies_for_testing(sweep):
    parts = {
        "X_train": sweep.x[:7],
        "y_train": sweep.tl[:7],
        "X_test": sweep.x[7:],
        "y_test": sweep.tl[7:],
    }
    np.savez("a.npz", **parts, train_freq=sweep.f, test_freq=sweep.f + 1)
    return ["a.npz"]


def write_decimals_after_underscores(sweep):
    return [write_directory(sweep, lambda i, d, h: f"d{d}_h{h}".replace(".", "_"))]


def write_a_sheet_for_each_response(sweep):
    with pd.ExcelWriter("a.xlsx") as book:
        for name in ("TL", "Absorption"):
            make_wide_table(sweep, str).to_excel(book, sheet_name=name, index=False)
    return ["a.xlsx"]


def write_transposed_square_block(sweep):
    np.savez("a.npz", X=sweep.x[:10], Y=(sweep.x[:10, :1] + np.log10(sweep.f)).T, freqs=sweep.f)
    return ["a.npz"]


def write_parameters_as_the_first_rows(sweep):
    rows = pd.DataFrame(np.vstack([sweep.x.T, sweep.tl.T]), ["d", "h", *sweep.f])
    return [write_csv(rows, index=True, header=False)]


def write_row_of_means(sweep):
    table = make_wide_table(sweep, str)
    table.loc["Mean"] = table.mean()
    return [write_csv(table, index=True, index_label="No.")]


def write_row_of_means_in_another_language(sweep):
    table = make_wide_table(sweep, str).rename(index="run {}".format)
    table.loc["keskiarvo"] = table.mean()
    return [write_csv(table, index=True, index_label="Ajo")]


def write_key_with_a_typing_error(sweep):
    return write_keyed_directory(sweep, "dp{}", {"Variant": [f"DP {i or 77}" for i in range(12)]})


def write_first_design_failed(sweep):
    table = make_wide_table(sweep, str).astype(object)
    table.iloc[0, 2:] = "failed"
    return [write_csv(table)]


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (write_decimals_after_underscores, "as in d=1.5_h=2.csv"),
        (write_a_sheet_for_each_response, "one response at a time"),
        (write_transposed_square_block, "Y is square"),
        (write_two_pairs_of_arrays, "Y2 looks like more spectra"),
        (write_other_frequencies_for_testing, "train_freq differs from test_freq"),
        (write_parameters_as_the_first_rows, "may not be frequencies"),
        (write_row_of_means, "line 14: No. is 'Mean'"),
        (write_row_of_means_in_another_language, "line 14 summarizes"),
        (write_key_with_a_typing_error, "one to one: dp0"),
        (write_first_design_failed, "line 2: 100.0 is 'failed'"),
        (lambda sweep: [write_csv(make_wide_table(sweep, lambda f: f / 1000))], "--frequency kHz"),
        (
            lambda sweep: [
                write_csv(pd.concat([make_wide_table(sweep, str).assign(m=m) for m in "ab"]))
            ],
            "holds words",
        ),
    ],
)
def test_ambiguous_layout_is_refused(sweep, write, message):
    with pytest.raises(InputError, match=message):
        import_dataset(*write(sweep), out="out.nc")


def test_netcdf_grid_over_two_parameters_gives_a_design_per_point(sweep):
    axes = {"d": [1.0, 2.0, 3.0], "frequency": sweep.f, "h": [0.1, 0.2, 0.3, 0.4]}
    d, f, h = (xr.DataArray(values, {name: values}) for name, values in axes.items())
    (d * f + h).to_dataset(name="tl").to_netcdf("a.nc")
    dataset = import_dataset("a.nc", out="out.nc")
    assert len(dataset) == 12
    expected = dataset.designs[:, :1] * sweep.f + dataset.designs[:, 1:]
    np.testing.assert_allclose(dataset.spectra, expected, rtol=1e-6)


@pytest.mark.parametrize(("name", "is_wide"), [("e.csv", False), ("e.csv", True), ("e.npz", False)])
@pytest.mark.parametrize("designs", [10, 12])
def test_exported_dataset_is_imported_with_its_split(sweep, name, is_wide, designs):
    table = sweep.long.assign(freq=np.tile(np.arange(1, 11), 12))[: 10 * designs]
    original = import_dataset(write_csv(table), out="a.nc", frequency="Hz", seed=5)
    again = import_dataset(export_dataset("a.nc", name, wide=is_wide), out="b.nc")
    for field in ("designs", "spectra", "frequencies"):
        np.testing.assert_array_equal(getattr(again, field), getattr(original, field))
    np.testing.assert_array_equal(again.splits["main"], original.splits["main"])
    assert again.space == original.space
