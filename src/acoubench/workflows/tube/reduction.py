"""Transmission loss from a tube's recordings, and its agreement with a simulation."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from acoubench.harness.contracts import FREQUENCY, TL, Array, Design
from acoubench.harness.errors import InputError
from acoubench.harness.files import (
    reject_overwriting_inputs,
    validate_output_path,
    write_output_file,
)
from acoubench.io.plots import FIGURE_SUFFIXES, add_legend, label_axes, write_figure
from acoubench.simulation.selection import SolverLike, StructureLike
from acoubench.simulation.simulator import Simulator
from acoubench.workflows.design_inputs import get_table_file
from acoubench.workflows.simulate import simulate

from .diagnostics import MAX_CONDITION_NUMBER, find_reliable_frequencies, validate_loads
from .recordings import compute_channel_gains, read_recording
from .waves import Tube, compute_transfer_matrix, compute_transmission_loss, decompose_waves


@dataclass(frozen=True)
class Agreement:
    """Statistics of simulated minus measured TL over the valid frequencies, in dB."""

    mae: float
    rmse: float
    bias: float
    largest: float


@dataclass(frozen=True, eq=False)
class Measurement:
    """The result of `reduce_tube`.

    Attributes:
        tl: In dB. NaN where the method is singular, as at 0 Hz.
        valid: Whether each frequency is in the tube's valid band, and is not `unreliable`.
        unreliable: Whether a frequency in that band has an ill-conditioned TL, or a termination
            that appears to emit power.
        matrix: The specimen's transfer matrix, (frequency, 2, 2), for pressure and velocity.
        load_count: The number of loads that were used.
        simulated: The TL of the compared design, at the valid frequencies.
    """

    frequencies: Array
    tl: Array
    valid: Array
    unreliable: Array
    matrix: Array
    load_count: int
    simulated: Array | None = None

    @property
    def agreement(self) -> Agreement | None:
        if self.simulated is None:
            return None
        error = self.simulated - self.tl[self.valid]
        scores = np.abs(error).mean(), np.sqrt(np.mean(error**2)), error.mean(), np.abs(error).max()
        return Agreement(*map(float, scores))

    def write_csv(self, file: TextIO) -> None:
        rows = np.column_stack([self.frequencies, self.tl, self.valid])
        np.savetxt(file, rows, "%.12g", ",", header="frequency_hz,tl_db,valid", comments="")


def reduce_tube(
    path: str | Path,
    tube: Tube,
    *,
    second_load: str | Path | None = None,
    one_load: bool = False,
    calibration: str | Path | None = None,
    conjugate: bool = False,
    structure: StructureLike | None = None,
    design: Design | None = None,
    solver: SolverLike | None = None,
    out: str | Path | None = None,
    plot: str | Path | None = None,
) -> Measurement:
    """Compute transmission loss from the transfer functions of four microphones.

    Args:
        path: A table of H1a … H4a and H1b … H4b; or of H1 … H4, with another in `second_load`.
        one_load: Use only the first load, which is correct only for a symmetric specimen.
        calibration: A table of Hn_direct and Hn_switched for each microphone.
        conjugate: The recordings follow exp(−iωt).
        structure: With `design` and `solver`, what to simulate for comparison.
        out: A `.csv` file for the result.
        plot: An image file for a plot of the result.
    """
    if structure is None and (solver or (design is not None and len(design))):
        raise InputError("Name the structure to simulate, with --compare.")
    simulator = None if structure is None else Simulator.from_user(structure, solver, TL)
    if simulator and simulator.axis.unit != FREQUENCY.unit:
        raise InputError(
            f"{simulator.structure_name} has its axis in {simulator.axis.unit}, expected Hz."
        )
    simulator_inputs = simulator.list_input_paths() if simulator else []
    table_files = map(get_table_file, (path, second_load, calibration))
    reject_overwriting_inputs([out, plot], [*table_files, *simulator_inputs])
    out_path = validate_output_path(out, (".csv",)) if out else None
    plot_path = validate_output_path(plot, FIGURE_SUFFIXES) if plot else None

    frequencies, loads = _read_loads(path, second_load, calibration, one_load)
    measurement = _compute_measurement(tube, frequencies, loads.conj() if conjugate else loads)
    if structure is not None:
        band = frequencies[measurement.valid]
        simulation = simulate(structure, design, solver=solver, response=TL, frequencies=band)
        measurement = replace(measurement, simulated=simulation.tl[0])
    if out_path:
        with (
            write_output_file(out_path) as temporary,
            temporary.open("w", newline="", encoding="utf-8") as file,
        ):
            measurement.write_csv(file)
    if plot_path:
        simulator_title = simulator.title if simulator else None
        _plot_measurement(measurement, Path(path).name, simulator_title, plot_path)
    return measurement


def _read_loads(
    path: str | Path,
    second_path: str | Path | None,
    calibration_path: str | Path | None,
    one_load: bool,
) -> tuple[Array, Array]:
    """Return the frequencies, and the calibrated H1 … H4 as (load, 4, frequency)."""
    recording = read_recording(path)
    loads = recording.get_loads()
    if second_path:
        recording.validate_grid(second_recording := read_recording(second_path))
        loads += second_recording.get_loads()
    if len(loads) > 2:
        raise InputError(f"The recordings hold {len(loads)} loads. Give one or two.")
    if len(loads) == 1 and not one_load:
        raise InputError(
            f"{path} holds one load, which is enough only for a symmetric specimen. Add the "
            "second load's file, or use --one-load if the specimen is the same from both sides."
        )
    if calibration_path:
        recording.validate_grid(calibration := read_recording(calibration_path))
        gains = compute_channel_gains(calibration, loads)
        loads = [
            np.divide(load, gains, np.full_like(load, np.nan), where=gains != 0) for load in loads
        ]
    return recording.frequencies, np.array(loads[:1] if one_load else loads)


@np.errstate(all="ignore")  # the method is singular at some frequencies
def _compute_measurement(tube: Tube, frequencies: Array, loads: Array) -> Measurement:
    low, high = tube.valid_band
    in_band = (low <= frequencies) & (frequencies <= high) & np.isfinite(loads).all(axis=(0, 1))
    if not in_band.any():
        raise InputError(
            f"No result lies in the tube's valid band, {low:.0f} to {high:.0f} Hz. "
            "Check that the lengths are in mm, and the frequencies in Hz."
        )
    validate_loads(tube, frequencies[in_band], loads[..., in_band])
    valid = in_band & find_reliable_frequencies(tube, frequencies, loads)
    if not valid.any():
        raise InputError(
            f"TL is ill-conditioned at every frequency from {low:.0f} to {high:.0f} Hz: it "
            f"amplifies the microphones' errors over {MAX_CONDITION_NUMBER} times. "
            "Measure with an absorbing termination as the first load."
        )
    matrix = compute_transfer_matrix(tube, frequencies, decompose_waves(tube, frequencies, loads))
    tl = compute_transmission_loss(tube, matrix)
    tl[~np.isfinite(tl)] = np.nan
    return Measurement(frequencies, tl, valid, in_band & ~valid, matrix, len(loads))


def _plot_measurement(
    measurement: Measurement, title: str, simulator_title: str | None, path: Path
) -> None:
    frequencies, tl, valid = measurement.frequencies, measurement.tl, measurement.valid
    with write_figure(path, 8, 4.5) as figure:
        axes = figure.add_subplot()
        # NaN interrupts a line, so that no segment spans invalid frequencies.
        style: dict[str, Any] = {"linewidth": 1.2, "marker": ".", "markersize": 3}
        axes.plot(frequencies, np.where(valid, tl, np.nan), label="Measured", **style)
        if agreement := measurement.agreement:
            simulated = np.full_like(tl, np.nan)
            simulated[valid] = measurement.simulated
            label = f"{simulator_title}: mean error {agreement.mae:.2f} dB"
            axes.plot(frequencies, simulated, label=label, **style)
        if not valid.all():
            axes.set_ylim(axes.get_ylim())  # singular invalid points must not set the scale
            axes.plot(frequencies, np.where(valid, np.nan, tl), "0.7", label="Invalid", **style)
        label_axes(axes, title, TL)
        add_legend(axes)
