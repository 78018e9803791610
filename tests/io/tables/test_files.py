import io
import unicodedata
import zipfile

import h5py
import netCDF4
import numpy as np
import openpyxl
import pytest

from acoubench.harness.errors import InputError
from acoubench.io.tables import files, text
from acoubench.io.tables.files import read_table


def test_numbers_are_read_exactly_across_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_ROWS", 100)
    generator = np.random.default_rng(0)
    values = generator.normal(size=(700, 3)) * 10.0 ** generator.integers(-9, 9, (700, 3))
    for separator, decimal in [",.", ";,", "\t,", " ."]:
        rows = (separator.join(repr(v).replace(".", decimal) for v in r) for r in values.tolist())
        (tmp_path / "a.csv").write_text("\n\n".join([separator.join("abc"), *rows]))
        table = read_table(tmp_path / "a.csv")
        np.testing.assert_array_equal(table.frame.to_numpy(float), values)
        assert table.frame.index.tolist() == list(range(3, 1402, 2))


def write_huge_text(path):
    with path.open("wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)


def write_huge_netcdf(path):
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("n", 10**6)
        file.createVariable("tl", "f4", ("n", "n"), zlib=True)


def write_huge_workbook(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path)


def write_huge_mat(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("tl", (10**6, 10**6), "f8", chunks=(10, 10))
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3".ljust(124) + b"\x00\x02IM")


def write_huge_npz(path):
    header = io.BytesIO()
    declared = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, declared)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("tl.npy", header.getvalue())


@pytest.mark.parametrize(
    ("write", "suffix"),
    [
        (write_huge_text, ".csv"),
        (write_huge_netcdf, ".nc"),
        (write_huge_workbook, ".xlsx"),
        (write_huge_mat, ".mat"),
        (write_huge_npz, ".npz"),
    ],
)
def test_huge_size_is_refused_before_reading(tmp_path, write, suffix):
    write(tmp_path / f"huge{suffix}")
    with pytest.raises(InputError, match="past the limit"):
        read_table(tmp_path / f"huge{suffix}")


@pytest.mark.parametrize("suffix", [".csv", ".xls", ".xlsx", ".mat", ".npz", ".nc"])
def test_damaged_file_is_named_in_the_error(tmp_path, suffix):
    (tmp_path / f"bad{suffix}").write_bytes(bytes(range(256)) * 4)
    with pytest.raises(InputError, match=f"bad{suffix}"):
        read_table(tmp_path / f"bad{suffix}")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_byte_order_mark_is_refused(tmp_path, encoding):
    (tmp_path / "a.csv").write_text("f,tl\n100,1\n200,2\n", encoding)
    with pytest.raises(InputError, match="known encoding"):
        read_table(tmp_path / "a.csv")


def test_pickled_array_is_refused(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.array([{}, {}]))
    with pytest.raises(InputError, match="pickle"):
        read_table(tmp_path / "a.npz")


def test_repeated_values_are_categorical_and_errors_keep_their_line(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_ROWS", 100)
    rows = [f"{row // 70}.5,{row}.25" for row in range(450)]
    (tmp_path / "a.csv").write_text("\n".join(["a,b", *rows[:333], "# resumed", *rows[333:]]))
    frame = read_table(tmp_path / "a.csv").frame
    assert [str(dtype) for dtype in frame.dtypes] == ["category", "float64"]
    expected = np.column_stack([np.arange(450) // 70 + 0.5, np.arange(450) + 0.25])
    np.testing.assert_array_equal(frame.to_numpy(float), expected)
    for row in (400, 420):  # the first row of a chunk, and a later one
        (tmp_path / "a.csv").write_text("\n".join(["a,b", *rows[:row], "1,2,3,4,5", *rows[row:]]))
        with pytest.raises(InputError, match=f"line {row + 2} has [35] cells"):
            read_table(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("utf-8", "−d (µm)"),
        ("utf-16", "直径 (µm)"),
        ("cp1252", "Länge (µm)"),
        ("cp1252", "Ø Größe à 20\xa0°C – absorção (m²)"),
    ],
)
@pytest.mark.parametrize("row_count", [2, 20_000])
def test_header_is_decoded(tmp_path, encoding, name, row_count):
    (tmp_path / "a.csv").write_text(f"{name};f\n" + "1,5;200\n" * row_count, encoding)
    assert read_table(tmp_path / "a.csv").headers[0].text == unicodedata.normalize("NFKC", name)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("gbk", "孔径"),
        ("gbk", "d（m）"),
        ("gbk", "d (μm)"),
        ("cp932", "径"),
        ("cp932", "d (μm)"),
        ("cp949", "직경"),
        ("cp950", "直徑"),
        ("cp1251", "Диаметр"),
        ("cp1251", "d (м)"),
        ("cp1251", "d_мм"),
    ],
)
def test_other_code_page_is_refused_instead_of_read_as_cp1252(tmp_path, encoding, name):
    (tmp_path / "a.csv").write_text(f"{name};f\n1,5;200\n2,5;300\n", encoding)
    with pytest.raises(InputError, match="Save it as CSV UTF-8"):
        read_table(tmp_path / "a.csv")
