"""`acoubench tube`: four-microphone impedance-tube measurements."""

from .reduction import Agreement, Measurement, reduce_tube
from .waves import Tube

__all__ = ["Agreement", "Measurement", "Tube", "reduce_tube"]
