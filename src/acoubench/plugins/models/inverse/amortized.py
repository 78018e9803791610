"""The base class of the networks that map a spectrum directly to a design."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from acoubench.harness.contracts import Array, InverseModel, Samples, Training
from acoubench.plugins.models.trainer import (
    Recipe,
    TrainingOptions,
    fork_seeded_rng,
    get_default_batch_size,
    train,
)

MAX_VALIDATION_TARGETS = 256
INFERENCE_BATCH_SIZE = 64
INPUT_NOISE = 0.05  # in standard deviations of the response


class AmortizedModel(TrainingOptions, InverseModel):
    """An inverse model whose network maps standardized spectra to designs in the unit box."""

    has_learning_rate = True

    def make_recipe(self, training: Training) -> Recipe:
        batch_size = get_default_batch_size(len(training.train))
        return Recipe(3e-3, batch_size, weight_decay=0.1, betas=(0.9, 0.99))

    def prepare_training(
        self, training: Training, build_network: Callable[[], nn.Module]
    ) -> tuple[Tensor, Tensor]:
        """Build the network, and return the standardized training spectra and unit designs."""
        self.problem, samples = training.problem, training.train
        with fork_seeded_rng(self.problem):
            self.network = build_network().to(self.problem.device)
        self.mean = samples.spectra.mean(axis=0)
        self.deviation = float(np.sqrt(samples.spectra.var(axis=0).mean())) or 1.0
        unit_designs = self.to_tensor(self.problem.space.to_unit(samples.designs))
        return self.standardize_spectra(samples.spectra), unit_designs

    def train_network(
        self,
        training: Training,
        compute_loss: Callable[[Tensor], Tensor],
        compute_error: Callable[[Array, Samples], float],
    ) -> None:
        """Train, and keep the weights whose validation proposals minimize `compute_error`."""
        recipe = self.make_recipe(training).with_overrides(self)
        rows = slice(None, None, math.ceil(len(training.validation) / MAX_VALIDATION_TARGETS))
        validation = Samples(training.validation.designs[rows], training.validation.spectra[rows])

        def validate() -> float:
            return compute_error(self.propose(validation.spectra, 1)[:, 0], validation)

        self.training_report = train(self.network, compute_loss, validate, recipe, training)

    def train_on_designs(
        self, training: Training, compute_loss: Callable[[Tensor], Tensor]
    ) -> None:
        """`train_network` without a surrogate, validated on the distance to the true designs."""

        def compute_distance(proposed: Array, validation: Samples) -> float:
            return np.abs((proposed - validation.designs) / self.problem.space.span).mean()

        self.train_network(training, compute_loss, compute_distance)
        del self.training_report["history"]  # the leaderboard would read it in the response's unit

    @torch.no_grad()
    def propose(self, targets: Array, count: int) -> Array:
        batches = self.standardize_spectra(targets).split(INFERENCE_BATCH_SIZE)
        return self.to_designs(torch.cat([self.network(batch) for batch in batches])[:, None])

    def report(self) -> dict[str, Any]:
        return self.training_report

    def add_noise(self, spectra: Tensor) -> Tensor:
        """Add Gaussian noise to standardized `spectra`, against overfitting to single samples."""
        if self.problem.protocol == "paper":
            return spectra
        return spectra + INPUT_NOISE * torch.randn_like(spectra)

    def to_tensor(self, array: Array) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.problem.device)

    def standardize_spectra(self, spectra: Array) -> Tensor:
        return self.to_tensor((spectra - self.mean) / self.deviation)

    def to_designs(self, unit_designs: Tensor) -> Array:
        """Designs in physical units, on the manufacturing steps."""
        space = self.problem.space
        return space.snap(space.from_unit(unit_designs.cpu().numpy()))
