"""Check that `results/submissions/` holds only results of the files in `submissions/`.

python tools/verify_submissions.py [CHECKOUT] [--base CHECKOUT]

Nothing in CHECKOUT is run. A score-checked summary is computed again from its submission. No other
summary can be, so a third party's checkout must take them unchanged from the one given as `--base`.
"""

import argparse
import math
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import acoubench
from acoubench.harness.execution.record import Record
from acoubench.harness.files import MARKER_FILE_NAME, compute_file_digest
from acoubench.leaderboard.published import SUBMISSIONS_DIRECTORY_NAME
from acoubench.records.summaries import REPRODUCED, Summary
from acoubench.workflows.submissions.verify import ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE

ARCHIVES, RESULTS = Path("submissions"), Path("results")
SUMMARIES = RESULTS / SUBMISSIONS_DIRECTORY_NAME
# Curves keep four digits, and the last may round the other way on another machine.
CURVES, CURVE_TOLERANCE = ("bands", "examples"), 2e-3

Row = dict[Path, Record]  # the seeds of one entry in one table, by their paths in the checkout


def find_violations(checkout: Path, base: Path | None = None) -> list[str]:
    """Return a message for each violation."""
    paths = sorted(path for top in (ARCHIVES, RESULTS) for path in _list_files(checkout, top))
    if unexpected := list(_find_unexpected_files(checkout, paths)):
        return unexpected
    try:
        recomputed = _recompute_rows(checkout, [path for path in paths if path.parent == ARCHIVES])
        committed = _read_rows(checkout)
        for row in committed.values():
            list(map(Summary.from_record, row.values()))  # rejects an invalid summary
    except acoubench.InputError as error:
        return [str(error)]

    violations = list(_find_changed_results(checkout, base)) if base else []
    for directory in sorted(committed.keys() | recomputed.keys()):
        row, claim = committed.get(directory, {}), recomputed.get(directory)
        if not claim:
            violations.append(f"{directory} comes from no file in {ARCHIVES}/.")
        elif any(record.subject.get("verification") == REPRODUCED for record in row.values()):
            violations += _check_reproduced_row(directory, row, claim)
            if base and _compute_digests(checkout, directory) != _compute_digests(base, directory):
                violations.append(
                    f"{directory} is marked reproduced, which only a maintainer may do."
                )
        else:
            violations += _check_score_checked_row(row, claim)
    return violations


def _list_files(checkout: Path, directory: Path) -> list[Path]:
    """Return the files and links in a directory of the checkout."""
    paths = [checkout / directory, *(checkout / directory).rglob("*")]
    return [path.relative_to(checkout) for path in paths if path.is_symlink() or path.is_file()]


def _find_unexpected_files(checkout: Path, paths: list[Path]) -> Iterator[str]:
    for path in paths:
        if (checkout / path).is_symlink():
            yield f"{path} is a link. Commit the file itself."
        elif path.is_relative_to(ARCHIVES) and (path.parent, path.suffix) != (ARCHIVES, ".zip"):
            yield f"{path} is not {ARCHIVES}/NAME.zip."
        elif path.is_relative_to(SUMMARIES) and path.name not in ("summary.json", MARKER_FILE_NAME):
            yield f"{path} is not a summary."
    if (
        any(path.is_relative_to(SUMMARIES) for path in paths)
        and SUMMARIES / MARKER_FILE_NAME not in paths
    ):
        yield f"Commit {SUMMARIES / MARKER_FILE_NAME}, which lets acoubench write there again."


def _read_rows(checkout: Path) -> dict[Path, Row]:
    rows: dict[Path, Row] = {}
    for path in _list_files(checkout, SUMMARIES):
        if path.name != MARKER_FILE_NAME:
            rows.setdefault(path.parents[1], {})[path] = Record.load(checkout / path)
    return rows


def _recompute_rows(checkout: Path, archives: list[Path]) -> dict[Path, Row]:
    """Return what `acoubench verify` writes for each submission."""
    rows: dict[Path, Row] = {}
    for archive in archives:
        with TemporaryDirectory() as temporary:
            if not (verification := acoubench.verify(checkout / archive, temporary / RESULTS)):
                raise acoubench.InputError(f"{archive} failed verification.\n{verification}")
            new_rows = _read_rows(Path(temporary))
        if shared := new_rows.keys() & rows.keys():
            raise acoubench.InputError(
                f"{archive} and another submission both hold {min(shared)}. Keep it in one."
            )
        rows |= new_rows
    return rows


def _compute_digests(checkout: Path, directory: Path) -> dict[Path, str]:
    return {path: compute_file_digest(checkout / path) for path in _list_files(checkout, directory)}


def _find_changed_results(checkout: Path, base: Path) -> Iterator[str]:
    """A summary with no mark is ranked as the project's own."""
    changed = _compute_digests(checkout, RESULTS).items() ^ _compute_digests(base, RESULTS).items()
    for path in sorted({path for path, _ in changed if not path.is_relative_to(SUMMARIES)}):
        yield f"{path} is one of the project's own results, which only a maintainer may change."


def _check_score_checked_row(row: Row, claim: Row) -> Iterator[str]:
    for path in sorted(row.keys() | claim.keys()):
        if path not in row:
            yield f"{path} is missing, though its submission holds that result."
        elif path not in claim:
            yield f"{path} is not among its submission's results."
        elif differing := _find_differing_keys(row[path], claim[path]):
            yield f"{path} differs from its submission in: {', '.join(differing)}."


def _check_reproduced_row(directory: Path, row: Row, claim: Row) -> Iterator[str]:
    """Its scores are those of a maintainer's refits. All else must follow from the submission."""
    last = max(claim.values(), key=lambda record: record.subject["seed"])
    expected = Summary.from_record(last).result
    seeds = range(last.subject["seed"] + 1)
    paths = [directory / f"seed-{seed}" / "summary.json" for seed in seeds]
    if last.subject["protocol"] == "external":
        yield f"{directory} is a table of predictions, which cannot be reproduced."
    elif row.keys() != set(paths):
        yield f"{directory} must hold a refit for each seed from 0 to {seeds[-1]}, and no other."
    else:
        for seed, path in zip(seeds, paths, strict=True):
            refit, result = row[path], Summary.from_record(row[path]).result
            score = result.scores.get(result.primary.name)
            subject = last.subject | {"seed": seed, "verification": REPRODUCED}
            if (refit.key, refit.subject) != (last.key, subject):
                yield f"{path} is not a refit of its submission."
            elif (
                len(result.case_scores) != len(expected.case_scores)
                or result.primary != expected.primary
            ):
                yield f"{path} is not scored on its table's test designs."
            elif not _are_close(score, fmean(result.case_scores), RELATIVE_TOLERANCE):
                yield f"{path} has a {result.primary.name} that is not the mean over its cases."


def _find_differing_keys(committed: Record, computed: Record) -> list[str]:
    names = ["key", "status", "error", "subject", "files"]
    differing = [name for name in names if getattr(committed, name) != getattr(computed, name)]
    finished = committed.provenance.get("finished")
    expected_provenance = computed.provenance | {"finished": finished}
    if not _is_past(finished) or committed.provenance != expected_provenance:
        differing.append("provenance")
    for name in sorted(committed.result.keys() | computed.result.keys()):
        tolerance = CURVE_TOLERANCE if name in CURVES else RELATIVE_TOLERANCE
        if not _are_close(committed.result.get(name), computed.result.get(name), tolerance):
            differing.append(name)
    return differing


def _is_past(time: Any) -> bool:
    try:
        return datetime.fromisoformat(time) <= datetime.now(UTC)
    except (TypeError, ValueError):
        return False


def _are_close(committed: Any, computed: Any, tolerance: float) -> bool:
    """Whether two JSON values are the same, up to rounding."""
    match committed, computed:
        case float(), float():
            return math.isclose(committed, computed, rel_tol=tolerance, abs_tol=ABSOLUTE_TOLERANCE)
        case dict(), dict() if committed.keys() == computed.keys():
            return all(_are_close(committed[name], computed[name], tolerance) for name in computed)
        case list(), list() if len(committed) == len(computed):
            return all(
                _are_close(*pair, tolerance) for pair in zip(committed, computed, strict=True)
            )
    return committed == computed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", nargs="?", type=Path, default=Path(__file__).parents[1])
    parser.add_argument("--base", type=Path, help="A checkout that the maintainers have accepted.")
    arguments = parser.parse_args()
    for directory in filter(None, [arguments.checkout, arguments.base]):
        if not (directory / RESULTS).is_dir():
            parser.error(f"{directory} is not a checkout: it has no directory {RESULTS}/.")
    if violations := find_violations(arguments.checkout, arguments.base):
        sys.exit("\n".join([*violations, 'See "Submitting results" in CONTRIBUTING.md.']))
    print(f"All {len(_read_rows(arguments.checkout))} submitted rows agree with their submissions.")
