"""The built-in models that propose designs."""

from collections.abc import Iterator

from acoubench.harness.hooks import Entry, hookimpl

PAPER_DECODER = "pps-net"
BEST_SURROGATE = "resonance-net"

# The name, summary, class and default forward model of each entry.
INVERSE_MODELS = (
    (
        "nearest-design",
        "The training designs with the nearest spectra",
        "nearest:NearestDesign",
        None,
    ),
    ("regression", "A network fitted directly to the designs", "regression:Regression", None),
    ("cvae", "Conditional variational autoencoder", "cvae:Cvae", None),
    ("solver-search", "Secant search on the solver alone", "solver_search:SolverSearch", None),
    ("tandem", "An encoder trained through a frozen decoder", "tandem:Tandem", PAPER_DECODER),
    (
        "neural-adjoint",
        "Multi-start gradient search through a surrogate",
        "adjoint:NeuralAdjoint",
        BEST_SURROGATE,
    ),
)


@hookimpl
def acoubench_models() -> Iterator[Entry]:
    for name, summary, target, surrogate in INVERSE_MODELS:
        yield Entry(name, summary, f"{__name__}.{target}", task="inverse", surrogate=surrogate)
    yield Entry(
        "compact",
        "The ring-maze paper's loss of spectrum, peak, bandwidth and area terms",
        f"{__name__}.compact:Compact",
        task="compact",
        surrogate=PAPER_DECODER,
    )
