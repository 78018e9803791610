"""`acoubench design`: from a target to a manufacturable part, verified by the solver."""

from .designer import design
from .results import Candidate, DesignResult, Verdict

__all__ = ["Candidate", "DesignResult", "Verdict", "design"]
