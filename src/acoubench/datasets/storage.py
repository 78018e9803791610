"""Read and write dataset files."""

from pathlib import Path

from acoubench.harness.errors import InputError
from acoubench.harness.terminal import format_command
from acoubench.io.netcdf import read_netcdf, write_netcdf

from .dataset import Dataset
from .layout import check_format_version, check_parameter_count, decode_dataset, encode_dataset


def write_dataset(dataset: Dataset, path: Path) -> None:
    """Write directly to `path`, which the caller gets from `atomic` or `write_output_file`."""
    write_netcdf(encode_dataset(dataset), path)


def read_dataset(path: Path) -> Dataset:
    """Read a dataset file and check its hash. Only `load_dataset` assigns a version."""
    if not path.is_file():
        raise InputError(f"There is no dataset file {path}.")
    try:
        content = read_netcdf(path)
    except InputError as error:
        if path.suffix.lower() == ".nc":
            raise
        raise InputError(f"{error} If it is a table, import it: {_format_import(path)}") from None
    if "content_hash" not in content.attributes:
        raise InputError(f"{path} has no content_hash. Import it: {_format_import(path)}")
    check_format_version(content.attributes, str(path))
    if "parameter" in content.variables:
        check_parameter_count(content["parameter"].size, str(path))
    dataset = decode_dataset(Dataset, content, path.absolute())
    if dataset is None:
        raise InputError(
            f"{path} does not match its hash. If it is damaged, copy, build or import it again. "
            f"If you edited it, import it as a new dataset: {_format_import(path)}"
        )
    return dataset


def _format_import(path: Path) -> str:
    output_path = path.with_name(f"{path.stem}-imported.nc")
    return format_command("acoubench", "dataset", "import", path, "--out", output_path)
