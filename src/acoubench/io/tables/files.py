"""Read the tables of any supported file, or of a DataFrame."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from acoubench.harness.errors import InputError, make_unknown_name_error

from .arrays import ARRAY_SUFFIXES, read_array_tables
from .columns import NUMBER_ADVICE
from .headers import Header, generate_headers, parse_assignments, parse_header
from .numbers import is_number, parse_column
from .source import SourceTable, make_frame
from .text import open_text, read_text

MAX_FILES = 100_000
MAX_FILE_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 500_000_000

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", *WORKBOOK_SUFFIXES, *ARRAY_SUFFIXES)


def read_table(path: Path | str) -> SourceTable:
    return get_only_table(read_tables(path))


def get_only_table(tables: list[SourceTable]) -> SourceTable:
    if len(tables) > 1:
        names, example = ", ".join(t.name for t in tables), f"{tables[0].file}#{tables[0].name}"
        raise InputError(f"{tables[0].file} holds several tables: {names}. Name one, as {example}")
    return tables[0]


def read_tables(reference: Path | str) -> list[SourceTable]:
    """Read a text file's table, a workbook's sheets or a file's arrays. `FILE#NAME` selects one."""
    path, name = split_table_name(reference)
    if not path.is_file():
        raise InputError(f"{path} is a directory." if path.is_dir() else f"{path} does not exist.")
    try:
        tables = [table for table in _read_file(path) if table and table.frame.size]
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{path} declares a size past the limit of this memory.") from None
    except Exception as error:  # each library has its own exceptions for a damaged file
        raise InputError(f"Could not read {path} ({error}). Save it again.") from error
    if not tables:
        raise InputError(f"{path} has no rows of numbers. {NUMBER_ADVICE}")
    if selected := [t for t in tables if name in ("", t.name, parse_header(t.name).name)]:
        return [_add_file_constants(table) for table in selected]
    raise make_unknown_name_error(f"table of {path}", name, (table.name for table in tables))


def list_files(paths: Iterable[Path]) -> Iterator[Path]:
    """Replace each directory by its table files, with run2 before run10."""
    for path in paths:
        files = list(filter(_is_table_file, path.iterdir())) if path.is_dir() else [path]
        if not 0 < len(files) <= MAX_FILES:
            found = f"{len(files):,} files ({', '.join(TABLE_SUFFIXES)})"
            raise InputError(f"{path} has {found}, not 1 to {MAX_FILES:,}.")
        yield from sorted(files, key=lambda f: re.sub(r"\d+", lambda m: m[0].zfill(20), f.name))


def _is_table_file(path: Path) -> bool:
    name = path.name.lower()
    return name.endswith(TABLE_SUFFIXES) and not name.startswith((".", "~$", "readme", "license"))


def split_table_name(reference: Path | str) -> tuple[Path, str]:
    """Split `FILE#NAME` into the file and the name of one of its tables, which may be empty."""
    path = Path(reference)
    file, _, name = path.name.rpartition("#")
    return (path.with_name(file), name) if file and not path.exists() else (path, "")


def convert_dataframe(data: pd.DataFrame) -> SourceTable:
    """Read `data` like a file. Named index levels count as columns, and line N is row N."""
    if data.empty:
        raise InputError(f"The DataFrame is empty: its shape is {data.shape}.")
    # After `pivot(index="f", columns=["d", "h"])`, the label (1.5, 2) is `d=1.5 h=2`.
    has_design_columns = parse_header(str(data.index.name)).role == "frequency"
    levels = [parse_header(str(name or "") * has_design_columns) for name in data.columns.names]
    data = data.reset_index([name for name in data.index.names if name not in (None, *data)])
    names = [_format_column_label(label, levels) for label in data]
    is_unnamed = list(data) == list(range(len(names)))
    headers = generate_headers(len(names)) if is_unnamed else list(map(parse_header, names))
    pairs = zip(headers, data.items(), strict=True)
    columns = [(h, parse_column(column, ".", "%" in h.text, False)) for h, (_, column) in pairs]
    return SourceTable(make_frame(columns, range(1, len(data) + 1), "The DataFrame"), "")


def _format_column_label(label: object, levels: list[Header]) -> str:
    pairs = zip(levels, map(str, label if isinstance(label, tuple) else [label]), strict=False)
    return " ".join(f"{h.stem}={v}{h.unit}" if h.text and is_number(v) else v for h, v in pairs)


def _add_file_constants(table: SourceTable) -> SourceTable:
    stated = parse_assignments(f"{Path(table.file).stem}\n{table.name}")
    return replace(table, constants=stated | table.constants)


def _read_file(path: Path) -> Iterable[SourceTable | None]:
    size, suffix = path.stat().st_size, path.suffix.lower()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > (limit := MAX_WORKBOOK_BYTES if suffix in WORKBOOK_SUFFIXES else MAX_FILE_BYTES):
        raise InputError(f"{path} holds {size:,} bytes, past the limit of {limit:,}. Split it.")
    if suffix in WORKBOOK_SUFFIXES:
        from .workbook import read_workbook  # openpyxl takes 0.2 s to import

        return read_workbook(path)
    if suffix in ARRAY_SUFFIXES:
        return read_array_tables(path)
    with open_text(path) as file:
        return [read_text(file, str(path), path.stem)]
