"""The accuracy and speed of `acoubench design`, and the reliability of its `model_error`.

    pytest benchmarks/test_design.py -s

The targets are the spectra of fresh random designs, and DESIGN_TARGETS sets their number. Each time
is that of the whole command in a new process, with its imports, plots and CAD files. Each error
comes from solving the printed parameters again.
"""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from itertools import product

import numpy as np
import psutil
import pytest

from acoubench import build_dataset, design, load_model, run, simulate
from acoubench.datasets.recipe import Recipe
from acoubench.simulation.simulator import Simulator
from acoubench.workflows.design.prediction import estimate_model_error

TARGET_COUNT = int(os.environ.get("DESIGN_TARGETS", 20))
SEED = 9001
ENTRIES = ["gaussian-process", "nearest-neighbours"]


@pytest.mark.parametrize(
    ("structure", "statistic", "bound"),
    [
        ("ring-maze[losses=false]", "mean error, dB", 0.2),
        ("ring-maze[losses=true]", "mean error, dB", 0.2),
        ("plate-stack", "relative error, %", 2.27),
    ],
)
def test_reachable_targets_are_matched(structure, statistic, bound, benchmark, tmp_path):
    recipe = Recipe(structure=structure, size=max(TARGET_COUNT, 3), seed=SEED)
    source_designs = iter(recipe.draw_designs(Simulator(structure).structure))
    target, out = tmp_path / "target.csv", tmp_path / "part"
    command = [sys.executable, "-m", "acoubench", "design", structure, "--target", target]
    expected, designs, seconds, cpu_seconds = [], [], [], []

    def write_next_target():
        expected.append(simulate(structure, designs=next(source_designs), out=target).tl[0])

    def run_design():
        start_time, start_cpu_time = time.perf_counter(), sum(psutil.Process().cpu_times()[2:4])
        process = subprocess.run([*command, "--out", out], capture_output=True)
        seconds.append(time.perf_counter() - start_time)
        cpu_seconds.append(sum(psutil.Process().cpu_times()[2:4]) - start_cpu_time)
        summary = json.loads((out / "design.json").read_text(encoding="utf-8"))
        assert process.returncode == (0 if summary["met"] else 1), process.stderr
        designs.append(summary["parameters"])

    benchmark.pedantic(run_design, setup=write_next_target, rounds=TARGET_COUNT)
    residuals = np.array([simulate(structure, each).tl[0] for each in designs]) - expected
    relative_errors = np.linalg.norm(residuals, axis=1) / np.linalg.norm(expected, axis=1)
    statistics = {
        "mean error, dB": np.abs(residuals).mean(axis=1),
        "relative error, %": 100 * relative_errors,
        "seconds": seconds,
        "CPU seconds": cpu_seconds,
    }
    print(f"\n{structure}, {len(designs)} targets")
    for name, values in statistics.items():
        print(f"  {name}: median {np.median(values):.3g}, worst {np.max(values):.3g}")
    assert statistics[statistic].max() <= bound


def fit_without_solver(structure, size, entry, directory):
    """A cross-validated model of a small dataset, with the metadata of imported data."""
    options = {"size": size, "solver": "tmm", "frequencies": "100:1700:20"}
    dataset = build_dataset(structure, directory / "data.nc", **options).path
    run("quick", dataset=dataset, models=[entry], out=directory / "fits", jobs=1)
    fitted = load_model(next(directory.glob("**/all/**/model.safetensors")))
    metadata = fitted.metadata.model_copy(update={"structure": None, "solver": None})
    return replace(fitted, metadata=metadata)


def compare_with_allowances(structure, fitted, **request):
    """Whether the claim is off by more than `held_out_mae`, its multiple and `model_error`."""
    result = design(fitted, **request)
    target = result.target
    solved = simulate(structure, result.parameters, solver="tmm", frequencies=target.frequencies)
    excess = target.compute_errors(solved.tl[0]) - result.verdict.error
    multiple = estimate_model_error(replace(fitted, held_out_errors=None), target)
    return excess > np.array([result.held_out_mae, multiple, target.model_error])


def test_model_error_covers_the_true_error_of_optimized_designs(tmp_path):
    rng, exceeded = np.random.default_rng(SEED), []
    structures = ["ring-maze[losses=false]", "ring-maze[losses=true]"]
    for structure, size, entry in product(structures, [30, 80], ENTRIES):
        fitted = fit_without_solver(structure, size, entry, tmp_path / str(len(exceeded)))
        space, grid = fitted.problem.space, fitted.problem.frequencies
        for low, width in rng.integers([200, 20], [1400, 300], (TARGET_COUNT, 2)):
            source = space.from_unit(rng.random(len(space)))
            curve = simulate(structure, designs=source, solver="tmm", frequencies=grid).tl[0]
            requests = {"bands": [(low, low + width, 10)]}, {"target": (grid, curve)}
            exceeded.append([compare_with_allowances(structure, fitted, **r) for r in requests])
    percentages = 100 * np.mean(exceeded, axis=0)
    for kind, (mae, fallback, model_error) in zip(["bands", "curves"], percentages, strict=True):
        print(
            f"\n{len(exceeded)} {kind}: the true error exceeds the claim by over held_out_mae in "
            f"{mae:.0f}%, its multiple in {fallback:.0f}%, and model_error in {model_error:.0f}%"
        )
    assert percentages[:, 1:].max() <= 10
