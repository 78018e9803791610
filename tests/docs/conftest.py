"""Run the manual on a reduced workload, in this process, so that torch is imported once."""

import sys
from concurrent.futures import Future
from dataclasses import replace

import pytest

from acoubench.datasets import build as build_module
from acoubench.datasets.dataset import Dataset
from acoubench.harness import registry
from acoubench.harness.execution import serve
from acoubench.harness.execution.executor import LocalExecutor
from acoubench.plugins.models.inverse import compact
from acoubench.plugins.models.trainer import loop
from acoubench.plugins.tasks.inverse import jobs as inverse_jobs
from acoubench.workflows import run as run_module
from acoubench.workflows.design import tolerance
from acoubench.workflows.design.search import plan


@pytest.fixture
def in_process(monkeypatch):
    """Only a build's chunks still go to workers, since COMSOL must be kept in one."""
    submit_to_worker = LocalExecutor.submit

    def submit(executor, function, context, *progress):
        if function.endswith(":solve_chunk"):
            return submit_to_worker(executor, function, context, *progress)
        future = Future()
        future.set_result(serve.run_function(function, context, lambda message: None))
        return future

    monkeypatch.setattr(LocalExecutor, "submit", submit)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    registry._discover_listings.cache_clear()  # of any plugin that a page installed


@pytest.fixture
def reduced_workload(monkeypatch):
    read_suite, build, samples = run_module.read_suite, build_module.build_dataset, Dataset.samples

    def read_small_suite(suite, overrides):
        """A registered suite keeps the last of its own entries, which is the cheapest."""
        tables = []
        for table in read_suite(suite, overrides):
            small = {"seeds": 1, "targets": 1, "reachable": 1}
            small = {key: value for key, value in small.items() if hasattr(table, key)}
            if not str(suite).endswith(".toml"):
                small["models"] = table.models[-1:]
            if table.dataset == "plate-stack":
                small["dataset"] = "plate-stack-mini"
            tables.append(table.model_copy(update=small))
        return tables

    def build_small_dataset(*arguments, size=None, **options):
        return build(*arguments, size=size and min(size, 12), **options)

    def get_first_samples(dataset, split, part):
        all_samples = samples(dataset, split, part)
        return replace(
            all_samples, designs=all_samples.designs[:40], spectra=all_samples.spectra[:40]
        )

    monkeypatch.setattr(run_module, "read_suite", read_small_suite)
    monkeypatch.setattr(build_module, "build_dataset", build_small_dataset)
    monkeypatch.setattr(Dataset, "samples", get_first_samples)
    monkeypatch.setattr(loop, "TRAINING_FRACTION", 1e-6)  # one step
    monkeypatch.setattr(plan, "MODEL_CALLS", 30)
    monkeypatch.setattr(plan, "GUIDED_SOLVES", 1)
    monkeypatch.setattr(inverse_jobs, "SEARCH_TARGET_COUNT", 2)
    monkeypatch.setattr(compact, "STEP_COUNT", 3)
    monkeypatch.setattr(tolerance, "MAX_CORNERS", 4)
