"""The netCDF files that jobs store beside their records."""

from collections.abc import Iterable

import numpy as np

from acoubench.datasets.dataset import Dataset
from acoubench.harness.contracts import Array
from acoubench.harness.execution.record import Record
from acoubench.io.netcdf import NetcdfContent, Variable, encode_netcdf, read_arrays

PREDICTIONS_FILE_NAME = "predictions.nc"
PROPOSAL_DIMENSIONS = ("target", "proposal", "parameter")


def encode_variables(dataset: Dataset, /, **variables: Variable) -> bytes:
    """Encode `variables`, with the coordinates of `dataset` for `parameter` and `frequency`."""
    dimensions = {name for variable in variables.values() for name in variable.dimensions}
    coordinates = {
        "parameter": Variable(("parameter",), np.array(dataset.space.names)),
        "frequency": Variable(("frequency",), dataset.frequencies, {"units": dataset.axis.unit}),
    }
    used = {name: variable for name, variable in coordinates.items() if name in dimensions}
    return encode_netcdf(NetcdfContent(used | variables, {"dataset": dataset.identity}))


def encode_predictions(dataset: Dataset, rows: Array, predicted: Array) -> bytes:
    """Encode spectra (row, frequency), where `rows` are the designs' indices in `dataset`."""
    spectra = Variable(("row", "frequency"), predicted.astype("f4"), {"units": dataset.unit})
    row_variable = Variable(("row",), rows.astype("i4"))
    return encode_variables(dataset, **{"row": row_variable, dataset.response: spectra})


def read_predictions(records: Iterable[Record], response: str) -> list[Array]:
    """Return the rows and the spectra that the jobs of `records` predicted, concatenated."""
    return read_arrays((record.read(PREDICTIONS_FILE_NAME) for record in records), "row", response)


def encode_solved_spectra(dataset: Dataset, solved: Array) -> bytes:
    """Encode the spectra (target, proposal, frequency) of proposed designs."""
    variable = Variable(("target", "proposal", "frequency"), solved)
    return encode_variables(dataset, **{dataset.response: variable})
