"""Networks from standardized spectra (target, frequency) to designs in the unit box."""

import math
from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from acoubench.harness.contracts import Problem
from acoubench.plugins.models.layers import Residual, make_perceptron

EncoderName = Literal["lstm", "cnn", "mlp", "plate-mlp"]


def get_feature_width(problem: Problem) -> int:
    """The number of features that an encoder extracts from a spectrum."""
    return 128 if len(problem.space) <= 8 else 256


class LinearizedSigmoid(nn.Module):
    """A sigmoid's tangent at 0. Unlike the sigmoid it reaches the bounds, and never saturates."""

    def forward(self, features: Tensor) -> Tensor:
        return 0.5 + features / 4


class Patches(nn.Module):
    """Splits spectra into about `count` patches of adjacent samples: (target, patch, sample)."""

    def __init__(self, frequency_count: int, count: int) -> None:
        super().__init__()
        self.size = math.ceil(frequency_count / count)
        self.count = math.ceil(frequency_count / self.size)
        self.padding = self.count * self.size - frequency_count

    def forward(self, spectra: Tensor) -> Tensor:
        return functional.pad(spectra, (0, self.padding)).unflatten(1, (self.count, self.size))


class PaperLstm(nn.Module):
    """Table 4 of the ring-maze paper: it reads one frequency at a time, in both directions."""

    def __init__(self, parameter_count: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(1, 256, num_layers=2, bidirectional=True, batch_first=True)
        self.shared = nn.Sequential(
            *_build_normalized_layer(512, 256), *_build_normalized_layer(256, 128)
        )
        self.branches = nn.ModuleList(
            nn.Sequential(*_build_normalized_layer(128, 32), nn.Linear(32, 1), nn.Sigmoid())
            for _ in range(parameter_count)
        )

    def forward(self, spectra: Tensor) -> Tensor:
        _, (last_states, _) = self.lstm(spectra[..., None])
        features = self.shared(torch.cat([last_states[-2], last_states[-1]], dim=1))
        return torch.cat([branch(features) for branch in self.branches], dim=1)


class PatchLstm(nn.Module):
    """One bidirectional layer over patches. The features are its states at every patch."""

    def __init__(self, frequency_count: int, width: int, hidden_size: int = 48) -> None:
        super().__init__()
        self.patches = Patches(frequency_count, 16)
        self.embed = nn.Sequential(nn.Linear(self.patches.size, hidden_size), nn.GELU())
        self.lstm = nn.LSTM(hidden_size, hidden_size, bidirectional=True, batch_first=True)
        self.merge = nn.Linear(2 * hidden_size * self.patches.count, width)

    def forward(self, spectra: Tensor) -> Tensor:
        return self.merge(self.lstm(self.embed(self.patches(spectra)))[0].flatten(1))


def build_convolutions(frequency_count: int, width: int) -> nn.Module:
    """Three strided convolutions. The first downsamples any grid to about 64 points."""
    stride = math.ceil(frequency_count / 64)
    length = math.ceil(math.ceil(frequency_count / stride) / 4)
    return nn.Sequential(
        nn.Unflatten(1, (1, frequency_count)),
        nn.Conv1d(1, 24, 2 * stride + 1, stride, padding=stride),
        nn.GELU(),
        nn.Conv1d(24, 32, 5, 2, padding=2),
        nn.GELU(),
        nn.Conv1d(32, 48, 5, 2, padding=2),
        nn.GELU(),
        nn.Flatten(),
        nn.Linear(48 * length, width),
    )


def build_head(input_size: int, output_size: int) -> nn.Sequential:
    """Two residual blocks. The initial outputs are near the center of the unit box."""
    blocks = (
        Residual(nn.LayerNorm(input_size), make_perceptron([input_size] * 3)) for _ in range(2)
    )
    last = nn.Linear(input_size, output_size)
    nn.init.normal_(last.weight, std=0.1 / math.sqrt(input_size))
    return nn.Sequential(*blocks, nn.LayerNorm(input_size), last, LinearizedSigmoid())


def build_encoder(name: EncoderName, problem: Problem) -> nn.Module:
    frequency_count, parameter_count = len(problem.frequencies), len(problem.space)
    if name == "plate-mlp":  # as in the plate-stack paper, with nothing to bound its output
        layers = make_perceptron(
            [frequency_count, 1024, 256, 512, 512, 128, parameter_count], nn.ReLU
        )
        return layers if problem.protocol == "paper" else layers.append(LinearizedSigmoid())
    if name == "lstm" and problem.protocol == "paper":
        return PaperLstm(parameter_count)
    stems: dict[str, Callable[[int, int], nn.Module]]
    stems = {"lstm": PatchLstm, "cnn": build_convolutions, "mlp": nn.Linear}
    width = get_feature_width(problem)
    return nn.Sequential(stems[name](frequency_count, width), build_head(width, parameter_count))


def _build_normalized_layer(input_size: int, output_size: int) -> list[nn.Module]:
    return [nn.Linear(input_size, output_size), nn.LayerNorm(output_size), nn.ReLU()]
