"""The submission file: a zip of JSON and safetensors, neither of which can hold code.

No member is extracted to disk, and none is read before its size has been checked.
"""

import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy
from pydantic import ValidationError

from acoubench.harness.errors import InputError
from acoubench.harness.files import write_output_file
from acoubench.tasks.base import Answers

from .manifest import FORMAT_VERSION, Manifest, Provenance, Result, format_first_error

MANIFEST_NAME = "submission.json"
MAX_FILE_BYTES = 20_000_000_000
MAX_MANIFEST_BYTES = 100_000_000
MAX_HEADER_BYTES = 10_000


@dataclass(frozen=True)
class Submission:
    """A submission file, and its validated manifest."""

    path: Path
    manifest: Manifest

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise InputError(f"There is no file {path}. Make one with: acoubench submit DIR")
        try:
            content = _read_member(path, MANIFEST_NAME, MAX_MANIFEST_BYTES)
            manifest = Manifest.model_validate_json(content)
        except ValidationError as error:
            cause = format_first_error(error)
            raise InputError(f"{path} is not a valid submission: {cause}") from None
        counts = Counter((result.table, result.model, result.seed) for result in manifest.results)
        for result in manifest.results:
            if counts[result.table, result.model, result.seed] > 1:
                raise InputError(f"{path} holds seed {result.seed} of {result.title} twice.")
        return cls(path, manifest)

    def read_answers(self, index: int, max_bytes: int) -> Answers:
        """Read the arrays of `manifest.results[index]`, unless they exceed `max_bytes`."""
        name = _get_answers_name(index)
        try:
            return safetensors.numpy.load(
                _read_member(self.path, name, MAX_HEADER_BYTES + max_bytes)
            )
        except (safetensors.SafetensorError, KeyError, AttributeError) as error:
            raise InputError(f"{name} of {self.path} is not arrays of numbers ({error}).") from None


def write_submission(
    path: Path, provenance: Provenance, entries: Iterable[tuple[Result, Answers]]
) -> None:
    results: list[Result] = []
    with write_output_file(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for result, answers in entries:
            contiguous = {name: np.asarray(array, order="C") for name, array in answers.items()}
            archive.writestr(_get_answers_name(len(results)), safetensors.numpy.save(contiguous))
            results.append(result)
        manifest = Manifest(format_version=FORMAT_VERSION, provenance=provenance, results=results)
        archive.writestr(MANIFEST_NAME, manifest.model_dump_json(indent=1), zipfile.ZIP_DEFLATED)


def _get_answers_name(index: int) -> str:
    return f"results/{index}.safetensors"


def _read_member(path: Path, name: str, max_bytes: int) -> bytes:
    _check_size(str(path), path.stat().st_size, MAX_FILE_BYTES)
    try:
        with zipfile.ZipFile(path) as archive:
            member = archive.getinfo(name)
            _check_size(f"{name} of {path}", member.file_size, max_bytes)
            # Only these two methods stop decompressing at the requested size.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("its compression is not deflate")
            with archive.open(member) as file:
                return file.read(member.file_size)
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        EOFError,
        RuntimeError,
        UnicodeError,
    ) as error:
        raise InputError(
            f"{path} is damaged, or is not a submission ({error}). Make one with: acoubench submit"
        ) from None


def _check_size(source: str, byte_count: int, max_bytes: int) -> None:
    if byte_count > max_bytes:
        raise InputError(f"{source} takes {byte_count:,} bytes, past its limit of {max_bytes:,}.")
