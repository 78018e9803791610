"""Multilayer perceptrons, with one output for each frequency."""

from dataclasses import dataclass

from torch import nn
from torch.nn import functional

from acoubench.harness.contracts import Problem, Training
from acoubench.plugins.models.layers import Centre, make_perceptron
from acoubench.plugins.models.torch_model import Loss
from acoubench.plugins.models.trainer import Recipe

from .options import Depth, Network, Width


@dataclass(kw_only=True)
class Mlp(Network):
    """`depth` hidden layers of `width` units."""

    width: Width = 256
    depth: Depth = 5

    def network(self, problem: Problem) -> nn.Module:
        sizes = [len(problem.space), *[self.width] * self.depth, len(problem.frequencies)]
        return nn.Sequential(Centre(), make_perceptron(sizes))


@dataclass(kw_only=True)
class PlateMlp(Network):
    """The forward network of the plate-stack paper: its layers, ReLU and the squared error."""

    base_learning_rate = 3e-3

    def network(self, problem: Problem) -> nn.Module:
        sizes = [len(problem.space), 256, 512, 1024, 256, len(problem.frequencies)]
        return make_perceptron(sizes, nn.ReLU)

    def loss(self, training: Training) -> Loss:
        return lambda predicted, true, _: functional.mse_loss(predicted, true)

    def recipe(self, training: Training) -> Recipe:
        if training.problem.protocol == "paper":
            return Recipe(
                1e-3, 32, schedule=lambda fraction: 1 if fraction < 400 / 500 else 0.1, epochs=500
            )
        return super().recipe(training)
