"""The region around the training data in which a model's held-out error applies."""

import math

import numpy as np

from acoubench.harness.contracts import Array, DesignSpace

DISTANCE_QUANTILE = 0.95
MAX_DISTANCE_SAMPLES = 500


class DataNeighborhood:
    """Designs within the data's typical nearest-neighbor distance of the data, in the unit box.

    Imported data declare no constraints, so an inequality between two parameters that all
    training designs satisfy, such as an inner radius below an outer one, is treated as one.

    Args:
        training_designs: (design, parameter).
        fixed: The value of each fixed parameter, by column index.

    Attributes:
        is_far_from_data: Whether the `fixed` values alone exceed that distance from every training
            design. The radius then grows to include the designs that are closest to them.
    """

    def __init__(
        self, space: DesignSpace, training_designs: Array, fixed: dict[int, float]
    ) -> None:
        from scipy.spatial import KDTree  # slow to import

        self._space = space
        self._tree = KDTree(np.unique(space.to_unit(training_designs), axis=0))
        samples = self._tree.data[:: math.ceil(self._tree.n / MAX_DISTANCE_SAMPLES)]
        distances = self._tree.query(samples, k=2)[0][:, 1]
        radius = 1.001 * np.quantile(distances, DISTANCE_QUANTILE, method="higher")

        projected = training_designs.copy()
        projected[:, list(fixed)] = list(fixed.values())
        offsets = (self._clip_to_bounds(projected) - training_designs) / space.span
        offset = np.linalg.norm(offsets, axis=1).min()
        self.is_far_from_data, self._radius = bool(offset > radius), math.hypot(radius, offset)

        is_less = np.array(
            [(column[:, None] < training_designs).all(axis=0) for column in training_designs.T]
        )
        is_less[np.ix_(list(fixed), list(fixed))] = False
        self._smaller, self._larger = np.nonzero(is_less & (space.high[:, None] > space.low))

    def contains(self, designs: Array) -> Array:
        designs = self._clip_to_bounds(designs)
        is_ordered = (designs[:, self._smaller] < designs[:, self._larger]).all(axis=1)
        return is_ordered & (self._tree.query(self._space.to_unit(designs))[0] <= self._radius)

    def _clip_to_bounds(self, designs: Array) -> Array:
        """A value that is fixed outside its range counts as the nearest bound."""
        return designs.clip(self._space.low, self._space.high)
