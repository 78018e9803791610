from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from acoubench import InputError, design

pytestmark = pytest.mark.usefixtures("short_global_search")

MAZE = {"d": 1.137, "R3": 5.512, "tw": 0.934, "lE": 2.4}


def read_directory(path):
    return {file.name: file.read_bytes() for file in Path(path).iterdir()}


def test_second_run_replaces_only_its_own_files(command, save_chamber_model):
    line = f"design {save_chamber_model()} --band 300-400:5 --out part"
    Path("part").mkdir()
    Path("part/notes.txt").write_text("Mine")
    assert command(line).status == command(line).status == 0
    Path("part/design.stl").write_text("Mine")
    before = read_directory("part")
    assert "design.stl exists" in command(line.replace(":5", ":6")).err
    assert read_directory("part") == before
    assert before["notes.txt"] == b"Mine"


@pytest.mark.parametrize("target", ["part/spectrum.csv", "part/../part/spectrum.csv", "link.csv"])
def test_target_in_the_output_directory_is_not_overwritten(tmp_path, save_chamber_model, target):
    model, out = save_chamber_model(), tmp_path / "part"
    design(model, bands=["300-400:5"], out=out)
    (tmp_path / "link.csv").hardlink_to(out / "spectrum.csv")
    before = read_directory(out)
    with pytest.raises(InputError, match="would overwrite the input"):
        design(model, tmp_path / target, out=out)
    assert read_directory(out) == before


def test_spectrum_file_has_each_worst_point_and_a_band_beyond_the_grid(tmp_path):
    bands = ["300-600:10", "1800-1850:10"]
    result = design("ring-maze[losses=false]", solver="tmm", bands=bands, fix=MAZE, out=tmp_path)
    table = pd.read_csv(tmp_path / "spectrum.csv", index_col="frequency_hz")
    for column, verdict in ("tl_db", result.verdict), ("as_built_db", result.as_built.verdict):
        assert (table["target_db"] - table[column]).max() == pytest.approx(verdict.error)
    assert result.verdict.worst_frequency not in result.grid
    assert np.diff(table.loc[1800:].index).max() <= 5
