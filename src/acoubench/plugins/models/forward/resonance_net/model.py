"""The entry: its options, loss and recipe."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, PositiveInt
from torch import nn
from torch.nn import functional

from acoubench.harness.contracts import Problem, Training
from acoubench.plugins.models.forward.options import Depth, Network, Width
from acoubench.plugins.models.torch_model import Loss
from acoubench.plugins.models.trainer import Recipe, get_default_batch_size

from .cascade import Cascade
from .encoder import StageEncoder

HUBER_DELTA = 0.02  # in standard deviations of the response
SINGLE_STAGE_POLES = 16
STAGE_POLES = 10


@dataclass(kw_only=True)
class ResonanceNet(Network):
    """An encoder of `depth` gated layers of `width` units, in front of a `Cascade`.

    Attributes:
        poles: Of each stage. If None, 10, or 16 for a design space without groups.
        order: The size of each stage's matrices.
    """

    base_learning_rate = 6e-3

    width: Width = 64
    depth: Depth = 4
    poles: Annotated[int, Field(gt=0, le=64)] | None = None
    order: Annotated[int, Field(gt=0, le=4)] = 2
    frequency_samples: PositiveInt = 64
    optimiser: Literal["adamw", "soap"] = "soap"

    def network(self, problem: Problem) -> nn.Module:
        encoder = StageEncoder(problem.space, self.width, self.depth)
        poles = self.poles or (STAGE_POLES if encoder.stage_count > 1 else SINGLE_STAGE_POLES)
        return Cascade(encoder, self.width, problem.frequencies, poles, self.order)

    def loss(self, training: Training) -> Loss:
        return lambda predicted, true, _: functional.smooth_l1_loss(
            predicted, true, beta=HUBER_DELTA
        )

    def recipe(self, training: Training) -> Recipe:
        """No paper publishes a recipe for this model, so `paper` trains it as `standard` does."""
        return Recipe(
            self.base_learning_rate,
            batch_size=get_default_batch_size(len(training.train)),
            weight_decay=0.01,
            betas=(0.95, 0.99),
            optimiser=self.optimiser,
        )
