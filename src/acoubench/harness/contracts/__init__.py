"""The interfaces that plugins implement, and the types that they receive."""

from .band import Band
from .inverse import Aids, CompactModel, CountedSolver, Goal, InverseModel
from .metric import Metric, Tolerances
from .model import (
    Differentiable,
    ForwardModel,
    FrequencySampled,
    GridPosition,
    HasGridPosition,
    HasSensitivity,
    Model,
    Problem,
    ProtocolName,
    Samples,
    Stateful,
    Training,
)
from .response import (
    ABSORPTION,
    FREQUENCY,
    REFLECTION,
    RESPONSES,
    TL,
    TRANSMISSION,
    Axis,
    Response,
    get_response,
)
from .scattering import compute_response, compute_transmission_loss
from .solid import Circle, Prism
from .solver import ModeSolver, ReflectionSolver, ScatteringSolver, Solver
from .space import Array, Design, Designs, DesignSpace, Parameter
from .structure import Structure

__all__ = [
    "ABSORPTION",
    "FREQUENCY",
    "REFLECTION",
    "RESPONSES",
    "TL",
    "TRANSMISSION",
    "Aids",
    "Array",
    "Axis",
    "Band",
    "Circle",
    "CompactModel",
    "CountedSolver",
    "Design",
    "DesignSpace",
    "Designs",
    "Differentiable",
    "ForwardModel",
    "FrequencySampled",
    "Goal",
    "GridPosition",
    "HasGridPosition",
    "HasSensitivity",
    "InverseModel",
    "Metric",
    "ModeSolver",
    "Model",
    "Parameter",
    "Prism",
    "Problem",
    "ProtocolName",
    "ReflectionSolver",
    "Response",
    "Samples",
    "ScatteringSolver",
    "Solver",
    "Stateful",
    "Structure",
    "Tolerances",
    "Training",
    "compute_response",
    "compute_transmission_loss",
    "get_response",
]
