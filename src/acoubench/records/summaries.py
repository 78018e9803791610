"""Finding and reading the summaries of jobs."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import ValidationError

from acoubench.harness.errors import InputError
from acoubench.harness.execution.record import Record

from .schema import Subject, SummaryResult

SUMMARY_FILE_NAME = "summary.json"
SCORE_CHECKED = "score-checked"
REPRODUCED = "reproduced"


class TableKey(NamedTuple):
    """What results must have in common to be compared.

    Attributes:
        verification: Empty for the results of a run, including a reproduced submission.
    """

    task: str
    track: str
    dataset_id: str
    split: str
    protocol: str
    verification: str

    @classmethod
    def from_subject(cls, subject: Subject) -> "TableKey":
        key = cls(*(getattr(subject, name) for name in cls._fields))
        return key._replace(verification="") if key.verification == REPRODUCED else key

    @classmethod
    def from_record(cls, record: Record) -> "TableKey":
        return cls.from_subject(Subject.model_validate(record.subject))


@dataclass(frozen=True, eq=False)
class Summary:
    """The result of one model and seed in one table.

    Attributes:
        record: Its status, files and provenance. Its untyped `result` is dropped to save memory.
        published: Whether it came with the package, and not from the user's directories.
    """

    record: Record = field(repr=False)
    subject: Subject
    result: SummaryResult = field(repr=False)
    published: bool = False

    @classmethod
    def from_record(cls, record: Record) -> "Summary":
        """Raise `InputError` if `record` is not a valid summary."""
        try:
            subject = Subject.model_validate(record.subject)
            result = SummaryResult.model_validate(record.result)
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
            raise InputError(f"{record.path} is not the summary of a job ({cause}).") from None
        scores = result.case_scores
        if record.status == "ok" and not (
            scores.ndim == 1 and scores.size and np.isfinite(scores).all()
        ):
            raise InputError(
                f"{record.path} is not the summary of a job (errors: expected a finite number "
                "for each case)."
            )
        return cls(replace(record, result={}), subject, result)

    @cached_property
    def table(self) -> TableKey:
        return TableKey.from_subject(self.subject)

    @property
    def model(self) -> str:
        return self.subject.model

    @property
    def seed(self) -> int:
        return self.subject.seed

    @property
    def verification(self) -> str:
        return self.subject.verification

    @property
    def finished(self) -> str:
        """The completion time in UTC and ISO 8601, so that later sorts higher."""
        return str(self.record.provenance.get("finished", ""))

    @property
    def ok(self) -> bool:
        return self.record.status == "ok"

    @cached_property
    def scores(self) -> dict[str, float]:
        """The scores that have a value."""
        return {name: score for name, score in self.result.scores.items() if score is not None}

    @property
    def machine(self) -> str:
        return self.result.ran_on.format_machine()


def read_summaries(directories: Sequence[Path]) -> tuple[list[Summary], list[str]]:
    """Return every summary below `directories`, and a note on each file that is unreadable."""
    if not directories:
        raise InputError("Name at least one directory of results.")
    for directory in directories:
        if not directory.is_dir():
            raise InputError(
                f"{directory} is not a directory. Name the --out directory of a run, or add a "
                "submission to one with: acoubench verify FILE --out DIR"
            )
    paths = {
        path.resolve(): path
        for directory in directories
        for path in directory.rglob(SUMMARY_FILE_NAME)
    }
    summaries, notes = read_summary_files(paths.values())
    if not summaries:
        names = ", ".join(map(str, directories))
        raise InputError(
            " ".join([f"No results in {names}.", *notes[:1], "Make some with: acoubench run quick"])
        )
    return summaries, notes


def read_summary_files(paths: Iterable[Path]) -> tuple[list[Summary], list[str]]:
    """Return the summaries at `paths`, and a note on each file that is unreadable."""
    summaries, notes = [], []
    with _pause_garbage_collection():
        for path in sorted(set(paths)):
            try:
                summaries.append(Summary.from_record(Record.load(path)))
            except (InputError, OSError) as error:
                notes.append(f"Left out: {str(error).removesuffix('.')}.")
    return summaries, notes


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Parsed JSON has no reference cycles, and searching it for them is a fifth of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
