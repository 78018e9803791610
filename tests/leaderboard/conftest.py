import itertools

import numpy as np
import pytest

from acoubench.harness.execution.record import Record

FREQUENCIES = np.arange(100.0, 1100, 10)


def _make_result(errors):
    mae, truth = float(np.mean(errors)), 20 * np.sin(FREQUENCIES / 150) ** 2
    scores = {
        "mae": (mae, "dB"),
        "rmse": (2 * mae, "dB"),
        "r2": (1 - mae / 50, ""),
        "relative_l2": (10 * mae, "%"),
        "peak_frequency_error": (250.0, "Hz"),
        "peak_f1": (1 / (1 + mae), ""),
        "peak_shift": (None, "Hz"),
        "fit_seconds": (10 / (0.1 + mae), "s"),
        "predict_ms": (0.123, "ms"),
    }
    return {
        "scores": {name: value for name, (value, _) in scores.items()},
        "columns": {
            name: {"unit": unit, "higher_is_better": not unit} for name, (_, unit) in scores.items()
        },
        "headline": ["mae", "rmse", "r2", "relative_l2", "peak_f1", "fit_seconds", "predict_ms"],
        "notes": [],
        "errors": list(errors),
        "bands": {"width": 500, "upper": [500, 1000], "mae": [mae, mae], "relative_l2": [3, 4]},
        "examples": [
            {
                "kind": kind,
                "row": row,
                "design": [row, 2.5],
                "truth": (truth + row).tolist(),
                "predicted": (truth + row + mae).tolist(),
            }
            for row, kind in enumerate(["smoothest", "typical", "best", "median", "worst"])
        ],
        "data": {
            "response": "tl",
            "unit": "dB",
            "label_error": 0.03,
            "training_designs": 800,
            "parameters": ["length", "width"],
            "frequencies": FREQUENCIES.tolist(),
        },
        "fit": {
            "history": [[100, 1.0, 2 * mae], [200, 2.0, mae]],
            "sensitivity": {"frequencies": [100, 200, 300], "values": [[0, 1, 2], [2, 1, 0]]},
        },
        "ran_on": {"hardware": "Processor A", "device": "cpu"},
    }


@pytest.fixture
def results(tmp_path):
    return tmp_path / "results"


@pytest.fixture
def add_summary(results):
    """Write a summary, newer than all before. `errors` is a list, or the mean of 40 of them."""
    counter = itertools.count()

    def add_summary(
        model, errors=1.0, *, status="ok", error=None, result=None, directory=results, **subject
    ):
        index = next(counter)
        if np.isscalar(errors):
            errors = errors * np.linspace(0.2, 1.8, 40)
        shared = {"task": "forward", "track": "", "dataset": "duct", "dataset_id": "duct-1"}
        shared |= {"split": "main", "protocol": "quick", "seed": 0, "baseline": None, "code": "a"}
        record = Record(
            directory / f"jobs/{index}/summary.json",
            f"key-{index}",
            status,
            error,
            shared | {"model": model} | subject,
            _make_result(errors) | (result or {}) if status == "ok" else {},
            provenance={"finished": f"2026-01-01T00:00:00.{index:06}+00:00"},
        )
        record.path.parent.mkdir(parents=True)
        record.path.write_bytes(record.to_json())
        return record

    return add_summary
