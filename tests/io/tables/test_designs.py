import numpy as np
import openpyxl
import pytest

from acoubench.harness.contracts import DesignSpace, Parameter
from acoubench.harness.errors import InputError
from acoubench.io.tables.designs import read_designs

SPACE = DesignSpace(tuple(Parameter(name, 0, 100) for name in ("R", "r", "h_m")))
EXPECTED = [[7.4, 1.125, 2.0], [1234.5, -0.5, 3.0]]

FORMATS = {
    "clean": "R,r,h_m\n7.4,1.125,2\n1234.5,-0.5,3\n",
    "windows": "\ufeffR,r,h_m\r\n7.4,1.125,2\r\n\r\n1234.5,-0.5,3\r\n,,\r\n",
    "old mac": "R,r,h_m\r7.4,1.125,2\r1234.5,-0.5,3",
    "decimal commas": "sep=;\nR;r;h_m\n7,4;1,125;2\n1.234,5;-0,5;3\n",
    "quoted": '"R","r","h_m"\n"7.4", "1.125","2"\n"1,234.5","−0.5","3"\n',
    "title": "My designs,,\nExported,2024-03-01,\nRun,5,\n,,\nR,r,h_m\n7.4,1.125,2\n1234.5,-.5,3\n",
    "another order": "H_M\tnote\tr\tR\n2\tfirst, best\t1.125\t7.4\n3\t\t-0.5\t1234.5\n",
    "units": "R (m),r [µm],h_m_cm\n0.0074,1125,0.2\n1.2345,-500,0.3\n",
    "row of units": "R,r,h_m\nm,mm,cm\n0.0074,1.125,0.2\n1.2345,-0.5,0.3\n",
    "comsol": "% Model:  a\n% R (mm)   r (mm)   h_m (mm)\n7.4   1.125   2+0i\n1234.5  -0.5  3\n",
    "numbered names": "name\tR\tr\th_m\npart 1\t7.4\t1.125\t2\npart 2\t1234.5\t-0.5\t3\n",
    "spaced bars": "name | R | r | h_m\npart 1 | 7.4 | 1.125 | 2\npart 2 | 1234.5 | -0.5 | 3\n",
    "ragged": "R,r,h_m,note\n7.4,1.125,2\n   \n1234.5,-0.5,3,ok,\n",
}


@pytest.fixture
def write_table(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "designs.csv").write_bytes(text.encode(encoding))
        return tmp_path / "designs.csv"

    return write


@pytest.mark.parametrize("name", FORMATS)
def test_table_formats_give_the_same_designs(write_table, name):
    assert read_designs(write_table(FORMATS[name]), SPACE).tolist() == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_excel_encodings_are_decoded(write_table, encoding):
    assert read_designs(write_table(FORMATS["units"], encoding), SPACE).tolist() == EXPECTED


def test_workbook_title_and_unrelated_sheet_are_ignored(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Version", 2])
    sheet = book.create_sheet("designs")
    for row in [["Designs"], [], [None, "R", "r", "h_m"], *([None, *row] for row in EXPECTED)]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read_designs(tmp_path / "a.xlsx", SPACE).tolist() == EXPECTED


@pytest.mark.parametrize("cell", ["", "n/a", "#DIV/0!", "about 2", "inf", "1+2i", '"1,234"', "(3)"])
@pytest.mark.parametrize("row", [0, 1])
def test_invalid_cell_becomes_nan(write_table, cell, row):
    rows = [["1.5", "2", "3"], ["4", "5", "6"], ["7", "8", "9"]]
    expected = np.array(rows, float)
    rows[row][0], expected[row, 0] = cell, np.nan
    text = "\n".join(["R,r,h_m", *map(",".join, rows)])
    np.testing.assert_array_equal(read_designs(write_table(text), SPACE), expected)


def test_given_values_fill_only_missing_columns(write_table):
    assert read_designs(write_table("r\n2\n"), SPACE, {"R": 1, "r": 9, "h_m": 3}).tolist() == [
        [1, 2, 3]
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("R,h_m\n1,2\n", "no column for r\\."),
        ("1,2,3\n", "row of names"),
        ("R,r,h_m,r\n1,2,3,4\n", "which column is r"),
        ("R (kg),r,h_m\n1,2,3\n", "cannot be converted to mm"),
        ("R,r,h_m\n7,4,1,1,2\n", "line 2 has 5 cells"),
        ("R r h_m\n1 2 3\n4 6\n7 8 9\n", "line 3 has 2 cells"),
        ("R,r,h_m\n", "no rows of numbers"),
        ("", "no rows of numbers"),
    ],
)
def test_invalid_table_is_refused_with_its_cause(write_table, text, message):
    with pytest.raises(InputError, match=message):
        read_designs(write_table(text), SPACE)


@pytest.mark.parametrize(
    "text",
    [
        '"R\n(m)","r\n(mm)",h_m\n0.0074,1.125,2\n1.2345,-0.5,3\n',
        "R,r,h_m\n7.4,1.125,2\n# run resumed, after a crash, at noon, again\n1234.5,-0.5,3\n",
        ",R,r,h_m\n0,7.4,1.125,2\n1,1234.5,-0.5,3\n",
    ],
)
def test_wrapped_headers_comments_and_indices_are_read(write_table, text):
    assert read_designs(write_table(text), SPACE).tolist() == EXPECTED


def test_row_of_averages_is_refused(write_table):
    with pytest.raises(InputError, match="line 4: name is 'Average'"):
        read_designs(write_table("name,R,r,h_m\na,1,2,3\nb,3,4,5\nAverage,2,3,4\n"), SPACE)


def test_row_of_nan_keeps_its_position(write_table):
    designs = read_designs(write_table("R,r,h_m\nNaN,NaN,NaN\n1,2,3\n"), SPACE)
    np.testing.assert_array_equal(designs, [[np.nan] * 3, [1, 2, 3]])


def test_column_without_any_number_is_refused(write_table):
    with pytest.raises(InputError, match=r"line 2: R is '7\.4 mm' .* units in the header"):
        read_designs(write_table("R,r,h_m\n7.4 mm,1,2\n8 mm,1,2\n"), SPACE)
