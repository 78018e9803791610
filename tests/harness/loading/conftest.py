import textwrap

import pytest


@pytest.fixture
def write_file(tmp_path, monkeypatch):
    """Return a function that writes a file in `tmp_path`, which is the working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "unused")  # so that sys.path is restored

    def write(name, text=""):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    return write
