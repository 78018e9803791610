from pathlib import Path
from typing import Annotated

import typer

from acoubench.harness import RESULTS_DIRECTORY

from . import options

app = typer.Typer()


@app.command("run")
def run_command(
    suite: Annotated[str, typer.Argument(metavar="SUITE|FILE.toml", help="What to run.")],
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME|FILE.nc", help="Overrides the suite's datasets.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="M",
            help="Overrides the suite's models: 'mlp[width=512]' or file.py:MyModel. Repeatable.",
        ),
    ] = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", min=1, help="Fits per model.")] = None,
    split: Annotated[str | None, typer.Option(metavar="NAME", help="Overrides the split.")] = None,
    protocol: Annotated[
        str | None, typer.Option(metavar="quick|standard|paper", help="Overrides the protocol.")
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The output directory.")
    ] = RESULTS_DIRECTORY,
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
    memory: Annotated[
        float | None, typer.Option(metavar="MB", help="Kill a job that takes more than this.")
    ] = None,
    threads: Annotated[int, typer.Option(metavar="N", help="Threads for each job.")] = 1,
    device: Annotated[
        str,
        typer.Option(
            metavar="auto|cpu|cuda",
            help="For torch models. auto: CUDA for the paper protocol only.",
        ),
    ] = "auto",
    scheduler: options.Scheduler = None,
    external_solver: Annotated[
        bool,
        typer.Option(
            "--external-solver", help="Check designs with the program that a dataset names."
        ),
    ] = False,
    published: options.Published = True,
    force: Annotated[
        bool, typer.Option("--force", help="Run every job again, and reuse no stored result.")
    ] = False,
) -> None:
    """Run a suite and write its leaderboard. Stored results are reused."""
    from acoubench.harness.logs import logger
    from acoubench.workflows.run import run

    from .output import create_console

    result = run(
        suite,
        dataset=dataset,
        models=model or (),
        seeds=seeds,
        split=split,
        protocol=protocol,
        out=out,
        jobs=jobs,
        timeout=timeout,
        memory_mb=memory,
        threads=threads,
        device=device,
        scheduler=scheduler,
        external_solver=external_solver,
        published=published,
        force=force,
    )
    result.leaderboard.print(create_console(), only=result.rows)
    for record in result.follow_ups:
        if record.status == "ok":
            logger.info(f"Refitted {record.subject['model']} on every design: {record.path.parent}")
    for record in result.failures:
        name = f"{record.subject['model']} on {record.subject['dataset']}"
        logger.error(f"Failed: {name}. {record.error}\n  See {record.traceback_path}")
    logger.info(f"Leaderboard: {result.leaderboard.directory / 'index.html'}")
    raise typer.Exit(bool(result.failures))
