"""`acoubench verify`: recompute a submission's scores from its answers and the local labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from acoubench.datasets.dataset import Dataset
from acoubench.datasets.registered import DatasetReference, load_dataset
from acoubench.harness import registry
from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError
from acoubench.harness.files import compute_file_digest, reject_overwriting_inputs
from acoubench.harness.terminal import format_command
from acoubench.leaderboard.published import SUBMISSIONS_DIRECTORY_NAME
from acoubench.records.schema import SummaryResult
from acoubench.records.summaries import SCORE_CHECKED
from acoubench.tasks.base import InvalidAnswersError

from .archive import Submission
from .manifest import Result
from .publication import publish_results
from .rescoring import RescoredResult, create_task

# Summaries keep five digits of each case's score, and labels round differently between machines.
RELATIVE_TOLERANCE = 2e-4
ABSOLUTE_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Verdict:
    """Whether one result or entry passed, with a sentence on each finding."""

    title: str
    ok: bool
    findings: tuple[str, ...]

    def __str__(self) -> str:
        return "\n  ".join([f"{self.title}: {'ok' if self.ok else 'FAILED'}", *self.findings])


@dataclass(frozen=True, repr=False)
class Verification:
    """The verdicts on a submission. It is true if all are `ok`."""

    verdicts: list[Verdict]

    @property
    def ok(self) -> bool:
        return all(verdict.ok for verdict in self.verdicts)

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return "\n".join(map(str, self.verdicts))


def verify(
    submission: str | Path,
    out: str | Path | None = None,
    *,
    datasets: Sequence[DatasetReference] | DatasetReference = (),
) -> Verification:
    """Recompute every score, and solve every proposed design. No code of the submitter's runs.

    Args:
        out: The directory that gets the results, marked `score-checked`, if all of them pass.
        datasets: Any datasets that no installed plugin registers.
    """
    opened, datasets_by_id = open_submission(submission, out, datasets)
    verification, rescored = check_scores(opened, datasets_by_id)
    if out and verification.ok:
        key = compute_file_digest(opened.path)
        publish_results(rescored, opened.manifest.provenance, SCORE_CHECKED, key, Path(out))
    return verification


def format_verify_advice(path: Path) -> str:
    """Return the command that verifies the submission `path`, with the datasets that it needs."""
    results, registered = Submission.read(path).manifest.results, registry.get_names("dataset")
    file_based = {
        result.dataset_id: result.dataset
        for result in results
        if not (result.dataset in registered and result.dataset_id.startswith(result.dataset))
    }
    options = [word for _ in file_based for word in ("--dataset", "FILE.nc")]
    command = format_command("acoubench", "verify", path, *options)
    if not file_based:
        return command
    return f"{command}, with the file of {' and of '.join(file_based.values())}"


def open_submission(
    path: str | Path,
    out: str | Path | None,
    datasets: Sequence[DatasetReference] | DatasetReference,
) -> tuple[Submission, dict[str, Dataset]]:
    """Read a submission, and load its datasets by identity. It may name no dataset file."""
    references = [datasets] if isinstance(datasets, str | Path | Dataset) else datasets
    reject_overwriting_inputs([out and Path(out, SUBMISSIONS_DIRECTORY_NAME)], [path, *references])
    submission = Submission.read(Path(path))
    loaded = list(map(load_dataset, references))
    found = {identity: dataset for dataset in loaded for identity in dataset.accepted_ids}
    for result in submission.manifest.results:
        if result.dataset_id not in found and result.dataset in registry.get_names("dataset"):
            loaded.append(load_dataset(result.dataset))
            found |= dict.fromkeys(loaded[-1].accepted_ids, loaded[-1])
        if result.dataset_id not in found:
            identities = ", ".join(dataset.identity for dataset in loaded) or "none"
            raise InputError(
                f"{submission.path} was scored on {result.dataset} with the identity "
                f"{result.dataset_id}, which is not here (found: {identities}). "
                "Install that version's plugin, or give its file with --dataset FILE.nc."
            )
    return submission, found


def check_scores(
    submission: Submission, datasets: Mapping[str, Dataset]
) -> tuple[Verification, list[RescoredResult]]:
    verdicts, rescored = [], []
    for index, claim in enumerate(submission.manifest.results):
        dataset, task = datasets[claim.dataset_id], create_task(claim)
        title = f"{claim.title}, seed {claim.seed}"
        answers = submission.read_answers(index, task.get_max_answer_bytes(dataset))
        try:
            recomputed = task.score_answers(dataset, answers, claim.seed)
        except InvalidAnswersError as error:
            verdicts.append(Verdict(title, False, (str(error),)))
            continue
        differences = tuple(_find_differences(claim, recomputed))
        findings = differences or tuple(_describe_agreement(claim, recomputed))
        verdicts.append(Verdict(title, not differences, findings))
        # The table is named after the local dataset, and not by the submitter.
        local = claim.model_copy(update={"dataset": dataset.name, "dataset_id": dataset.identity})
        rescored.append(RescoredResult(local, task, recomputed, task.format_variant(dataset)))
    return Verification(verdicts), rescored


def format_primary_score(result: SummaryResult, value: float) -> str:
    return f"{result.primary.name} {value:.4g} {result.primary.unit}".rstrip()


def _find_differences(claim: Result, recomputed: SummaryResult) -> Iterator[str]:
    for name, score in recomputed.scores.items():
        claimed = claim.scores.get(name)
        if claimed is not None and (score is None or not _is_close(claimed, score)):
            found = "has no value" if score is None else f"is {score:.6g}"
            yield f"{name} is given as {claimed:.6g}, but {found} when recomputed."
    name, case_count = recomputed.primary.name, len(recomputed.case_scores)
    if len(claim.errors) != case_count:
        yield f"It gives {name} for {len(claim.errors):,} cases, expected {case_count:,}."
    elif count := np.count_nonzero(~_is_close(claim.errors, recomputed.case_scores)):
        yield f"The values of {name} for {count:,} of {case_count:,} cases differ when recomputed."


def _describe_agreement(claim: Result, recomputed: SummaryResult) -> Iterator[str]:
    claimed = {name for name, score in claim.scores.items() if score is not None}
    primary = format_primary_score(recomputed, recomputed.case_scores.mean())
    yield f"All scores agree, as do those of {len(recomputed.case_scores):,} cases: {primary}."
    if omitted := sorted(claimed - recomputed.scores.keys()):
        yield f"Left out, as no metric here computes them: {', '.join(omitted)}."


def _is_close(claimed: ArrayLike, recomputed: ArrayLike) -> Array:
    return np.isclose(claimed, recomputed, RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE)
