"""A stack of thin plates that carry steel discs, with glass wool and air between them."""

from .structure import PlateStack

__all__ = ["PlateStack"]
