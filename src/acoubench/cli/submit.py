from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command("submit")
def submit_command(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="DIR|TABLE", help="A run's output directory, or a table of predictions."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.zip", help="Where to write it.")] = Path(
        "submission.zip"
    ),
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="M", help="Pack only this entry; repeatable. For a table, its name."),
    ] = None,
    code: Annotated[str, typer.Option(metavar="ADDRESS", help="Where the code is public.")] = "",
    commit: Annotated[str, typer.Option(metavar="HASH", help="The commit that was run.")] = "",
    extra_data: Annotated[
        str, typer.Option(metavar="TEXT", help="Any data used beyond the split's own.")
    ] = "",
    solver_use: Annotated[
        str, typer.Option(metavar="TEXT", help="Any solver calls that the harness did not count.")
    ] = "",
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME|FILE.nc", help="The dataset that a table predicts.")
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="A table's split; by default main.")
    ] = None,
    response: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A table's column of predictions.")
    ] = None,
) -> None:
    """Pack results, their predictions and their provenance into one file."""
    from acoubench.harness.logs import logger
    from acoubench.harness.terminal import print_text
    from acoubench.workflows.submissions.submit import submit
    from acoubench.workflows.submissions.verify import format_verify_advice

    path = submit(
        source,
        out,
        models=model or (),
        code=code,
        commit=commit,
        extra_data=extra_data,
        solver_use=solver_use,
        dataset=dataset,
        split=split,
        response=response,
    )
    print_text(path)
    logger.info(f"Check it as a maintainer will: {format_verify_advice(path)}")
