"""The data of a table's figures, as JSON values for `static/figures.js`."""

import base64
import math
import re
from collections import defaultdict
from typing import Any

import numpy as np

from acoubench.harness.contracts import Array, Axis, get_response
from acoubench.leaderboard.cells import list_grid_entries
from acoubench.leaderboard.table import Column, RankingTable, Row
from acoubench.records.schema import Example

from .ranking_view import get_local_rows
from .resources import SiteResources

CURVES = {"truth", "predicted"}
HISTOGRAM_BINS = 32
HISTOGRAM_DECADES = 6
QUANTIZATION_LEVELS = 2**16 - 1


def get_figure_data(
    table: RankingTable, all_tables: list[RankingTable], resources: SiteResources
) -> dict[str, Any]:
    if not table.ranked:
        return {"entries": []}
    data, edges = table.data, _compute_bin_edges(table)
    curves: dict[str, int] = {}  # entries share their true spectra, which are stored once
    learning_curves = _get_learning_curves(table, all_tables)
    local_models = {row.model for row in get_local_rows(table)}
    entries = [
        _get_entry_data(row, resources.read_overlays(table, row), edges, curves)
        for row in table.ranked
    ]
    labels = {
        row.model: f"{row_label} + {column_label}"
        for row_label, column_label, row in list_grid_entries(table)
    }
    for entry in entries:
        entry |= {
            "label": labels.get(entry["model"], entry["model"]),
            "isLocal": entry["model"] in local_models,
            "efficiency": learning_curves.get(entry["model"]),
        }
        for example in entry["examples"]:
            designs = [example.get("design"), example.get("proposed")]
            example["drawings"] = [resources.get_drawing_index(table, design) for design in designs]
    timings = dict.fromkeys(column for column in table.headline + table.columns if column.is_timing)
    return {
        "entries": entries,
        "baseline": table.baseline,
        "primaryLabel": table.primary.label,
        "isLogarithmic": table.has_log_scale,
        "responseLabel": get_response(data.response, data.unit).plot_label,
        "axisLabel": Axis(data.axis_name, data.axis_unit).plot_label,
        "unit": data.unit,
        "parameters": data.parameters,
        "frequencies": data.frequencies.tolist(),
        "timings": [_get_cost_panels(table, column) for column in timings],
        "areas": [
            _get_cost_panels(table, column) for column in table.columns if column.name == "area"
        ],
        "edges": edges.tolist(),
        "curves": list(curves),
    }


def compute_pareto_front(
    points: list[tuple[float, float]], higher_is_better: bool = False
) -> list[tuple[float, float]]:
    """Return the (cost, score) points that no other point dominates, by increasing cost."""
    sign = -1 if higher_is_better else 1
    front: list[tuple[float, float]] = []
    for point in sorted(points, key=lambda point: (point[0], sign * point[1])):
        if not front or sign * point[1] < sign * front[-1][1]:
            front.append(point)
    return front


def encode_curve(values: Array) -> str:
    """Return `low high base64`, quantized to 16 bits: half the size of JSON, and faster."""
    low, high = float(values.min()), float(values.max())
    levels = np.rint((values - low) * (QUANTIZATION_LEVELS / ((high - low) or 1))).astype("<u2")
    return f"{low} {high} {base64.b64encode(levels.tobytes()).decode()}"


def _get_entry_data(
    row: Row, overlays: list[Example], edges: Array, curves: dict[str, int]
) -> dict[str, Any]:
    assert row.standing

    def store_curve(values: Array) -> int:
        return curves.setdefault(encode_curve(values), len(curves))

    fit, scores = row.result.fit, _pool_case_scores(row)
    sensitivity = fit.sensitivity if fit else None
    counts = np.histogram(scores.clip(edges[0], edges[-1]), edges)[0]
    return {
        "model": row.model,
        "score": row.standing.score,
        "interval": row.standing.interval,
        "claimed": row.claimed_score,
        "histogram": np.round(100 * counts / len(scores), 2).tolist(),
        "bands": _average_band_errors(row),
        "history": fit and fit.history,
        "sensitivity": sensitivity
        and dict(sensitivity) | {"values": store_curve(sensitivity.values)},
        "examples": [
            example.model_dump(exclude=CURVES, exclude_none=True)
            | {
                name: store_curve(values)
                for name, values in example
                if name in CURVES and values is not None
            }
            for example in [*row.result.examples, *overlays]
        ],
    }


def _pool_case_scores(row: Row) -> Array:
    return np.concatenate([job.result.case_scores for job in row.succeeded])


def _compute_bin_edges(table: RankingTable) -> Array:
    """Return the edges that all entries share. Scores below the first count in the first bin."""
    scores = np.concatenate([_pool_case_scores(row) for row in table.ranked])
    if not table.has_log_scale:
        return np.histogram_bin_edges(scores, HISTOGRAM_BINS)
    high = float(scores.max()) or 1.0
    low = float(scores.min(where=scores > 0, initial=high / 10))
    return np.geomspace(max(low, high / 10**HISTOGRAM_DECADES), high, HISTOGRAM_BINS + 1)


def _average_band_errors(row: Row) -> dict[str, Any] | None:
    if not row.result.bands:
        return None
    first = row.result.bands.to_json_values()
    all_bands = [job.result.bands.to_json_values() for job in row.succeeded if job.result.bands]
    comparable = [bands for bands in all_bands if bands.get("upper") == first["upper"]]
    return first | {
        name: np.mean([bands[name] for bands in comparable], axis=0, dtype=float).round(8).tolist()
        for name in first.keys() & {"mae", "relative_l2"}
    }


def _get_cost_panels(table: RankingTable, column: Column) -> dict[str, Any]:
    """Return a panel for each kind of hardware, as timings are comparable only within one."""
    panels: dict[str, dict[int, tuple[float, float]]] = defaultdict(dict)
    for index, row in enumerate(table.ranked):
        cost = row.scores.get(column.name, math.nan)
        if row.standing and cost > 0:
            machine = " and ".join(row.machines) if column.is_timing else ""
            panels[machine][index] = (cost, row.standing.score)
    return {
        "label": column.label,
        "panels": [
            {
                "machine": machine,
                "costs": [[index, cost] for index, (cost, _) in points.items()],
                "front": compute_pareto_front(
                    list(points.values()), table.primary.higher_is_better
                ),
            }
            for machine, points in panels.items()
        ],
    }


def _get_learning_curves(
    table: RankingTable, all_tables: list[RankingTable]
) -> dict[str, list[list[float]]]:
    """Return each model's (training size, score, *interval) on `train-N` and `main`."""
    curves = defaultdict(list)
    comparable = [t for t in all_tables if t.key._replace(split=table.key.split) == table.key]
    for other in comparable if _get_training_size(table) else ():
        for row in other.rows:
            if row.standing and (size := _get_training_size(other)):
                curves[row.model].append([size, row.standing.score, *(row.standing.interval or ())])
    return {model: sorted(points) for model, points in curves.items() if len(points) > 1}


def _get_training_size(table: RankingTable) -> int | None:
    if match := re.fullmatch(r"train-(\d+)", table.key.split):
        return int(match[1])
    return table.data.training_designs if table.key.split == "main" else None
