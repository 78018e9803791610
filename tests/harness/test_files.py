import errno
import os
from pathlib import Path

import pytest

from acoubench.harness import files
from acoubench.harness.errors import InputError, WriteError
from acoubench.harness.files import (
    atomic,
    check_output_path,
    reject_overwriting_inputs,
    slugify,
    write_output_file,
)


@pytest.fixture
def output_path(tmp_path, monkeypatch):
    """A file that acoubench wrote, containing `old`."""
    monkeypatch.setenv("ACOUBENCH_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(files, "REPLACE_RETRY_DELAYS_SECONDS", (0, 0))
    path = tmp_path / "out" / "spectra.csv"
    write_text(write_output_file, path, "old")
    return path


def write_text(writer, path, text):
    with writer(path) as temporary:
        temporary.write_text(text)


def read_directory(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


def lock_file(monkeypatch, path, failure_count=100):
    """Make replacing `path` fail as it does on Windows while another program has it open."""
    replace, failures = Path.replace, iter(range(failure_count))

    def replace_unless_locked(source, destination):
        if destination == path and next(failures, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied", str(source))
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", replace_unless_locked)


@pytest.mark.parametrize("writer", [atomic, write_output_file])
@pytest.mark.parametrize("names_temporary", [False, True])
def test_full_disk_error_names_destination_and_keeps_content(output_path, writer, names_temporary):
    def fill_disk():
        with writer(output_path) as temporary:
            temporary.write_text("ne")
            filename = [str(temporary)] if names_temporary else []
            raise OSError(errno.ENOSPC, "No space left on device", *filename)

    with pytest.raises(WriteError) as caught:
        fill_disk()
    assert str(caught.value).startswith(
        f"Cannot write {output_path}: No space left on device. Free"
    )
    assert caught.value.errno == errno.ENOSPC
    assert read_directory(output_path.parent) == {"spectra.csv": "old"}


def test_error_about_another_file_is_not_attributed_to_destination(output_path):
    with pytest.raises(FileNotFoundError, match="missing"), atomic(output_path):
        output_path.with_name("missing").read_bytes()


def test_atomic_retries_a_briefly_locked_file(output_path, monkeypatch):
    lock_file(monkeypatch, output_path, failure_count=2)
    write_text(atomic, output_path, "new")
    assert read_directory(output_path.parent) == {"spectra.csv": "new"}


def test_atomic_reports_a_locked_file(output_path, monkeypatch):
    lock_file(monkeypatch, output_path)
    with pytest.raises(WriteError, match=r"spectra\.csv: it is open in another program"):
        write_text(atomic, output_path, "new")
    assert read_directory(output_path.parent) == {"spectra.csv": "old"}


def test_output_is_kept_under_another_name_if_destination_is_locked(output_path, monkeypatch):
    lock_file(monkeypatch, output_path)
    with pytest.raises(WriteError, match="open in another program") as caught:
        write_text(write_output_file, output_path, "new")
    fallback_path = Path(str(caught.value).partition("content is in ")[2].removesuffix("."))
    assert read_directory(output_path.parent) == {"spectra.csv": "old", fallback_path.name: "new"}


@pytest.mark.skipif(os.name != "nt", reason="only Windows locks an open file")
def test_file_that_is_open_on_windows_is_reported(output_path):
    with output_path.open(), pytest.raises(WriteError, match="open in another program"):
        write_text(write_output_file, output_path, "new")
    assert sorted(read_directory(output_path.parent).values()) == ["new", "old"]


@pytest.mark.parametrize("is_cache_writable", [True, False])
def test_output_is_replaced_only_until_the_user_edits_it(
    output_path, monkeypatch, is_cache_writable
):
    if not is_cache_writable:
        monkeypatch.setenv("ACOUBENCH_HOME", str(output_path / "below-a-file"))
    path = output_path.with_name("other.csv")
    for text in ("first", "second"):
        write_text(write_output_file, path, text)
    assert path.read_text() == "second"
    path.write_text("edited")
    with pytest.raises(InputError, match="not as acoubench wrote it"):
        check_output_path(path)


@pytest.fixture
def project_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data/nested").mkdir(parents=True)
    Path("data/nested/a.csv").touch()
    Path("b.csv").touch()
    Path("hardlink.csv").hardlink_to("b.csv")


@pytest.mark.usefixtures("project_directory")
@pytest.mark.parametrize(
    ("output", "source"),
    [
        ("b.csv", "data/../b.csv"),
        ("hardlink.csv", Path("b.csv")),
        ("data", "data/nested/a.csv"),
        ("data", Path("data/nested")),
        ("data", Path("data")),
        ("data/nested/a.csv", Path("data")),
    ],
)
def test_output_that_overlaps_an_input_is_rejected(output, source):
    with pytest.raises(InputError, match="would overwrite the input"):
        reject_overwriting_inputs([None, output], [3, source])


@pytest.mark.usefixtures("project_directory")
@pytest.mark.parametrize(
    ("output", "source"),
    [
        ("data", "b.csv"),
        ("data/new.csv", Path("data")),
        ("data/nested", Path("data")),
        ("data/nested/a.csv", "data"),  # the name of an entry
        ("b.csv", "x" * 5000),
        ("b.csv", "~unknown-user/\0"),
    ],
    ids=range(6),
)
def test_output_that_overlaps_no_input_is_accepted(output, source):
    assert reject_overwriting_inputs([output], [source]) is None


def test_slugs_are_distinct_bounded_and_valid_on_windows():
    texts = ["mlp", "MLP", "mlp[width=3]", "频率", "nul", "com1", "x" * 100, "x" * 101]
    slugs = [slugify(text, max_stem_length=24) for text in texts]
    assert slugs[0] == "mlp"
    assert len(set(slugs) - {"nul", "com1"}) == len(texts)
    assert max(map(len, slugs)) == 24 + 9
