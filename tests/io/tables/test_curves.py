import openpyxl
import pandas as pd
import pytest

from acoubench.harness.contracts import Axis
from acoubench.harness.errors import InputError
from acoubench.io.tables.curves import read_curve


@pytest.fixture
def read_text_curve(tmp_path):
    def read_text_curve(text, column=None):
        (tmp_path / "curve.txt").write_text(text, encoding="utf-8")
        return [values.tolist() for values in read_curve(tmp_path / "curve.txt", column)]

    return read_text_curve


@pytest.mark.parametrize(
    "text",
    [
        "frequency_hz,tl_db\n500,2.5\n1000,10\n",
        "500 2.5\n1000 10\n",
        "f (Hz), TL (dB)\n500, 2.500\n1000, 10.000\n",
        "Target\n\nTL (dB);f (kHz);Absorption\n10;1;0,1\n2,5;0,5;0,2\n",
        "Frequenz [Hz];Dämmung\n500;2,5\n1.000,0;10\n",
        "x,y\n500,2.5\n1000,10\n",
        "frequency_hz,tl_db,valid\n0,nan,0\n500,2.5,1\n1000,10,1\n2000,99,0\n",
        "500+0i 2.5+0i 0.43+-0.11i\n1000+0i 10+0i (1+2j)\n",
        "% Model,a.mph\n% freq (Hz),10*log10(acpr.port1.P_in/acpr.port2.P_out)\n500,2.5\n1E3,10\n",
    ],
)
def test_curve_formats_give_the_same_values(read_text_curve, text):
    assert read_text_curve(text) == [[500, 1000], [2.5, 10]]


def test_column_selects_one_of_several_curves(read_text_curve):
    text = "frequency_hz,design_1,design_2\n1,2,3\n4,5,6\n"
    assert read_text_curve(text, "Design_2") == read_text_curve(text, "3") == [[1, 4], [3, 6]]
    with pytest.raises(InputError, match="several curves: design_1, design_2"):
        read_text_curve(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("f;tl\n500;10\n1.000;20\n", "line 3: f is '1.000'"),
        ("f,tl\n500,10\n600,\n700,3\n", "line 3: tl has no value"),
        ("f,tl\nabout 500,10\n600,2\n700,3\n", "line 2: f is 'about 500'"),
        ("f,tl\n500,10\n500,20\n", "500 Hz twice, on lines 2 and 3"),
        ("f,tl\n500,1+2i\n600,3\n", "not complex"),
        ("f (mm),tl\n500,1\n600,3\n", "cannot be converted to Hz"),
        ("f,tl\n-500,1\n600,3\n", "cannot be negative"),
        ("100,200,300\n5,6,7\n", "a row for each frequency"),
        ("9,100\n5,200\n7,300\n", "no frequency column"),
        ("f\n100\n200\n", "no column of values"),
    ],
)
def test_invalid_curve_is_refused_with_its_cause(read_text_curve, text, message):
    with pytest.raises(InputError, match=message):
        read_text_curve(text)


def test_workbook_numbers_stored_as_text_are_parsed(tmp_path):
    def read_rows(*rows):
        book = openpyxl.Workbook()
        for row in [["f (Hz)", "TL"], ["Hz", "dB"], [500, 1.125], *rows]:
            book.active.append(row)
        book.save(tmp_path / "a.xlsx")
        return read_curve(tmp_path / "a.xlsx")[1].tolist()

    assert read_rows([600, "2,5"], [700, "3,125"]) == read_rows([600, "2.5"], [700, "3.125"])
    assert read_rows([600, "2,5"], [700, "3,125"]) == [1.125, 2.5, 3.125]
    for thousand in ("1.000", "1,000"):
        with pytest.raises(InputError, match=f"line 4: f .* is '{thousand}"):
            read_rows([thousand, 2], [2000, 3])


def test_curve_of_another_quantity_is_refused_unless_it_is_named(tmp_path):
    (path := tmp_path / "curve.csv").write_text("frequency_hz,absorption\n100,0.2\n200,0.4\n")
    with pytest.raises(InputError, match="absorption is another response"):
        read_curve(path)
    assert read_curve(path, "absorption")[1].tolist() == [0.2, 0.4]
    path.write_text("frequency_hz,tl_db,absorption\n100,12,0.2\n200,14,0.4\n")
    assert read_curve(path, response="absorption")[1].tolist() == [0.2, 0.4]


def test_header_with_line_breaks_keeps_its_units(reference_data):
    frequencies, values = read_curve(reference_data / "inputs/target_wrapped.csv")
    assert (frequencies.tolist(), values.tolist()) == ([1000, 2000], [12, 14])


def test_coefficient_is_not_read_as_decibels(reference_data):
    path = reference_data / "inputs/target_coefficient.csv"
    with pytest.raises(InputError, match=r"Transmission coefficient .* or name this column"):
        read_curve(path)
    assert read_curve(path, "Transmission coefficient")[1].tolist() == [0.1, 0.01]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("f,tl\n1,10\n2,20\n", "state no unit"),
        ("f (Hz)\ttl\n900\t10\n1.000\t20\n", "line 3: f .* is '1.000'"),
        ("f (Hz)\ttl\n1.000\t10\n2.000\t20\n", "line 2: f .* is '1.000'"),
        ("f,Power, port 1,tl\n500,0.2,10\n600,0.3,20\n", "has 4 cells, and the rows have 3"),
        ("f,tl\n500,10\n600,20\nAverage,15\n", "line 4: f is 'Average'"),
        ("f,p (Pa)\n500,10\n600,20\n", "is not in dB"),
    ],
)
def test_ambiguous_curve_is_refused(read_text_curve, text, message):
    with pytest.raises(InputError, match=message):
        read_text_curve(text)


@pytest.mark.parametrize(
    "text",
    [
        ",0,1\n0,500.0,2.5\n1,1000.0,10.0\n",
        "0,1\n500.0,2.5\n1000.0,10.0\n",
        ",frequency_hz,tl_db\n0,500,2.5\n1,1000,10\n",
        "Points:\t2\nAmplitudeUnit:\tdB\n\n500\t2.5\n1000\t10\n",
        "f tl\n500 2.5\n# the run was resumed here\n1000 10\n",
        "frequency_hz,tl_db,extrapolated\n+500,2.5,1\n+1000,10,1\n",
        "frequency_hz,predicted_tl_db,target_db,predicted_by\n500,2.5,,mlp\n1000,10,9,mlp\n",
    ],
)
def test_indices_comments_and_marks_are_ignored(read_text_curve, text):
    assert read_text_curve(text) == [[500, 1000], [2.5, 10]]


@pytest.mark.parametrize("header", ["absorption", "absorption (%)"])
def test_percent_cells_are_fractions_under_any_header(tmp_path, header):
    book = openpyxl.Workbook()
    for row in [["f (Hz)", header], [500, 0.25], [1000, 0.5]]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 2).number_format = "0.0%"
    book.save(tmp_path / "a.xlsx")
    (tmp_path / "a.csv").write_text(f"f (Hz),{header}\n500,25.0%\n1000,50%\n")
    for name in ("a.xlsx", "a.csv"):
        assert read_curve(tmp_path / name, response="absorption")[1].tolist() == [0.25, 0.5]


def test_dataframe_is_read_along_another_axis():
    frame = pd.DataFrame({"reflectance": [0.5, 0.25]}, pd.Index([0.7, 0.4], name="wavelength (um)"))
    points, values = read_curve(frame, response="reflectance", axis=Axis("wavelength", "nm"))
    assert (points.tolist(), values.tolist()) == ([400, 700], [0.25, 0.5])
