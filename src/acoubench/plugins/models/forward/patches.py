"""Networks that treat the spectrum as a sequence of patches, each a run of adjacent frequencies.

A perceptron turns the design into features for each patch, convolution or attention mixes them
along the spectrum, and one linear layer, shared by the patches, gives their values.
"""

import math
from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn import functional

from acoubench.harness.contracts import Problem
from acoubench.harness.errors import InputError
from acoubench.plugins.models.layers import Centre, Residual, make_perceptron

from .options import Depth, Network, Width

STEM_WIDTH = 128


class PatchNetwork(nn.Module):
    """About √n patches of √n values. `mixer` acts on (design, patch, feature)."""

    def __init__(self, problem: Problem, width: int, mixer: nn.Module) -> None:
        super().__init__()
        self.frequency_count = len(problem.frequencies)
        patch_size = math.ceil(math.sqrt(self.frequency_count))
        patch_count = math.ceil(self.frequency_count / patch_size)
        self.layers = nn.Sequential(
            Centre(),
            # The last bias differs from patch to patch: it is a learned positional encoding.
            make_perceptron([len(problem.space), STEM_WIDTH, STEM_WIDTH, patch_count * width]),
            nn.Unflatten(1, (patch_count, width)),
            mixer,
            nn.Linear(width, patch_size),
            nn.Flatten(),
        )

    def forward(self, unit_designs: Tensor) -> Tensor:
        return self.layers(unit_designs)[:, : self.frequency_count]


class Convolution(nn.Conv2d):
    """A convolution over three patches, on (design, patch, feature).

    It is two-dimensional only because torch then works on this layout without copying it.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, (1, 3), padding=(0, 1))

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1).squeeze(1)


class Attention(nn.Module):
    """Multi-head self-attention, softmax(Q Kᵀ / √d) V, on (design, patch, feature)."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, features: Tensor) -> Tensor:
        projected = self.project(features).unflatten(2, (3, self.heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4).unbind()
        mixed = functional.scaled_dot_product_attention(query, key, value)
        return self.merge(mixed.transpose(1, 2).flatten(2))


@dataclass(kw_only=True)
class Cnn(Network):
    """`depth` residual convolution blocks of `width` channels."""

    width: Width = 48
    depth: Depth = 3

    def network(self, problem: Problem) -> nn.Module:
        width = self.width
        blocks = (
            Residual(Convolution(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
            for _ in range(self.depth)
        )
        return PatchNetwork(problem, width, nn.Sequential(*blocks))


@dataclass(kw_only=True)
class Transformer(Network):
    """`depth` pre-norm encoder layers of `width` features."""

    width: Width = 48
    depth: Depth = 2
    heads: Depth = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width % self.heads:
            raise InputError(f"width={self.width} must be a multiple of heads={self.heads}.")

    def network(self, problem: Problem) -> nn.Module:
        width, mixer = self.width, nn.Sequential()
        for _ in range(self.depth):
            mixer.append(Residual(nn.LayerNorm(width), Attention(width, self.heads)))
            mixer.append(Residual(nn.LayerNorm(width), make_perceptron([width, 4 * width, width])))
        return PatchNetwork(problem, width, mixer)
