"""Identify designs by the names of their files or columns."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import product, takewhile
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError
from acoubench.io.tables.columns import format_cell, is_numeric
from acoubench.io.tables.files import TABLE_SUFFIXES
from acoubench.io.tables.headers import TERSE_ASSIGNMENT, format_list, parse_assignments

from .sweep import SOURCE, SPECTRUM_NAME, ImportContext, get_labels

MAX_NAME_WORDS = 12
_WORD = re.compile(r"(?:(?<![^\W_])-)?\d+(?:\.\d+)?|[^\W\d_]+")


def parse_terse_names(designs: pd.DataFrame, is_requested: bool = False) -> pd.DataFrame:
    """Return the parameters in spectrum names such as `d1.5_h2` and `d-1.5-h-2`."""
    names = map(format_cell, designs.get(SPECTRUM_NAME, [""] * len(designs)))
    values = pd.DataFrame([parse_assignments(n, TERSE_ASSIGNMENT) for n in names], designs.index)
    # In spectrum_1, spectrum_2 … the number only counts the designs.
    is_counter = values.shape[1] == 1 and not (is_requested or values.columns[0].unit)
    if values.isna().all(axis=1).any() or (is_counter and (values % 1 == 0).all(axis=None)):
        return values.iloc[:, :0]
    return values * np.where((np.signbit(values) | values.isna()).all(), -1, 1)


def match_rows(
    spectra: pd.DataFrame, designs: pd.DataFrame, source: str, context: ImportContext
) -> tuple[Array, pd.DataFrame]:
    """Return the row of `designs` for each spectrum, and `designs` with its key as a label.

    Any column whose values identify the spectra is a key. Order counts only if there is none.
    """
    labels, keys = get_labels(spectra), {}
    for header, column in designs.items():
        names = spectra[header] if header.text and header in spectra else labels
        # The lengths 1, 2, 3 mm do not identify run1, run2, run3.
        is_eligible = not header.unit or header in spectra or header.stem in labels[0]
        if is_eligible and (rows := _find_rows(names, column)) is not None:
            keys[header] = rows
    # A column that only counts the rows, like the index of pandas, yields to any other.
    strong = [h for h in keys if designs[h].dtype != float or (np.diff(designs[h]) != 1).any()]
    strong = [h for h in strong if h.role or designs[h].dtype != float] or strong
    if any((keys[header] != keys[strong[0]]).any() for header in strong):
        raise InputError(f"Each of {format_list(strong)} could be the key of {source}. Keep one.")
    for header, column in designs.items() if all(labels) and not strong else ():
        known = set(map(_get_identifier, column))
        unknown = [text for text in labels if _get_identifier(text) not in known]
        is_similar = 2 * len(unknown) < len(labels) and not is_numeric(column)
        if is_similar or (header.role == "label" and not keys):
            raise InputError(
                f"The spectra do not match the column {header.text!r} of {source} one to one: "
                f"{format_list(unknown) or 'some names repeat'}. Give each spectrum its own row."
            )
    for header in strong or keys:
        is_counter = designs[header].dtype == float and np.ptp(designs[header]) == len(designs) - 1
        is_label = is_counter and not header.unit and designs.shape[1] > 1
        label = replace(header, role="label") if is_label else header
        return keys[header], designs.rename(columns={header: label})

    first = 0 if "0" in map(_get_identifier, labels) else 1
    rows = _find_rows(labels, range(first, first + len(designs)))
    if rows is not None and (first == 0 or rows.max() + 1 == len(designs)):
        return rows, designs
    if len(spectra) != len(designs):
        counts = f"{len(spectra):,} spectra for the {len(designs):,} designs"
        raise InputError(f"There are {counts} of {source}.")
    has_a_file_each = all(labels) and SOURCE in spectra and spectra[SOURCE].is_unique
    if has_a_file_each and not re.search(r"\d", "".join(labels)):
        raise InputError(f"Names such as {labels[0]} imply no order. Add their column to {source}.")
    if all(labels):
        context.notices.append(f"Paired {source} in order with {format_list(labels, 4)}.")
    return np.arange(len(designs)), designs


def _find_rows(names: Iterable[str | float], known: Iterable[str | float]) -> Array | None:
    """Return the index of each name among `known`, by its words or else by its number.

    The key may be only a part of the names, as in `TL_oak_v2`, at the same position in each.
    """
    name_words, known_words = list(map(_split_words, names)), list(map(_split_words, known))
    counts = range(min(len(name_words[0]), MAX_NAME_WORDS))
    omissions = sorted(product(counts, counts), key=sum)  # of words at the start and at the end
    for get_key in (" ".join, _get_number):
        indices = {get_key(words): index for index, words in enumerate(known_words)}
        is_unique = len(indices) == len(known_words)
        indices.pop("", None)
        for start, end in omissions if is_unique else ():
            keys = (get_key(words[start : len(words) - end]) for words in name_words)
            rows = [indices[key] for key in takewhile(indices.__contains__, keys)]
            if len(set(rows)) == len(name_words):
                return np.array(rows)
    return None


def _split_words(label: str | float) -> list[str]:
    """`runs/DP 6.csv` and `dp_006` are both ["dp", "6"]."""
    path = PureWindowsPath(text := format_cell(label).casefold())
    words = _WORD.findall(path.stem if path.suffix in TABLE_SUFFIXES else text)
    return [str(int(word)) if word.isdecimal() else word for word in words]


def _get_number(words: list[str]) -> str:
    """Return the one integer among `words`, or an empty string."""
    numbers = [word for word in words if word[-1].isdecimal()]
    return numbers[0] if len(numbers) == 1 and numbers[0].isdecimal() else ""


def _get_identifier(label: str | float) -> str:
    return _get_number(words := _split_words(label)) or " ".join(words)
