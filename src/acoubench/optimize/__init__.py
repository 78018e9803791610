"""Local search over designs, for `acoubench design` and for plugins. It needs only numpy."""

from .finite_differences import estimate_jacobian
from .gauss_newton import GaussNewton
from .objectives import CostObjective, MeanError, Objective, WorstShortfall, compute_mean_errors
from .rounding import enumerate_roundings, get_unit_steps

__all__ = [
    "CostObjective",
    "GaussNewton",
    "MeanError",
    "Objective",
    "WorstShortfall",
    "compute_mean_errors",
    "enumerate_roundings",
    "estimate_jacobian",
    "get_unit_steps",
]
