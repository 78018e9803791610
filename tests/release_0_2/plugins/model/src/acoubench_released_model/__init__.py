"""What this plugin offers. Every acoubench command imports it, so keep heavy imports out."""

from acoubench import Entry, hookimpl


@hookimpl
def acoubench_models():
    yield Entry("released-model", "Ridge regression on quadratic features", f"{__name__}.model:ReleasedModel")
