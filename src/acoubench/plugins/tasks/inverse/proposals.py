"""Proposed designs, and their netCDF file."""

from dataclasses import dataclass
from typing import Self

from acoubench.datasets.dataset import Dataset
from acoubench.harness.contracts import Array
from acoubench.io.netcdf import Variable, read_arrays
from acoubench.tasks.array_files import PROPOSAL_DIMENSIONS, encode_variables

PROPOSALS_FILE_NAME = "proposals.nc"


@dataclass(frozen=True)
class Proposals:
    """The designs that an entry proposed for its targets.

    Attributes:
        rows: Each target's index in the dataset.
        designs: (target, proposal, parameter), in physical units.
        claims: (target, proposal): the mean error according to the entry's surrogate, or NaN.
    """

    rows: Array
    designs: Array
    claims: Array

    def to_bytes(self, dataset: Dataset) -> bytes:
        return encode_variables(
            dataset,
            row=Variable(("target",), self.rows.astype("i4")),
            x=Variable(PROPOSAL_DIMENSIONS, self.designs),
            claimed_mae=Variable(("target", "proposal"), self.claims),
        )

    @classmethod
    def from_bytes(cls, *contents: bytes) -> Self:
        """Read the files `contents`, and concatenate their targets."""
        return cls(*read_arrays(contents, "row", "x", "claimed_mae"))
