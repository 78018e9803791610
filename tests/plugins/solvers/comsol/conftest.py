import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

CONFIG = """
[comsol]
{settings}

[parameters]
length = {{ low = 100, high = 400, unit = "mm", step = 0.5 }}
ratio = {{ low = 2, high = 8, unit = "" }}
"""
SETTINGS = {
    "model": "chamber.mph",
    "tl": "10*log10(acpr.port1.P_in/acpr.port2.P_out)",
    "frequencies": "100:1000:100",
}
MODEL = {
    "parameters": {"length": "0.2 [m]", "ratio": "3"},
    "chamber": ["length", "ratio"],
    "studies": ["Study 1"],
    "steps": ["Disabled Parametric", "Frequency"],
    "errors": {},
}


@dataclass
class ChamberFiles:
    """An expansion chamber model for the fake MPh, and its TOML file."""

    config: Path

    def write_config(self, **changes):
        settings = (SETTINGS | changes).items()
        lines = (f"{key} = {json.dumps(value)}" for key, value in settings if value is not None)
        self.config.write_text(CONFIG.format(settings="\n".join(lines)))

    def write_model(self, **changes):
        self.config.with_suffix(".mph").write_text(json.dumps(MODEL | changes))

    def get_calls(self, name):
        log = self.config.with_suffix(".log")
        entries = map(json.loads, log.read_text().splitlines() if log.exists() else [])
        return [entry for entry in entries if entry["call"] == name]


@pytest.fixture
def fake_mph_directory():
    return Path(__file__).parent / "fake_mph"


@pytest.fixture
def chamber(tmp_path, monkeypatch, fake_mph_directory):
    """Installs the fake COMSOL, and changes to a directory that contains `chamber.toml`."""
    directory = tmp_path / "Models, 100% [new]"
    directory.mkdir()
    (tmp_path / ("comsol.exe" if os.name == "nt" else "comsol")).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("ACOUBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.syspath_prepend(fake_mph_directory)
    monkeypatch.chdir(directory)
    chamber = ChamberFiles(directory / "chamber.toml")
    chamber.write_config()
    chamber.write_model()
    yield chamber
    assert "mph" not in sys.modules, "Only a worker may import MPh."
