"""Definitions of the site's terms, for a reader who has not seen the manual."""

from .resources import Descriptions

# The columns of the built-in tasks. Those of metrics are described by their entries.
COLUMNS = {
    "fit_seconds": "Time of the fit, with that of any surrogate or decoder",
    "run_seconds": "CPU time of the entry, less the solver's",
    "predict_ms": "Time for one design alone",
    "batch_predict_ms": "Time for each design of a batch",
    "peak_memory_mb": "Increase in resident memory, without libraries and data",
    "parameters": "Trained weights",
    "solver_calls": "Designs that the solver solved for the entry: for each target, or in the fit",
    "design_ms": "CPU time for each target, less the solver's",
    "claimed_mae": "The design's error according to the entry's own surrogate",
    "feasible_share": "Feasible proposals",
    "mean_mae": "Mean error of all proposals, and not only of the best",
    "good_share": "Proposals that beat every training design",
    "diversity": "Mean distance between good proposals, as a fraction of the parameters' ranges",
    "bands_met": "Bands that hold a peak above the threshold",
    "band_share": "Fraction of each band at or above the threshold",
    "area": "Area of the compact design",
    "area_reduction": "Area saved against the entry's design that ignores area",
}
TERMS = {
    "standard": "Every fit has the dataset's allowance of CPU time, and the best of three learning "
    "rates on validation data. A table uses this protocol unless it names another.",
    "quick": "Every fit has a few seconds of CPU time, at the model's own learning rate.",
    "train-N": "Trained on N designs of the main split, and tested on the same designs as it.",
    "extrapolation": "Trained on the interior of the design space, and tested near its bounds.",
    "cross-validation": "Each design is scored by the one of five fits that did not see it.",
    "first-N": "Only the first N designs were solved.",
}


def describe_column(name: str, descriptions: Descriptions) -> str:
    return COLUMNS.get(name) or descriptions.get(("metric", name), "")
