"""The built-in forward models."""

from collections.abc import Iterator

from acoubench.harness.hooks import Entry, hookimpl

MODELS = (
    ("mean", "The mean training spectrum", "mean:MeanSpectrum"),
    ("nearest-neighbours", "Weighted mean of the nearest designs", "baselines:NearestNeighbours"),
    ("random-forest", "Random forest on principal components", "baselines:RandomForest"),
    ("gaussian-process", "Gaussian process on principal components", "baselines:GaussianProcess"),
    ("mlp", "Multilayer perceptron with an output for each frequency", "mlp:Mlp"),
    ("plate-mlp", "The plate-stack paper's perceptron, 256-512-1024-256", "mlp:PlateMlp"),
    ("cnn", "Residual convolutions along the spectrum", "patches:Cnn"),
    ("transformer", "Self-attention between patches of the spectrum", "patches:Transformer"),
    ("pps-net", "Frequency-conditioned network with a peak-weighted loss", "pps_net:PpsNet"),
    ("resonance-net", "Learned poles in a cascade of matrices", "resonance_net:ResonanceNet"),
    ("solver-only", "Physics-assisted: the low-fidelity solver, untrained", "assisted:SolverOnly"),
    ("solver-corrected", "Physics-assisted: with a learned correction", "assisted:SolverCorrected"),
)


@hookimpl
def acoubench_models() -> Iterator[Entry]:
    for name, summary, target in MODELS:
        yield Entry(name, summary, f"{__name__}.{target}")
