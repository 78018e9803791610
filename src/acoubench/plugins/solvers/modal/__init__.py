"""The modal solver of layer stacks: plate modes, coupled through the modes of the duct."""

from .solver import Modal

__all__ = ["Modal"]
