"""The options that the built-in forward networks share."""

from typing import Annotated

from pydantic import Field

from acoubench.plugins.models.torch_model import TorchModel
from acoubench.plugins.models.trainer import TrainingOptions

Width = Annotated[int, Field(gt=0, le=4096)]
Depth = Annotated[int, Field(gt=0, le=32)]


class Network(TrainingOptions, TorchModel):
    """The base class of the built-in networks, whose constructors take the training options."""

    base_learning_rate = 7e-3
