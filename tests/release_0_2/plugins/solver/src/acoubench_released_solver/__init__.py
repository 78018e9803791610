"""What this plugin offers. Every acoubench command imports it, so keep heavy imports out."""

from acoubench import Entry, hookimpl


@hookimpl
def acoubench_solvers():
    # It serves every structure that has a method layer_stack(design).
    yield Entry(
        "released-solver",
        "The mass law of a stack's plates",
        f"{__name__}.solver:ReleasedSolver",
        solves="layer_stack",
    )
