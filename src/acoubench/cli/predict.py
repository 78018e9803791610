import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from . import options

app = typer.Typer()

MAX_RANGE_WARNINGS = 20


@app.command("predict")
def predict_command(
    fitted_model: Annotated[
        Path, typer.Argument(help="A model.safetensors that a run stored, or its directory.")
    ],
    values: options.Set = None,
    designs: options.Designs = None,
    model: options.ModelFile = None,
    out: options.SpectraOut = None,
    plot: options.Plot = None,
) -> None:
    """Predict the spectra of designs with a fitted model."""
    from acoubench.harness.logs import logger
    from acoubench.workflows.predict import predict

    design = options.parse_named_values(values)
    result = predict(fitted_model, design, designs=designs, model=model, out=out, plot=plot)
    if not (out or plot):
        result.write_csv(sys.stdout)
    violations_by_row = result.outside
    for row_number, violations in islice(violations_by_row.items(), MAX_RANGE_WARNINGS):
        subject = f"Row {row_number}" if designs else "The design"
        logger.warning(f"{subject} is outside the training range: {violations}.")
    if len(violations_by_row) > MAX_RANGE_WARNINGS:
        logger.warning(f"{len(violations_by_row):,} rows in all are outside the training range.")
    for row_number, error in result.errors.items():
        logger.error(f"Row {row_number} was not predicted: {error}")
    summary = f"Predicted by {result.entry}"
    if result.held_out_mae is not None:
        mae = f"{result.held_out_mae:.3g} {result.response.unit}".removesuffix(" 1").rstrip()
        summary += f", whose mean error on held-out designs is {mae}"
    logger.info(f"{summary}." + "".join(f" Wrote {path}." for path in (out, plot) if path))
    raise typer.Exit(bool(result.errors))
