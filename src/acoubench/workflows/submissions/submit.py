"""`acoubench submit`: pack a run, or a table of predictions, into one file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from acoubench.datasets.registered import DatasetReference, load_dataset
from acoubench.harness.errors import InputError, NotApplicableError, make_unknown_name_error
from acoubench.harness.files import reject_overwriting_inputs, validate_output_path
from acoubench.harness.logs import logger
from acoubench.leaderboard.grouping import group_tables
from acoubench.records.summaries import Summary, read_summaries
from acoubench.tasks.base import Answers
from acoubench.tasks.suites import DEFAULT_TASK

from .archive import write_submission
from .collection import ModelLike, export_summary, register_models, remove_directories
from .manifest import EXTERNAL_PROTOCOL, Provenance, Result, format_first_error
from .rescoring import create_task
from .tables import read_predictions_table
from .verify import format_primary_score

DEFAULT_OUTPUT_PATH = Path("submission.zip")


def submit(
    source: str | Path,
    out: str | Path = DEFAULT_OUTPUT_PATH,
    *,
    models: Sequence[ModelLike] | ModelLike = (),
    code: str = "",
    commit: str = "",
    extra_data: str = "",
    solver_use: str = "",
    dataset: DatasetReference | None = None,
    split: str | None = None,
    response: str | None = None,
) -> Path:
    """Pack a run's output directory, or a table of predictions for `dataset` and `split`.

    Args:
        models: The entries of the directory to pack, if not all; or the name of a table's model.
        response: The table's column of predictions, if it has several candidates.
    """
    source = Path(source)
    # A run's directory may hold an earlier submission, which is not among the files that are read.
    table_file = None if source.is_dir() else str(source).partition("#")[0]
    reject_overwriting_inputs([out], [table_file, dataset])
    out = validate_output_path(out, (".zip",))
    model_names = register_models(models)
    if source.is_dir():
        if dataset is not None or split or response:
            raise InputError("--dataset, --split and --response are for a table. Leave them out.")
        entries = _export_run(source, model_names)
    elif dataset is not None and len(model_names) == 1:
        entries = _export_table(source, dataset, split or "main", model_names[0], response)
    else:
        raise InputError(
            f"{source} is not the output directory of a run. For a table of predictions, add "
            "--dataset NAME and one --model NAME."
        )
    try:
        provenance = Provenance(
            code=code, commit=commit, extra_data=extra_data, solver_use=solver_use
        )
        write_submission(out, provenance, entries)
    except ValidationError as error:
        raise InputError(f"Cannot submit {source}: {format_first_error(error)}") from None
    if not (code and commit):
        logger.info(
            "Without --code ADDRESS and --commit HASH, a maintainer cannot reproduce these."
        )
    return out


def _export_run(directory: Path, models: Sequence[str]) -> Iterator[tuple[Result, Answers]]:
    """Export the summaries that the leaderboard of `directory` counts."""
    summaries, notes = read_summaries([directory])
    counted = [job for table in group_tables(summaries) for row in table.rows for job in row.jobs]
    requested = set(map(remove_directories, models))
    available = {remove_directories(summary.model) for summary in counted}
    for name in requested - available:
        raise make_unknown_name_error(f"model in {directory}", name, available)
    exported: dict[object, Summary] = {}
    for summary in counted:
        if requested and remove_directories(summary.model) not in requested:
            continue
        try:
            result, answers = export_summary(summary)
        except NotApplicableError as reason:
            notes.append(f"Left out seed {summary.seed} of {summary.model}: {reason}.")
            continue
        first = exported.setdefault((result.table, result.model, result.seed), summary)
        if first is not summary:
            raise InputError(
                f"{first.record.path} and {summary.record.path} are both {result.title}. Remove "
                "one, or run the entry into an --out directory of its own."
            )
        yield result, answers
    if not exported:
        raise InputError(" ".join([f"{directory} holds nothing to submit.", *notes[:1]]))
    for note in dict.fromkeys(notes):
        logger.warning(note)


def _export_table(
    path: Path, reference: DatasetReference, split: str, model: str, response: str | None
) -> Iterator[tuple[Result, Answers]]:
    """Export a table of predictions as a result of the forward task."""
    dataset = load_dataset(reference)
    rows = dataset.rows(split, "test")
    answers = {"rows": rows, "spectra": read_predictions_table(path, dataset, rows, response)}
    result = Result(
        task=DEFAULT_TASK,
        dataset=dataset.name,
        dataset_id=dataset.identity,
        split=split,
        protocol=EXTERNAL_PROTOCOL,
        model=model,
        seed=0,
        scores={},
        errors=[],
    )
    scored = create_task(result).score_answers(dataset, answers, result.seed)
    primary = format_primary_score(scored, scored.case_scores.mean())
    logger.info(f"{result.title}: {primary} on {len(rows):,} designs.")
    claims = {"scores": scored.scores, "errors": scored.case_scores.tolist()}
    yield result.model_copy(update=claims), answers
