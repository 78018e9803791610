"""The plot of the spectrum with its target, and the drawing."""

from pathlib import Path

from acoubench.harness.contracts import Design, Structure
from acoubench.io.plots import add_legend, label_axes, write_figure
from acoubench.workflows.design.results import DesignResult, Verdict
from acoubench.workflows.design.targets import MAX_KEY_POINTS, BandTarget

from .text import format_origin, format_score, format_status, get_score_name

SPECTRUM_COLOR, AS_BUILT_COLOR, TARGET_COLOR = "#1f77b4", "#d9622b", "#1d2935"


def plot_spectrum(result: DesignResult, path: Path) -> None:
    def format_label(name: str, verdict: Verdict) -> str:
        score = f"{get_score_name(result)} {format_score(result, verdict.error)}"
        return f"{name}: {format_status(result, verdict)}, {score}"

    frequencies, target = result.frequencies, result.target
    with write_figure(path, 10, 5.5) as figure:
        axes = figure.add_subplot()
        label = format_label(format_origin(result), result.verdict)
        marker = "o" if len(frequencies) == 1 else ""
        axes.plot(frequencies, result.spectrum, color=SPECTRUM_COLOR, marker=marker, label=label)
        if built := result.as_built:
            label = format_label("As built", built.verdict)
            axes.plot(frequencies, built.spectrum, color=AS_BUILT_COLOR, label=label)
        if isinstance(target, BandTarget):
            low, high, level = zip(*((*band, level) for band, level in target.limits), strict=True)
            axes.hlines(level, low, high, color=TARGET_COLOR, lw=2, label="Target: at least")
            axes.plot(low + high, level + level, "|", color=TARGET_COLOR)
        else:
            axes.plot(target.frequencies, target.values, "--", c=TARGET_COLOR, lw=1, label="Target")
            if len(keys := target.key_frequencies) <= MAX_KEY_POINTS:
                values = target.values[target.frequencies.searchsorted(keys)]
                axes.plot(keys, values, "o", color=TARGET_COLOR, markersize=4)
        if study := result.tolerance:
            label = f"Lengths off by ±{study.size_mm:g} mm"
            color = (SPECTRUM_COLOR, 0.15)
            axes.fill_between(frequencies, study.lower, study.upper, label=label, facecolor=color)
        label_axes(axes, result.title, result.response, result.axis)
        add_legend(figure, loc="outside lower center", ncols=2)


def plot_drawing(structure: Structure, design: Design, path: Path) -> None:
    with write_figure(path, 8, 6) as figure:
        structure.draw(design, figure.add_subplot())
