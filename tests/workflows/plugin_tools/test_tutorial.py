"""The models and commands of docs/your-model.md, as they are printed."""

import re
from pathlib import Path

import pytest

import acoubench

PAGE = (Path(__file__).parents[3] / "docs/your-model.md").read_text(encoding="utf-8")
PROGRAMS, COMMANDS = (re.findall(rf"```{kind}\n(.*?)```", PAGE, re.S) for kind in ("python", "sh"))
MODELS = [code for code in PROGRAMS if "class MyModel" in code]


def test_three_commands_give_a_verified_submission(command):
    Path("my_model.py").write_text(MODELS[0], encoding="utf-8")
    lines = COMMANDS[0].splitlines()
    assert len(lines) == 3
    for line in lines:
        result = command(line.removeprefix("acoubench "))
        assert result.status == 0, result.out + result.err
    assert acoubench.verify("submission.zip", "board")
    tables = acoubench.build_leaderboard("board").tables
    assert [(table.dataset, table["my_model.py:MyModel"].rank) for table in tables] == [
        ("plate-stack-mini", 1),
        ("ring-maze", 1),
    ]


@pytest.mark.parametrize("code", MODELS, ids=lambda code: re.search(r"acoubench\.(\w+)", code)[1])
def test_each_model_is_short_and_conforms(code, tmp_path):
    assert len(code.splitlines()) < 15
    (tmp_path / "my_model.py").write_text(code, encoding="utf-8")
    (report,) = acoubench.check_plugin(f"{tmp_path}/my_model.py:MyModel")
    assert report.status == "ok", str(report)
