"""From a design to features for each stage of the cascade."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from acoubench.harness.contracts import DesignSpace
from acoubench.plugins.models.layers import Centre, Residual

POSITION_SCALE = 0.3  # small, so that the stages are initially similar
MESSAGE_SIZE = 16


def get_stage_columns(space: DesignSpace) -> Tensor:
    """Return each stage's parameter indices, (stage, input): the shared ones, then its group's.

    Without groups of one length, a single stage gets all parameters.
    """
    groups = space.groups if len({len(group) for group in space.groups}) == 1 else ((),)
    shared = [name for name in space.names if not any(name in group for group in groups)]
    return torch.tensor([[space.names.index(n) for n in (*shared, *group)] for group in groups])


class MessagePassing(nn.Module):
    """Adds to each stage's features a message from the previous stage and one from the next."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.send = nn.Linear(width, 2 * MESSAGE_SIZE)
        self.receive = nn.Linear(2 * MESSAGE_SIZE, width, bias=False)
        self.receive.weight.data.mul_(0.1)

    def forward(self, features: Tensor) -> Tensor:
        to_next, to_previous = self.send(features).chunk(2, dim=2)
        messages = [
            functional.pad(to_next, (0, 0, 1, -1)),
            functional.pad(to_previous, (0, 0, -1, 1)),
        ]
        return features + self.receive(torch.cat(messages, dim=2))


class StageEncoder(nn.Module):
    """Gated residual layers for all stages: (design, parameter) to (design, stage, width)."""

    columns: Tensor
    positions: Tensor

    def __init__(self, space: DesignSpace, width: int, depth: int) -> None:
        super().__init__()
        columns = get_stage_columns(space)
        self.stage_count, inputs = columns.shape
        self.register_buffer("columns", columns, persistent=False)
        self.register_buffer(
            "positions", POSITION_SCALE * torch.eye(self.stage_count), persistent=False
        )
        self.centre = Centre()
        self.layers = nn.Sequential(
            nn.Linear(inputs + self.stage_count, width),
            *(Residual(nn.Linear(width, 2 * width), nn.GLU()) for _ in range(depth)),
        )
        if self.stage_count > 1:
            self.layers.insert(1 + depth // 2, MessagePassing(width))

    def forward(self, unit_designs: Tensor) -> Tensor:
        parameters = self.centre(unit_designs)[:, self.columns]
        positions = self.positions.expand(len(unit_designs), -1, -1)
        return self.layers(torch.cat([parameters, positions], dim=2))
