import sys
from pathlib import Path
from typing import Annotated

import typer

from . import options

app = typer.Typer()


def _make_length_option(help_text: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="MM", help=help_text)


@app.command("tube")
def tube_command(
    file: Annotated[Path, typer.Argument(help="Transfer functions H1a … H4a and H1b … H4b.")],
    l1: Annotated[float, _make_length_option("From the specimen's front face to microphone 2.")],
    s1: Annotated[float, _make_length_option("From microphone 1 to 2.")],
    l2: Annotated[float, _make_length_option("From the specimen's front face to microphone 3.")],
    s2: Annotated[float, _make_length_option("From microphone 3 to 4.")],
    thickness: Annotated[float, _make_length_option("The specimen's thickness.")],
    second_load: Annotated[
        Path | None, typer.Argument(help="The second load, if each has a file of H1 … H4.")
    ] = None,
    diameter: Annotated[float | None, _make_length_option("The diameter of a round tube.")] = None,
    width: Annotated[
        float | None, _make_length_option("The longer side of a rectangular tube.")
    ] = None,
    temperature: Annotated[float, typer.Option(metavar="°C")] = 20.0,
    pressure: Annotated[float, typer.Option(metavar="KPA")] = 101.325,
    one_load: Annotated[
        bool, typer.Option("--one-load", help="Use one load: only for a symmetric specimen.")
    ] = False,
    calibration: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Hn_direct and Hn_switched.")
    ] = None,
    conjugate: Annotated[
        bool, typer.Option("--conjugate", help="The recordings follow exp(−iωt).")
    ] = False,
    compare: Annotated[
        str | None, typer.Option(metavar="STRUCTURE", help="Simulate this, and score it.")
    ] = None,
    values: options.Set = None,
    solver: options.Solver = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="Write here, and not to standard output."),
    ] = None,
    plot: options.Plot = None,
) -> None:
    """Compute transmission loss from a four-microphone impedance tube."""
    from acoubench.harness.logs import logger
    from acoubench.harness.terminal import print_text
    from acoubench.workflows.tube import Tube, reduce_tube

    tube = Tube(l1, s1, l2, s2, thickness, diameter, width, temperature, pressure)
    measurement = reduce_tube(
        file,
        tube,
        second_load=second_load,
        one_load=one_load,
        calibration=calibration,
        conjugate=conjugate,
        structure=compare,
        design=options.parse_named_values(values),
        solver=solver,
        out=out,
        plot=plot,
    )
    if agreement := measurement.agreement:
        print_text(
            f"Simulated minus measured, in dB: mae {agreement.mae:.3f}, rmse {agreement.rmse:.3f}, "
            f"bias {agreement.bias:+.3f}, largest {agreement.largest:.3f}"
        )
    elif not (out or plot):
        measurement.write_csv(sys.stdout)
    if unreliable_count := measurement.unreliable.sum():
        logger.warning(
            f"{unreliable_count:,} frequencies in the valid band are marked invalid: TL is "
            "ill-conditioned there, or microphones 3 and 4 show a termination that emits power."
        )
    low, high = tube.valid_band
    logger.info(
        f"{'One load' if one_load else 'Two loads'}, "
        f"{'switch-calibrated' if calibration else 'assumed to be calibrated'}. "
        f"Valid from {low:.0f} to {high:.0f} Hz: {measurement.valid.sum():,} of "
        f"{len(measurement.valid):,} frequencies."
        + "".join(f" Wrote {path}." for path in (out, plot) if path)
    )
