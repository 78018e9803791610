"""From each stage's features to the spectrum, through matrices with learned poles."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from acoubench.harness.contracts import Array

from .encoder import StageEncoder

# Poles are measured in widths of the band, from its lower edge.
LAST_POLE = 1.1
POLE_SHIFT = 0.2  # for one unit of the network's output
POLE_WIDTH = 0.06
POWER_FLOOR = 1e-12  # gives an exact zero a finite logarithm and gradient


def normalize_frequencies(frequencies: Array) -> Tensor:
    """Map the band to [0, 1], linearly or logarithmically, whichever is more uniform."""
    axes = [frequencies, np.log(frequencies)] if frequencies[0] > 0 else [frequencies]
    coordinates = [(axis - axis[0]) / (np.ptp(axis) or 1) for axis in axes]
    uniform = np.linspace(0, 1, len(frequencies))
    return torch.tensor(min(coordinates, key=lambda values: np.abs(values - uniform).max())).float()


class Cascade(nn.Module):
    """ŷ(x, f) = a log ‖e A₁(f) ⋯ Aₙ(f)‖² − b log ‖e B₁(f) ⋯ Bₙ(f)‖², with e = (1, 0, …).

    Each stage has two complex matrices of `order` columns, which share their poles pₖ + i wₖ:

        A(f) = I + C + Σₖ Rₖ wₖ / (f − pₖ − i wₖ), and B(f) likewise.

    The pₖ, wₖ, Rₖ and C depend on the design x. The gains a and b do not.
    """

    coordinates: Tensor
    initial_poles: Tensor
    identity: Tensor

    def __init__(
        self, encoder: StageEncoder, width: int, frequencies: Array, poles: int, order: int
    ) -> None:
        super().__init__()
        # e reads only the first row of a single stage.
        rows = order if encoder.stage_count > 1 else 1
        identity = torch.eye(rows, order).expand(2, -1, -1)
        self.matrix_shape, self.entry_count = identity.shape, identity.numel()
        self.register_buffer("identity", identity.flatten(), persistent=False)
        self.register_buffer("coordinates", normalize_frequencies(frequencies), persistent=False)
        self.register_buffer("initial_poles", torch.linspace(0, LAST_POLE, poles), persistent=False)
        self.sizes = [1, poles, poles, 2 * self.entry_count * poles, 2 * self.entry_count]
        self.encoder, self.head = encoder, nn.Linear(width, sum(self.sizes))
        self.head.weight.data.mul_(0.1)
        self.head.bias.data.normal_(0, 0.1)
        self.gains = nn.Parameter(torch.tensor([0.3, -0.3]))

    def forward(self, unit_designs: Tensor, columns: Tensor | slice) -> Tensor:
        first, *others = self.compute_matrices(unit_designs, self.coordinates[columns]).unbind(1)
        waves = first[:, :, 0]
        for matrix in others:
            waves = (waves[:, :, :, None] * matrix).sum(2)
        powers = (waves * waves.conj()).real.sum(2)
        return (self.gains[:, None] * (powers + POWER_FLOOR).log()).sum(1)

    def compute_matrices(self, unit_designs: Tensor, coordinates: Tensor) -> Tensor:
        """Return the shape (design, stage, A or B, row, column, frequency)."""
        outputs = self.head(self.encoder(unit_designs))
        scale, shifts, widths, residues, constants = outputs.split(self.sizes, dim=2)
        # Scaling a part moves all its poles together. Never below 1, so that they span the band.
        scale = 1 + functional.softplus(scale)
        widths = scale * POLE_WIDTH * (widths / 2).exp()
        poles = torch.complex(scale * (self.initial_poles + POLE_SHIFT * shifts), widths)
        residues = _to_complex(residues).unflatten(2, (self.entry_count, -1)) * widths[:, :, None]
        resonant = residues @ (coordinates - poles[..., None]).reciprocal()
        entries = resonant + (self.identity + _to_complex(constants))[..., None]
        return entries.unflatten(2, self.matrix_shape)


def _to_complex(halves: Tensor) -> Tensor:
    return torch.complex(*halves.chunk(2, dim=-1))
