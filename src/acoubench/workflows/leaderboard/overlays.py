"""Other entries' spectra for the leader's best, median and worst designs.

A summary is written before the leader is determined, so these are read from `predictions.nc`.
"""

from pathlib import Path

import numpy as np

from acoubench.io.netcdf import read_netcdf
from acoubench.leaderboard.table import RankingTable, Row
from acoubench.records.schema import Example

OVERLAY_KIND = "overlay"


def read_overlays(table: RankingTable, row: Row) -> list[Example]:
    """Return the spectra of `row` for the leader's examples that its summary lacks."""
    stored_examples, leader_examples = (entry.result.examples for entry in (row, table.ranked[0]))
    stored_rows = {example.row for example in stored_examples}
    missing_examples = [
        example
        for example in leader_examples
        if example.kind != OVERLAY_KIND and example.row not in stored_rows
    ]
    # A summary in `variant-N/` shares the fit of the directory above it.
    paths = (directory / "predictions.nc" for directory in row.succeeded[0].record.path.parents[:2])
    path = next(filter(Path.is_file, paths), None)
    if not (stored_examples and missing_examples and path):
        return []

    try:
        file = read_netcdf(path)
        rows, columns = file["row"].tolist(), np.isin(file["frequency"], table.data.frequencies)
        spectra = file[table.data.response]
        first_spectrum, *spectra_to_add = (
            spectra[rows.index(example.row)][columns]
            for example in [stored_examples[0], *missing_examples]
        )
        # An interrupted run may have left a newer fit beside the summary.
        if stored_examples[0].predicted is None or not np.allclose(
            first_spectrum, stored_examples[0].predicted, rtol=1e-3
        ):
            return []
    except (OSError, RuntimeError, LookupError, ValueError):  # the site names the missing curves
        return []
    return [
        Example(kind=OVERLAY_KIND, row=example.row, predicted=spectrum)
        for example, spectrum in zip(missing_examples, spectra_to_add, strict=True)
    ]
