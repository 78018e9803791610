"""Read delimited text with pandas, in chunks, so that a long table's repeats cost little memory."""

import re
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import TextIO

import charset_normalizer
import numpy as np
import pandas as pd

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError

from .headers import generate_headers, parse_assignments, parse_header
from .heading import COMMENT, Heading, detect_delimiter, find_heading
from .numbers import detect_decimal_mark, parse_column
from .source import SourceTable, make_frame, validate_size

CHUNK_ROWS = 30_000
SAMPLE_BYTES = 100_000
# Tables contain too few letters to distinguish more encodings: µm or ä is read as Chinese.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# What Chinese, Japanese, Korean and Cyrillic code pages look like in cp1252. Western words have at
# most two non-ASCII letters in a row, beside ASCII ones. ì is the Cyrillic symbol of the metre.
_HIGH = r"[^\0-\x7f\xa0]"
_MISDECODED = re.compile(
    rf"{_HIGH}{{3}}|(?![À-ÿ]{{2}}){_HIGH}{{2}}|(?<![A-Za-z]){_HIGH}{{2}}(?![a-z])|\bì\b|[ƒ‡ˆŒ˜]"
)
# `predict` marks its CSV with a sign on the frequencies, since a further column or a comment would
# break the programs that read it.
_PREDICTED_CSV = re.compile(r"(frequency_hz,|\w+,design_\d).*\n\+(0|[1-9]\d*)(\.\d*[1-9])?,")
_INTEGER = re.compile(r"(?<!\S)(\d{1,3}|\d\d?[.,]\d\d0)(?!\S)")
_FRACTION = re.compile(r"[.,](\d\d?|\d{4,})\b")
# From pandas 3.1, the default precision is exact.
_PRECISION = {"float_precision": "round_trip"} if re.match(r"2|3\.0", pd.__version__) else {}


def open_text(path: Path) -> TextIO:
    with path.open("rb") as file:
        sample = file.read(SAMPLE_BYTES)
    if len(sample) == SAMPLE_BYTES:  # cut between characters, in UTF-8 and in UTF-16
        sample = sample[: sample.rfind(b"0") // 2 * 2]
    matches = charset_normalizer.from_bytes(sample, threshold=1, cp_isolation=_ENCODINGS)
    # Text in other encodings is almost never valid UTF-8, whatever its score.
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    is_misdecoded = match and match.encoding == "cp1252" and _MISDECODED.search(str(match))
    if match is None or is_misdecoded or "\0" in str(match)[:2000]:
        raise InputError(
            f"{path} has NUL bytes or an unknown encoding, expected UTF-8, Windows-1252, or UTF-16 "
            "with a byte-order mark. Save it as CSV UTF-8."
        )
    return path.open(encoding=match.encoding.replace("utf_8", "utf_8_sig"), errors="replace")


def read_text(file: TextIO, source: str, name: str, delimiter: str = "") -> SourceTable | None:
    """Return None if `file` has no rows of numbers."""
    head = [*file.readlines(SAMPLE_BYTES), *islice(file, 8)][:300]
    delimiter = delimiter or detect_delimiter(head)
    if (heading := find_heading(head, delimiter, source)) is None:
        return None
    validate_size(1, heading.width, source)
    sample = [row.cells[:100] for row in heading.rows if not row.is_comment]
    mark = detect_decimal_mark(chain.from_iterable(sample), delimiter)
    # Only the first column may lack a name: it is then an index.
    names = [text or f"column {j + 1}" * (j > 0) for j, text in enumerate(heading.names)]
    headers = [*map(parse_header, names), *generate_headers(heading.width - len(names))]

    lines: list[pd.Index] = []
    parts: list[list[Array | pd.Categorical]] = [[] for _ in headers]
    for chunk in _read_chunks(file, heading, sample, delimiter, mark, source):
        lines.append(chunk.index)
        validate_size(sum(map(len, lines)), heading.width, source)
        for header, part, (_, column) in zip(headers, parts, chunk.items(), strict=False):
            values = parse_column(column, mark, "%" in header.text + name, header.unit == "Hz")
            part.append(_compress(values))
    columns = ((header, _concatenate(parts.pop(0))) for header in headers)
    is_named = {header for header, text in zip(headers, heading.names, strict=False) if text}
    filled = [(h, values) for h, values in columns if h in is_named or not pd.isna(values).all()]
    frame = make_frame(filled, lines[0].append(lines[1:]), source)
    is_predicted = bool(_PREDICTED_CSV.match("".join(head[:2])))
    return SourceTable(frame, name, parse_assignments(heading.preamble), is_predicted=is_predicted)


def _read_chunks(
    file: TextIO, heading: Heading, sample: list[list[str]], delimiter: str, mark: str, source: str
) -> Iterator[pd.DataFrame]:
    """Yield the data rows, indexed by their line numbers, without comments and empty rows."""
    width, start = heading.width, heading.rows[0].line
    # Spare columns receive trailing delimiters, the words of comments and surplus cells.
    columns = range(max(width, *(len(row.cells) + row.is_comment for row in heading.rows)) + 1)
    # In a column of integers, 1.000 may be a thousand, so `parse_column` needs the strings.
    samples = enumerate(map(" ".join, zip_longest(*sample, fillvalue="")))
    as_strings = [j for j, text in samples if _INTEGER.search(text) and not _FRACTION.search(text)]
    if mark == "." and len(heading.rows) > 200:  # a program wrote it, with one use for points
        as_strings = []
    file.seek(0)
    for _ in range(start):
        file.readline()
    last = width - (delimiter == " ")
    advice = f"but the table has {width} columns. Give every row one cell for each column."
    try:
        for chunk in pd.read_csv(
            file,
            sep=r"\s+" if delimiter == " " else delimiter,
            decimal=mark if mark not in ("", delimiter) else ".",
            names=columns,
            dtype=dict.fromkeys(as_strings, object),
            # In the outer columns, NaN must differ from the end of an empty or short row.
            na_values={j: ["", "NaN", "nan"] if 0 < j < last else [""] for j in columns},
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            chunksize=min(CHUNK_ROWS, 20_000_000 // width),
            low_memory=False,
            **_PRECISION,
        ):
            chunk.index += start + 1
            if chunk[0].dtype.kind == "O" or chunk[0].hasnans:
                comments = [cell for cell in chunk[0].unique() if COMMENT.match(str(cell))]
                chunk = chunk[~chunk[0].isin(comments)].dropna(how="all")
            is_invalid = chunk.iloc[:, width:].notna().any(axis=1)
            if delimiter == " ":  # a short row does not show which of its cells is missing
                is_invalid |= chunk[last].isna()
            for line in chunk.index[is_invalid][:1]:
                count = chunk.loc[line].last_valid_index() + 1
                raise InputError(f"{source}, line {line} has {count} cells, {advice}")
            yield chunk
    except pd.errors.ParserError as error:
        if not (match := re.search(r"line (\d+), saw (\d+)", str(error))):
            raise
        line = start + int(match[1])
        raise InputError(f"{source}, line {line} has {match[2]} cells, {advice}") from None


def _compress(values: Array) -> Array | pd.Categorical:
    """Store the floats of a long chunk as categories, if most of them are repeats."""
    if values.dtype == float and 2 * len(values) > CHUNK_ROWS:
        codes, categories = pd.factorize(values)
        if 2 * len(categories) < len(values):
            return pd.Categorical.from_codes(codes, categories, validate=False)
    return values.copy()  # a view would keep the whole chunk in memory


def _concatenate(parts: list[Array | pd.Categorical]) -> Array | pd.Categorical:
    if {part.dtype.name for part in parts} - {"float64"} == {"category"}:
        return pd.api.types.union_categoricals(list(map(pd.Categorical, parts)))
    return np.concatenate(parts)
