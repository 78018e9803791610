"""The tandem network of both papers: an encoder, trained through a frozen forward model."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from acoubench.harness.contracts import Aids, Array, GridPosition, Samples, Training
from acoubench.plugins.models.trainer import Recipe, constant_schedule

from . import PAPER_DECODER
from .amortized import AmortizedModel
from .encoders import EncoderName, build_encoder
from .surrogate import FrozenSurrogate

HUBER_DELTA = 0.02  # in standard deviations of the response


@dataclass(kw_only=True)
class Tandem(AmortizedModel):
    """Minimizes Huber(decoder(encoder(y)) − y) + the designs' distance outside their bounds.

    Attributes:
        encoder: `lstm` is the ring-maze paper's under the `paper` protocol, and otherwise a
            smaller one that reads patches. `plate-mlp` is the plate-stack paper's network.
        guide: The weight of a further term, the distance from the design that gave y, which
            avoids poor local minima. It is divided by the number of parameters, since more
            parameters let more designs share a spectrum. The `paper` protocol omits the term.
    """

    encoder: EncoderName = "lstm"
    decoder: str = PAPER_DECODER
    guide: Annotated[float, Field(ge=0, le=1000)] = 4.0

    def make_recipe(self, training: Training) -> Recipe:
        if training.problem.protocol != "paper":
            recipe = super().make_recipe(training)
            return replace(recipe, learning_rate=1e-3) if self.encoder == "plate-mlp" else recipe
        if self.encoder == "plate-mlp":
            return Recipe(
                5e-4, 32, schedule=lambda progress: 1 if progress < 0.8 else 0.1, epochs=1000
            )
        return Recipe(1e-4, schedule=constant_schedule, epochs=1000)

    def fit(self, training: Training, aids: Aids) -> None:
        problem, is_paper = training.problem, training.problem.protocol == "paper"
        decoder = FrozenSurrogate(aids, problem)
        inputs, designs = self.prepare_training(
            training, lambda: build_encoder(self.encoder, problem)
        )
        targets, all_columns = self.to_tensor(training.train.spectra), decoder.get_columns()

        def compute_loss(rows: Tensor) -> Tensor:
            columns = all_columns if is_paper else decoder.sample_columns()
            proposed = self.network(self.add_noise(inputs[rows]))
            misfit = (decoder(proposed, columns) - targets[rows][:, columns]) / self.deviation
            zeros, excess = misfit.new_zeros(()).expand_as(misfit), proposed - proposed.clamp(0, 1)
            if is_paper and self.encoder == "plate-mlp":
                return misfit.square().mean()
            if is_paper:
                return functional.huber_loss(misfit, zeros) + excess.abs().mean()
            design_loss = functional.smooth_l1_loss(proposed, designs[rows], beta=0.05)
            spectrum_loss = functional.smooth_l1_loss(misfit, zeros, beta=HUBER_DELTA)
            design_weight = self.guide / len(problem.space)
            return spectrum_loss + excess.abs().mean() + design_weight * design_loss

        def compute_predicted_error(proposed: Array, validation: Samples) -> float:
            spectra = decoder.predict(problem.space.to_unit(proposed), all_columns)
            return np.abs(spectra - validation.spectra).mean()

        self.train_network(training, compute_loss, compute_predicted_error)

    def get_grid_position(self) -> GridPosition:
        uses_patches = self.encoder == "lstm" and self.problem.protocol != "paper"
        return GridPosition("lstm (patches)" if uses_patches else self.encoder, self.decoder)
