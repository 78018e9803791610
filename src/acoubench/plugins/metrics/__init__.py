"""The built-in accuracy metrics, in the order of their columns."""

from collections.abc import Iterator

from acoubench.harness.hooks import Entry, hookimpl

SUMMARIES_BY_MODULE = {
    "errors": {
        "mae": "Mean absolute error over all designs and frequencies",
        "rmse": "Root-mean-square error over all designs and frequencies",
        "mse": "Mean squared error over all designs and frequencies",
        "r2": "Fraction of the variance about the pooled mean that is explained",
        "relative_l2": "Mean over designs of the error's norm over the spectrum's norm",
    },
    "features": {
        "peak_frequency_error": "Mean error in the frequency of each spectrum's highest sample",
        "tl_max_error": "Mean error in the height of each spectrum's highest sample",
        "bw10_error": "Mean error in the total bandwidth above the lower level (10 dB of TL)",
        "bw20_error": "Mean error in the total bandwidth above the upper level (20 dB of TL)",
    },
    "peaks": {
        "peak_f1": "Detection score of prominent peaks, matched one to one",
        "peak_shift": "Mean frequency shift of the matched peaks",
    },
}


@hookimpl
def acoubench_metrics() -> Iterator[Entry]:
    for module, summaries in SUMMARIES_BY_MODULE.items():
        for name, summary in summaries.items():
            yield Entry(name, summary, f"{__name__}.{module}:{name.upper()}")
