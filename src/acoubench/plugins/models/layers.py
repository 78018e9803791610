"""Small building blocks of networks."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from torch import Tensor, nn


def make_perceptron(
    sizes: Sequence[int], activation: Callable[[], nn.Module] = nn.GELU
) -> nn.Sequential:
    """Linear layers from `sizes[0]` to `sizes[-1]` features, with activations between them."""
    layers = [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), activation())]
    return nn.Sequential(*layers[:-1])


class Centre(nn.Module):
    """Shifts and scales the unit box to zero mean and unit variance."""

    def forward(self, unit_designs: Tensor) -> Tensor:
        return (unit_designs - 0.5) * 12**0.5


class Residual(nn.Sequential):
    """x + layers(x)"""

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)
