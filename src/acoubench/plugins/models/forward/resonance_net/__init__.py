"""A network that predicts the poles and residues behind a spectrum, not its samples."""

from .model import ResonanceNet

__all__ = ["ResonanceNet"]
