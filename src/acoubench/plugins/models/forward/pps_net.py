"""PPS-Net, the frequency-conditioned surrogate of the ring-maze paper."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from acoubench.harness.contracts import Array, Problem, Training
from acoubench.plugins.metrics.peaks import find_peak_frequencies
from acoubench.plugins.models.layers import Centre, Residual, make_perceptron
from acoubench.plugins.models.torch_model import HUBER_DELTA, Loss
from acoubench.plugins.models.trainer import Recipe

from .options import Depth, Network, Width

HARMONICS = 8


class FrequencyConditioned(nn.Module):
    """ŷ(x, f) = decoder(gain(x) ⊙ embedding(f) + shift(x))

    The fusion is factorised: each encoder runs once for each design or frequency, and only the
    decoder runs for each pair. f is the normalised grid index, which spreads a log grid evenly.
    """

    features: Tensor

    def __init__(self, problem: Problem, width: int, depth: int) -> None:
        super().__init__()
        position = torch.linspace(0, 1, len(problem.frequencies))[:, None]
        phases = torch.pi * position * torch.arange(1, HARMONICS + 1)
        features = torch.cat([2 * position - 1, phases.sin(), phases.cos()], dim=1)
        self.register_buffer("features", features, persistent=False)
        encoder_width = 2 * width
        self.geometry_encoder = nn.Sequential(
            Centre(),
            nn.Linear(len(problem.space), encoder_width),
            *(
                Residual(make_perceptron([encoder_width, encoder_width, encoder_width]))
                for _ in range(2)
            ),
        )
        self.frequency_encoder = make_perceptron([features.shape[1], width, width])
        self.decoder = nn.Sequential(nn.GELU(), make_perceptron([*[width] * (depth + 1), 1]))

    def forward(self, unit_designs: Tensor, columns: Tensor | slice) -> Tensor:
        gain, shift = self.geometry_encoder(unit_designs)[:, None].chunk(2, dim=2)
        embedding = self.frequency_encoder(self.features[columns])
        return self.decoder(torch.addcmul(shift, 1 + gain, embedding)).squeeze(2)


def make_peak_mask(spectra: Array, problem: Problem) -> Array:
    """Mark the samples that lie within `peak_window` of a prominent peak of their spectrum."""
    frequencies, tolerances = problem.frequencies, problem.tolerances
    return np.array(
        [
            (np.abs(frequencies - peaks[:, None]) <= tolerances.peak_window).any(axis=0)
            for peaks in find_peak_frequencies(spectra, frequencies, tolerances.peak_prominence)
        ]
    )


@dataclass(kw_only=True)
class PpsNet(Network):
    """A decoder of `depth` hidden layers of `width` units, and an encoder twice as wide.

    Attributes:
        peak_weight: γ in the loss, mean (1 + γ [f in a peak window]) Huber(ŷ − y).
    """

    width: Width = 64
    depth: Depth = 3
    peak_weight: Annotated[float, Field(ge=0, le=1000)] = 1.0
    frequency_samples: PositiveInt = 32

    def network(self, problem: Problem) -> nn.Module:
        return FrequencyConditioned(problem, self.width, self.depth)

    def loss(self, training: Training) -> Loss:
        problem = training.problem
        peak_mask = torch.as_tensor(
            make_peak_mask(training.train.spectra, problem), device=problem.device
        )

        def compute_weighted_loss(
            predicted: Tensor, true: Tensor, indices: tuple[Tensor, Tensor | slice]
        ) -> Tensor:
            rows, columns = indices
            errors = functional.smooth_l1_loss(predicted, true, reduction="none", beta=HUBER_DELTA)
            weights = 1 + self.peak_weight * peak_mask.index_select(0, rows)[:, columns]
            return (weights * errors).mean()

        return compute_weighted_loss

    def recipe(self, training: Training) -> Recipe:
        recipe = super().recipe(training)
        return replace(recipe, weight_decay=0) if training.problem.protocol == "paper" else recipe
