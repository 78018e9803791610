"""The search, in the unit box of the free parameters."""

from .plan import Search

__all__ = ["Search"]
