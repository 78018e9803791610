import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture
def expected(tmp_path, monkeypatch):
    """Unpack the files that 0.2.0 stored in the working directory, and return its own readings."""
    shutil.unpack_archive(Path(__file__).with_name("stored.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text(encoding="utf-8"))
