"""A conditional variational autoencoder, which samples many designs for one spectrum."""

from dataclasses import dataclass
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from acoubench.harness.contracts import Aids, Array, Problem, Training
from acoubench.plugins.models.layers import Centre, make_perceptron
from acoubench.plugins.models.trainer import fork_seeded_rng

from .amortized import AmortizedModel
from .encoders import build_convolutions, build_head, get_feature_width


class Autoencoder(nn.Module):
    """The posterior q(z | x, y) and the decoder p(x | z, y), with the prior z ~ N(0, I)."""

    def __init__(self, problem: Problem, latent_size: int) -> None:
        super().__init__()
        parameter_count, width = len(problem.space), get_feature_width(problem)
        self.condition = build_convolutions(len(problem.frequencies), width)
        self.centre = Centre()
        self.posterior = make_perceptron(
            [width + parameter_count, width // 2, width // 2, 2 * latent_size]
        )
        self.embed = nn.Linear(latent_size, width, bias=False)
        self.decoder = build_head(width, parameter_count)

    def forward(self, spectra: Tensor) -> Tensor:
        """The design at the prior's mode."""
        return self.decoder(self.condition(spectra))

    def sample_designs(self, spectra: Tensor, count: int) -> Tensor:
        latent = torch.randn(len(spectra), count, self.embed.in_features, device=spectra.device)
        return self.decoder(self.condition(spectra)[:, None] + self.embed(latent))

    def compute_loss(self, spectra: Tensor, designs: Tensor) -> Tensor:
        """The negative evidence lower bound, Σᵢ log σᵢ + KL(q ‖ prior), up to a constant.

        Each parameter's σ takes its maximum-likelihood value, the root-mean-square error of the
        batch, so the two terms need no weight.
        """
        features = self.condition(spectra)
        inputs = torch.cat([features, self.centre(designs)], dim=1)
        mean, log_variance = self.posterior(inputs).chunk(2, dim=1)
        latent = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        variances = (self.decoder(features + self.embed(latent)) - designs).square().mean(dim=0)
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum(dim=1).mean()
        return ((variances + 1e-6).log().sum() + divergence) / 2


@dataclass(kw_only=True)
class Cvae(AmortizedModel):
    """Proposes the design at the prior's mode if `count` is 1, and otherwise samples the prior.

    Attributes:
        latent: The size of z; by default, the number of parameters.
    """

    latent: Annotated[int, Field(gt=0, le=1024)] | None = None

    def fit(self, training: Training, aids: Aids) -> None:
        problem = training.problem
        with fork_seeded_rng(problem):
            self.autoencoder = Autoencoder(problem, self.latent or len(problem.space))
        spectra, designs = self.prepare_training(training, lambda: self.autoencoder)

        def compute_loss(rows: Tensor) -> Tensor:
            return self.autoencoder.compute_loss(self.add_noise(spectra[rows]), designs[rows])

        self.train_on_designs(training, compute_loss)

    @torch.no_grad()
    def propose(self, targets: Array, count: int) -> Array:
        if count == 1:
            return super().propose(targets, count)
        with fork_seeded_rng(self.problem):
            spectra = self.standardize_spectra(targets)
            return self.to_designs(self.autoencoder.sample_designs(spectra, count))
