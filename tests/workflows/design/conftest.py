import numpy as np
import pytest

from acoubench import DesignSpace, Parameter, Problem, Samples, Training
from acoubench.harness import loading
from acoubench.records.fitted_model import FittedModel
from acoubench.records.model_file import ModelMetadata
from acoubench.workflows.design.search import plan

GRID = np.arange(100.0, 1001.0, 20.0)
SPACE = DesignSpace(
    (Parameter("length", 100, 400, step=0.5), Parameter("ratio", 2, 8, "", levels=(2, 3, 5, 8)))
)


def compute_chamber_tl(designs):
    """The TL of an expansion chamber, from its length in mm and its area ratio."""
    length, ratio = np.array(designs, ndmin=2).T[..., None]
    sine = np.sin(2 * np.pi * GRID / 343 * length / 1000)
    return 10 * np.log10(1 + (ratio - 1 / ratio) ** 2 * sine**2 / 4)


@pytest.fixture
def short_global_search(monkeypatch):
    """A tenth of the model calls, for tests that do not measure the quality of the search."""
    monkeypatch.setattr(plan, "MODEL_CALLS", plan.MODEL_CALLS // 10)


@pytest.fixture
def make_chamber_curve():
    return lambda length, ratio: (GRID, compute_chamber_tl([length, ratio])[0])


@pytest.fixture
def save_chamber_model(tmp_path):
    """Saves a model of an imported sweep, by default without a structure or a solver."""

    def save(
        entry="nearest-neighbours",
        lengths=range(100, 401, 5),
        select=None,
        scale=1,
        held_out_errors=None,
        **metadata,
    ):
        designs = np.array([(length, ratio) for length in lengths for ratio in (2, 3, 5, 8)], float)
        designs = designs[select(*designs.T)] if select else designs
        samples = (
            Samples(x, scale * compute_chamber_tl(x))
            for x in (designs, np.add(designs[:-4], [2, 0]))
        )
        training = Training(Problem(SPACE, GRID), *samples)
        model = loading.create_entry("model", entry)
        model.fit(training)
        metadata = ModelMetadata(**{"dataset": "mine", "held_out_mae": 0.25} | metadata)
        fitted = FittedModel(model, entry, training.problem, designs, metadata, held_out_errors)
        (path := tmp_path / "model.safetensors").write_bytes(fitted.to_bytes(training))
        return path

    return save
