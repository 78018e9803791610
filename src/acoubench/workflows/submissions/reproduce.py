"""`acoubench reproduce`: fit a submitted entry again, and test it on fresh designs."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from acoubench.datasets.dataset import Dataset
from acoubench.datasets.registered import DatasetReference
from acoubench.datasets.storage import write_dataset
from acoubench.harness import loading
from acoubench.harness.errors import InputError
from acoubench.harness.execution.executor import Resources
from acoubench.harness.files import (
    compute_file_digest,
    prepare_output_directory,
    reject_overwriting_inputs,
)
from acoubench.harness.spec import Spec
from acoubench.leaderboard.cells import format_toml_lines
from acoubench.leaderboard.published import SUBMISSIONS_DIRECTORY_NAME
from acoubench.records.summaries import REPRODUCED, Summary
from acoubench.workflows.run import run

from .collection import ModelLike, export_summary, register_models, remove_directories
from .holdout import add_fresh_designs, compute_least_credible_error
from .manifest import EXTERNAL_PROTOCOL, Result
from .publication import publish_results
from .rescoring import RescoredResult
from .verify import Verdict, Verification, check_scores, format_primary_score, open_submission

DEFAULT_FRESH_DESIGNS = 200
MIN_FRESH_DESIGNS, MAX_FRESH_DESIGNS = 30, 100_000

# The seeds of one model in one table.
Row = list[RescoredResult]


def reproduce(
    submission: str | Path,
    out: str | Path | None = None,
    *,
    models: Sequence[ModelLike] | ModelLike = (),
    datasets: Sequence[DatasetReference] | DatasetReference = (),
    designs: int = DEFAULT_FRESH_DESIGNS,
    seed: int | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
) -> Verification:
    """`verify`, then run each entry here. This runs the installed code that a submission names.

    Args:
        out: The directory that gets the refits of each entry that passes, marked `reproduced`.
        models: The code of each entry that is not installed. A submission never selects a file.
        designs: How many fresh designs to draw from `seed`, which by default is random.
    """
    if not MIN_FRESH_DESIGNS <= designs <= MAX_FRESH_DESIGNS or (seed or 0) < 0:
        raise InputError(
            f"designs is {designs:,} and seed is {seed}. Draw {MIN_FRESH_DESIGNS} to "
            f"{MAX_FRESH_DESIGNS:,} designs, with a seed of 0 or more."
        )
    names = register_models(models)
    model_files = [Spec.parse(name).file for name in names]
    reject_overwriting_inputs([out and Path(out, SUBMISSIONS_DIRECTORY_NAME)], model_files)
    opened, datasets_by_id = open_submission(submission, out, datasets)
    local_names = {
        result.model: _resolve_local_name(result, names) for result in opened.manifest.results
    }
    verification, claims = check_scores(opened, datasets_by_id)
    if not verification.ok:
        return verification
    for item in claims:
        if item.task.get_case_rows(datasets_by_id[item.claim.dataset_id]) is None:
            raise InputError(
                f"The cases of the task {item.claim.task} are not test designs, so no fresh ones "
                "can be drawn. Its results can only be score-checked, with: acoubench verify"
            )
    if out:
        prepare_output_directory(Path(out, SUBMISSIONS_DIRECTORY_NAME))
    seed = secrets.randbits(32) if seed is None else seed
    reproducer = _Reproducer(local_names, designs, seed, jobs, timeout)
    verdicts, key = [], compute_file_digest(opened.path)
    for rows in _group_rows(claims):
        dataset = datasets_by_id[rows[0][0].claim.dataset_id]
        for verdict, refits in reproducer.reproduce_rows(rows, dataset):
            verdicts.append(verdict)
            if out and verdict.ok:
                publish_results(refits, opened.manifest.provenance, REPRODUCED, key, Path(out))
    return Verification(verdicts)


def _group_rows(claims: Iterable[RescoredResult]) -> Iterable[list[Row]]:
    """Group the rows that one run and one set of fresh designs can serve."""
    rows, groups = defaultdict(list), defaultdict(list)
    for item in claims:
        rows[item.claim.table, item.track_title, item.claim.model].append(item)
    for (table, track_title, _), row in rows.items():
        groups[table, track_title, _count_seeds(row)].append(row)
    return groups.values()


def _count_seeds(row: Row) -> int:
    """Every seed up to the last is refitted, so that a submitter cannot omit a bad one."""
    return max(item.claim.seed for item in row) + 1


def _resolve_local_name(result: Result, user_names: Sequence[str]) -> str:
    """Return the entry to run for `result`: an installed one, or one of `user_names`."""
    if result.protocol == EXTERNAL_PROTOCOL:
        raise InputError(f"{result.title} is a table of predictions, with no plugin to run.")
    if _may_name_file(json.dumps(result.options)):
        raise InputError(f"{result.title} names a file in its options, so it cannot be run.")
    for name in user_names:
        if remove_directories(name) == result.model:
            return name
    spec = Spec.parse(result.model)
    if spec.file or any(map(_may_name_file, spec.options.values())):
        raise InputError(
            f"{result.model} names a file. Read its code, then give the entry with your own path "
            "to it: --model path/to/file.py:Class, with the same options."
        )
    loading.check_name("model", result.model)
    return result.model


def _may_name_file(text: str) -> bool:
    return any(part in text for part in (".py", "/", "\\"))


@dataclass(frozen=True)
class _Reproducer:
    """Refits entries, and compares their claims with their scores on fresh designs.

    Attributes:
        local_names: The entry to run for each submitted model.
    """

    local_names: Mapping[str, str]
    design_count: int
    seed: int
    jobs: int | None
    timeout: float | None

    def reproduce_rows(self, rows: list[Row], dataset: Dataset) -> Iterator[tuple[Verdict, Row]]:
        """Fit each seed once, for both the published test designs and the fresh ones."""
        claim, task = rows[0][0].claim, rows[0][0].task
        case_rows = task.get_case_rows(dataset)
        assert case_rows is not None
        extended = add_fresh_designs(
            dataset, claim.split, case_rows, self.design_count, self.seed, Resources(self.jobs)
        )
        keys = {"task": claim.task, **task.get_suite_keys(claim.variant, None)}
        with TemporaryDirectory() as directory:
            dataset_path, suite_path = Path(directory, "fresh.nc"), Path(directory, "suite.toml")
            write_dataset(extended, dataset_path)
            suite_path.write_text("\n".join(format_toml_lines(keys)), "utf-8")
            records = run(
                suite_path,
                dataset=dataset_path,
                models=[self.local_names[row[0].claim.model] for row in rows],
                seeds=_count_seeds(rows[0]),
                split=claim.split,
                protocol=claim.protocol,
                out=Path(directory, "results"),
                jobs=self.jobs,
                timeout=self.timeout,
                published=False,
            ).rows
            summaries = list(map(Summary.from_record, records))
            for row in rows:
                name = remove_directories(row[0].claim.model)
                seeds = [item for item in summaries if remove_directories(item.model) == name]
                yield self._compare_with_refits(row, seeds, dataset, len(extended) - len(dataset))

    def _compare_with_refits(
        self, row: Row, summaries: list[Summary], dataset: Dataset, fresh_count: int
    ) -> tuple[Verdict, Row]:
        first = row[0]
        refits, fresh_scores = [], []
        for summary in summaries:
            if not summary.ok:
                finding = f"Its run failed: {summary.record.error}"
                return Verdict(first.claim.title, False, (finding,)), []
            result, answers = export_summary(summary)
            is_published = answers["rows"] < len(dataset)
            # Under cross-validation, each fold's fit scores every fresh design.
            fresh_scores.append(summary.result.case_scores[~is_published].reshape(-1, fresh_count))
            published = {name: array[is_published] for name, array in answers.items()}
            measured = {"seed": result.seed, "costs": result.costs, "ran_on": result.ran_on}
            refits.append(
                replace(
                    first,
                    claim=first.claim.model_copy(update=measured),
                    recomputed=first.task.score_answers(dataset, published, result.seed),
                )
            )

        fresh, reference = np.concatenate(fresh_scores).mean(axis=0), first.recomputed
        claimed, refitted = (
            float(np.mean([item.recomputed.case_scores for item in items]))
            for items in (row, refits)
        )
        sign = -1 if reference.primary.higher_is_better else 1
        bound = compute_least_credible_error(sign * fresh, len(reference.case_scores))
        on_fresh = (
            f"{format_primary_score(reference, fresh.mean())} on {len(fresh):,} fresh designs "
            f"from seed {self.seed}"
        )
        findings = (
            f"On the test designs, {format_primary_score(reference, claimed)} claimed and "
            f"{refitted:.4g} refitted.",
            f"It has {on_fresh}, which supports {sign * bound:.4g} or worse.",
        )
        for refit in refits:
            refit.recomputed.notes.append(f"Submitted and reproduced, with {on_fresh}.")
        is_credible = bool(min(sign * claimed, sign * refitted) >= bound)
        return Verdict(first.claim.title, is_credible, findings), refits
