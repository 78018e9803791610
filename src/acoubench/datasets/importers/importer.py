"""Import users' files as a dataset file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from acoubench.datasets.assembly import make_dataset
from acoubench.datasets.dataset import Dataset
from acoubench.datasets.storage import write_dataset
from acoubench.harness.errors import InputError
from acoubench.harness.files import (
    reject_overwriting_inputs,
    validate_output_path,
    write_output_file,
)
from acoubench.io.netcdf import read_xarray
from acoubench.io.sweeps.reader import make_import_context, read_sweep
from acoubench.io.tables.arrays import NETCDF_SUFFIXES, has_dataset_layout, is_prediction
from acoubench.io.tables.files import list_files, read_tables, split_table_name


def import_dataset(
    *files: str | Path,
    out: str | Path,
    parameters: str | Sequence[str] | None = None,
    frequency: str | Path | None = None,
    response: str | None = None,
    flip_sign: bool = False,
    drop_incomplete: bool = False,
    seed: int = 0,
) -> Dataset:
    """Read sweeps, join them, split them and write them as a dataset.

    A single dataset file without options, such as one edited in xarray, keeps its valid splits,
    its bounds and its solver.

    Args:
        files: Tables, workbooks, array files, directories of them, or earlier datasets.
        parameters: The columns that are parameters, each with a unit in brackets if it has none.
        frequency: The column of frequencies, a file of them, `START:STOP:STEP` in Hz, or the unit
            of frequencies that state none.
        response: The column of the response; or its name, if the files give it none.
        flip_sign: Reverse the response in the sweeps where it is mostly negative.
        drop_incomplete: Leave out designs that lack values, and frequencies that most lack.
        seed: The seed of the splits.
    """
    if not (paths := list(list_files(map(Path, files)))):
        raise InputError("Name at least one file to import.")
    reject_overwriting_inputs([out], [split_table_name(p)[0] for p in (*paths, frequency or "?")])
    out = validate_output_path(out, (".nc",))
    has_options = any((parameters, frequency, response, flip_sign, drop_incomplete, seed))
    is_netcdf = len(paths) == 1 and paths[0].suffix.lower() in NETCDF_SUFFIXES
    data = read_xarray(paths[0]) if is_netcdf and not has_options else None
    if data is not None and has_dataset_layout(data) and not is_prediction(data):
        dataset = Dataset.from_xarray(data, out.stem)
    else:
        context = make_import_context(parameters, frequency, response)
        sweep = read_sweep(map(read_tables, paths), context, flip_sign, drop_incomplete)
        dataset = make_dataset(Dataset, out.stem, sweep, context, seed)
    names = [Path(file).name for file in files[:20]]
    recipe = {"imported_from": names, "flip_sign": flip_sign, "drop_incomplete": drop_incomplete}
    dataset = replace(dataset, recipe={**dataset.recipe, **recipe}, path=out.absolute())
    with write_output_file(out) as temporary:
        write_dataset(dataset, temporary)
    return dataset
