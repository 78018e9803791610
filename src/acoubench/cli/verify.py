from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import options

if TYPE_CHECKING:
    from acoubench.workflows.submissions.verify import Verification

app = typer.Typer()

SubmissionFile = Annotated[
    Path, typer.Argument(metavar="SUBMISSION", help="A file from acoubench submit.")
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Add what passes to this directory of results.")
]
Datasets = Annotated[
    list[str] | None,
    typer.Option("--dataset", metavar="FILE.nc", help="A dataset without a name. Repeatable."),
]


@app.command("verify")
def verify_command(submission: SubmissionFile, out: Out = None, dataset: Datasets = None) -> None:
    """Recompute a submission's scores, without running any of its code."""
    from acoubench.workflows.submissions.verify import verify

    _report_and_exit(verify(submission, out, datasets=dataset or ()), out)


@app.command("reproduce")
def reproduce_command(
    submission: SubmissionFile,
    out: Out = None,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE.py:CLASS", help="The code of a file-based entry. Repeatable."),
    ] = None,
    dataset: Datasets = None,
    designs: Annotated[int, typer.Option(metavar="N", help="How many fresh designs.")] = 200,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Of the fresh designs; by default a new one.")
    ] = None,
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
) -> None:
    """Run a submission's installed code again, and test it on fresh designs."""
    from acoubench.workflows.submissions.reproduce import reproduce

    verification = reproduce(
        submission,
        out,
        models=model or (),
        datasets=dataset or (),
        designs=designs,
        seed=seed,
        jobs=jobs,
        timeout=timeout,
    )
    _report_and_exit(verification, out)


def _report_and_exit(verification: "Verification", out: Path | None) -> None:
    from acoubench.harness.logs import logger
    from acoubench.harness.terminal import format_command, print_text

    print_text(verification)
    if verification.ok and out:
        logger.info(f"To rank it: {format_command('acoubench', 'leaderboard', out)}")
    elif verification.ok:
        logger.info("To add it to a directory of results, give --out DIR.")
    raise typer.Exit(not verification.ok)
