"""A directory of records. Only coordinators write to it, and several may share it."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from acoubench.harness.errors import WriteError
from acoubench.harness.files import (
    atomic,
    compute_digest,
    compute_file_digest,
    prepare_output_directory,
)

from .checkpoint import delete_checkpoint
from .job import Job, to_json_object
from .outcome import Outcome
from .record import DamagedRecordError, Provenance, Record


class Store:
    """Reads, locks and writes the records below `directory`.

    Attributes:
        written_keys: The keys of the records that this instance wrote.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = prepare_output_directory(directory).absolute()
        self.written_keys: set[str] = set()

    def find_record(self, job: Job[Any]) -> Record | None:
        """Return the record of `job`, if it has the job's key and the status `ok`.

        Raises:
            DamagedRecordError: If the record or one of its files does not match its checksum.
        """
        try:
            record = Record.load(self.directory / job.record)
        except FileNotFoundError:
            return None
        if record.key != job.key or record.status != "ok":
            return None
        for name, expected in record.files.items():
            path = record.path.parent / name
            if not path.is_file() or compute_file_digest(path) != expected:
                raise DamagedRecordError(f"{path} is damaged or missing")
        return record

    def try_lock(self, job: Job[Any]) -> ExitStack | None:
        """Lock the record of `job` until the result is closed or this process ends.

        Return None if another run holds the lock.
        """
        from filelock import FileLock, Timeout  # slow to import, and a cached run never writes

        path, lock = self.directory / job.record, ExitStack()
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.enter_context(FileLock(_get_hidden_path(path, "lock")).acquire(blocking=False))
        except Timeout:
            return None
        checkpoint_name = self.get_checkpoint_path(job).name
        for name in os.listdir(path.parent):  # noqa: PTH208 (several times faster than glob)
            is_checkpoint = ".checkpoint" in name and name.startswith(f".{path.stem}.")
            if is_checkpoint and not name.startswith(checkpoint_name):
                path.with_name(name).unlink()  # of other code or settings
        return lock

    def get_checkpoint_path(self, job: Job[Any]) -> Path:
        return _get_hidden_path(self.directory / job.record, f"{job.key[:16]}.checkpoint")

    def commit(
        self,
        job: Job[Any],
        outcome: Outcome,
        provenance: Provenance,
        dependencies: Mapping[str, Record],
    ) -> Record:
        """Write the record of `job` after its files, so that a record implies complete files.

        If a file in the key changed after `job.key` was computed, the record gets another key.
        """
        is_reusable = not job.code.is_modified() and all(
            dependencies[name].key == dependency.key
            for name, dependency in job.dependencies.items()
        )
        observed_inputs = dict(outcome.observed_inputs)
        for dependency in dependencies.values():
            observed_inputs |= dependency.observed_inputs
        record = Record(
            self.directory / job.record,
            job.key if is_reusable else f"{job.key}-edited",
            outcome.status,
            outcome.error,
            to_json_object(job.subject),
            to_json_object(outcome.output.result),
            {name: compute_digest(content) for name, content in outcome.output.files.items()},
            provenance,
            observed_inputs,
            compute_dependency_digest(dependencies),
        )
        files = dict(outcome.output.files)
        if outcome.status != "ok":
            files[record.traceback_path.name] = outcome.traceback.encode(errors="replace")
        superseded_names = _list_file_names(record.path) - files.keys()
        try:
            for name, content in {**files, record.path.name: record.to_json()}.items():
                with atomic(record.path.parent / name) as temporary:
                    temporary.write_bytes(content)
        except WriteError as error:
            raise WriteError(f"{error} Finished jobs are kept.") from error
        for name in superseded_names:
            (record.path.parent / name).unlink(missing_ok=True)
        if outcome.status == "ok" or not is_reusable:
            delete_checkpoint(self.get_checkpoint_path(job))
        self.written_keys.add(job.key)
        return record


def compute_dependency_digest(dependencies: Mapping[str, Record]) -> str:
    """Return a digest that changes when one of `dependencies` is recomputed, or "" for none."""
    if not dependencies:
        return ""
    times = sorted(record.provenance.get("finished", "") for record in dependencies.values())
    return compute_digest(" ".join(times))[:16]


def _get_hidden_path(record_path: Path, suffix: str) -> Path:
    return record_path.with_name(f".{record_path.stem}.{suffix}")


def _list_file_names(record_path: Path) -> set[str]:
    """Return the names of the files of the record at `record_path`, if there is one."""
    with suppress(FileNotFoundError, DamagedRecordError):
        record = Record.load(record_path)
        return {Path(name).name for name in record.files} | {record.traceback_path.name}
    return set()
