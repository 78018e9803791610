"""The built-in tasks."""

from collections.abc import Iterator

from acoubench.harness.hooks import Entry, hookimpl

TASKS = (
    ("forward", "Predict a design's spectrum", "ForwardTask"),
    ("inverse", "Propose a design for a target spectrum", "InverseTask"),
    ("compact", "Meet target bands in the least area", "CompactTask"),
    ("solvers", "Match converged spectra in the least time", "SolversTask"),
)


@hookimpl
def acoubench_tasks() -> Iterator[Entry]:
    for name, summary, class_name in TASKS:
        yield Entry(name, summary, f"{__name__}.{name}.task:{class_name}")
