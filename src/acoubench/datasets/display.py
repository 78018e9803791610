"""Text and HTML representations of a dataset."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from acoubench.harness.contracts import Parameter
from acoubench.io.tables.headers import format_list

from .base import PREDICTED_BY, BaseDataset
from .splits import FOLDS, PARTS, TRAIN

MAX_TABLE_ROWS = 40
_CELL_STYLE = "text-align:left;padding:0.15em 0.6em"


def format_dataset(dataset: BaseDataset) -> str:
    """Return a one-line summary, for `repr`."""
    return (
        f"<Dataset {dataset.name!r}: {len(dataset):,} designs, {len(dataset.space):,} parameters, "
        f"{_format_response(dataset)} at {len(dataset.frequencies):,} frequencies>"
    )


def format_quantity(value: float, unit: str) -> str:
    """Return `value` to three significant digits, with its `unit` unless it is dimensionless."""
    return f"{value:.3g}{_format_unit_suffix(unit)}"


def format_frequency_range(dataset: BaseDataset) -> str:
    """Return the count and range of the grid, such as `321, from 100 to 1700 Hz`."""
    frequencies = dataset.frequencies
    if not len(frequencies):
        return "0"
    unit = _format_unit_suffix(dataset.axis.unit)
    return f"{len(frequencies)}, from {frequencies[0]:g} to {frequencies[-1]:g}{unit}"


def render_dataset_html(dataset: BaseDataset) -> str:
    """Return tables of the properties, parameters and splits, for a notebook."""
    label_error = dataset.label_error
    properties = {
        "Identity": dataset.identity,
        "Designs": f"{len(dataset):,}",
        "Response": _format_response(dataset),
        dataset.axis.label or dataset.axis.name.capitalize(): format_frequency_range(dataset),
        "Structure": dataset.structure,
        "Solver": dataset.solver,
        "Predicted by": dataset.recipe.get(PREDICTED_BY),
        "Label error": label_error and format_quantity(label_error, dataset.unit),
    }
    tables = [
        _render_table(("Dataset", dataset.name), [row for row in properties.items() if row[1]]),
        _render_table(
            ("Parameter", "Low", "High", "Unit", "Values"),
            [
                (p.name, f"{p.low:g}", f"{p.high:g}", p.unit, format_allowed_values(p))
                for p in dataset.space.parameters
            ],
        ),
        _render_table(
            ("Split", *map(str.capitalize, PARTS[TRAIN:])),
            [
                (split, *(f"{count:,}" for count in dataset.count_parts(split).values()))
                for split in dataset.splits
            ],
        ),
    ]
    style = "display:flex;flex-wrap:wrap;align-items:flex-start;gap:1em 2em"
    return f'<div style="{style}">{"".join(tables)}</div>'


def summarize_import(dataset: BaseDataset) -> list[tuple[str, str]]:
    """Return rows of a topic and its description, for `dataset import`."""
    recipe, spectra, unit = dataset.recipe, dataset.spectra, _format_unit_suffix(dataset.unit)
    origin = f", from {column}" if (column := recipe.get("response_column")) else ""
    response = f"{dataset.response}, {spectra.min():.4g} to {spectra.max():.4g}{unit}{origin}"
    sizes = ", ".join(f"{count:,} {part}" for part, count in dataset.count_parts("main").items())
    folds = f"; and {len(FOLDS)} folds for cross-validation" if FOLDS[0] in dataset.splits else ""
    constants = [f"{name} = {value:g}" for name, value in recipe.get("constants", {}).items()]
    return [
        ("layout", recipe.get("layout", "a dataset")),
        ("designs", f"{len(dataset):,}"),
        ("parameters", str(len(dataset.space))),
        *((f"  {p.name}", _format_range(p)) for p in dataset.space.parameters),
        *([("constants", f"{format_list(constants)} (left out)")] if constants else []),
        ("frequencies", f"{format_frequency_range(dataset)}, {_format_spacing(dataset)}"),
        ("response", response),
        ("split", sizes + folds),
    ]


def _format_range(parameter: Parameter) -> str:
    bounds = f"{parameter.low:g} to {parameter.high:g} {parameter.unit or '(no unit stated)'}"
    is_discrete = parameter.levels or parameter.step
    return f"{bounds}: {format_allowed_values(parameter)}" if is_discrete else bounds


def _format_spacing(dataset: BaseDataset) -> str:
    frequencies = dataset.frequencies
    steps = np.diff(frequencies) if len(frequencies) > 1 else np.zeros(1)
    if np.allclose(steps, steps.mean(), rtol=1e-2, atol=0):
        return f"in steps of {steps.mean():g} {dataset.axis.unit}"
    ratios = steps / frequencies[1:]
    return "logarithmic" if np.allclose(ratios, ratios.mean(), rtol=0.15, atol=0) else "uneven"


def format_allowed_values(parameter: Parameter) -> str:
    """Return the levels or the step of `parameter`, or `continuous`."""
    if parameter.levels:
        return ", ".join(f"{level:g}" for level in parameter.levels)
    return f"steps of {parameter.step:g}" if parameter.step else "continuous"


def _format_response(dataset: BaseDataset) -> str:
    return dataset.response if dataset.unit in ("", "1") else f"{dataset.response} ({dataset.unit})"


def _format_unit_suffix(unit: str) -> str:
    return "" if unit in ("", "1") else f" {unit}"


def _render_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    if not rows:
        return ""
    if (omitted_count := len(rows) - MAX_TABLE_ROWS) > 0:
        rows = [*rows[:MAX_TABLE_ROWS], [f"and {omitted_count:,} more"]]
    body = "".join(_render_row("td", row) for row in rows)
    return f"<table><thead>{_render_row('th', header)}</thead><tbody>{body}</tbody></table>"


def _render_row(tag: str, cells: Iterable[object]) -> str:
    html = "".join(f'<{tag} style="{_CELL_STYLE}">{escape(str(cell))}</{tag}>' for cell in cells)
    return f"<tr>{html}</tr>"
