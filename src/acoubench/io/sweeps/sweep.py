"""`Sweep`, which every layout is read into, and `ImportContext`, which guides the reading."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from acoubench.harness.contracts import FREQUENCY, Array, Axis
from acoubench.harness.errors import InputError
from acoubench.io.tables.columns import format_cell, get_frequencies, get_real_values, is_numeric
from acoubench.io.tables.headers import AXIS_PREFIX, Header, format_list
from acoubench.io.units import FREQUENCIES

# Relative. COMSOL and MATLAB write five significant digits by default.
FREQUENCY_TOLERANCE = 6e-5
# Two columns that the readers add to `Sweep.designs`. No header of a file equals them.
SPECTRUM_NAME, SOURCE = (Header("", "", "", role="label", occurrence=n) for n in (-1, -2))


@dataclass(frozen=True)
class Sweep:
    """Designs and their spectra.

    Attributes:
        designs: Every column that has one value per design: parameters, labels, text. The index
            holds each design's location in the user's files, for messages.
        grid: The frequencies in Hz, or the points of another axis. Its name is the `Axis`.
        spectra: Shape (design, frequency), with NaN where a value is missing.
    """

    source: str
    layout: str
    designs: pd.DataFrame
    grid: pd.Index
    spectra: Array
    response: Header

    def describe_design(self, row: int) -> str:
        headers = find_parameter_headers(self.designs)[:4]
        values = ", ".join(f"{h.name}={format_cell(self.designs[h].iloc[row])}" for h in headers)
        return self.designs.index[row] + (f" ({values})" if values else "")

    def with_constants(self, values: Mapping[Header, float]) -> "Sweep":
        """Add a column for each of `values` that `designs` has no column for."""
        new = {h: v for h, v in values.items() if not any(map(h.refers_to, self.designs))}
        columns = new | {header: column.to_numpy() for header, column in self.designs.items()}
        return replace(self, designs=pd.DataFrame(columns, self.designs.index)) if new else self


@dataclass(frozen=True)
class ImportContext:
    """The user's options, and the notices about what was decided without them.

    Attributes:
        frequency_unit: The unit of frequencies that state none.
        grid: The frequencies, if an option or a table of their own gives them.
    """

    parameters: Sequence[Header] = ()
    response: str = ""
    frequency_column: str = ""
    frequency_unit: str = ""
    grid: pd.Index | None = None
    notices: list[str] = field(default_factory=list)

    def report_omitted(self, names: Iterable[object], reason: str) -> None:
        if texts := [text for text in map(str, names) if text]:
            self.notices.append(f"Left out ({reason}): {format_list(texts)}.")

    def make_grid(self, column: pd.Series, header: Header) -> pd.Index:
        """Convert `column` to Hz, unless `header` names another axis, such as `wavelength_nm`."""
        name = header.stem.removeprefix(AXIS_PREFIX)
        if name != header.stem or not (header.role or header.unit in ("", *FREQUENCIES)):
            return pd.Index(get_real_values(column, False), name=Axis(name, header.unit))
        return self.convert_grid(column, header.unit, str(column.index.name))

    def convert_grid(self, values: Array | pd.Series, unit: str, source: str) -> pd.Index:
        column, advice = pd.Series(values).rename_axis(source), ", or give --frequency kHz or Hz"
        frequencies = get_frequencies(column, unit or self.frequency_unit, advice)
        return pd.Index(frequencies, name=FREQUENCY)

    def is_response(self, header: Header) -> bool:
        names = filter(None, (header.text, header.name, header.stem, header.role))
        return self.response.casefold() in map(str.casefold, names)

    def choose_response(self, choices: Sequence[Header], source: str) -> Header:
        """Return the choice that `response` names, or else the one whose name is a response's."""
        by_role = ([h for h in choices if h.role == role] for role in ("tl", "absorption"))
        found = next(filter(None, by_role), choices)
        # The option may also give a name to the only choice.
        if self.response and (len(choices) > 1 or any(h.is_response for h in choices)):
            found = list(filter(self.is_response, choices))
        if len(found) != 1:
            raise InputError(
                f"{source} does not show which is the response. Choose with --response; "
                f"what varies with frequency: {format_list(found or choices) or 'nothing'}."
            )
        self.report_omitted((h for h in choices if h != found[0]), "varies with frequency")
        return found[0]


def make_designs(frame: pd.DataFrame) -> pd.DataFrame:
    """Convert rows of a `SourceTable` to the form of `Sweep.designs`."""
    columns = {header: np.asarray(column) for header, column in frame.items()}
    return pd.DataFrame(columns, [f"{frame.index.name}, line {line}" for line in frame.index])


def find_parameter_headers(designs: pd.DataFrame) -> list[Header]:
    """Return the columns with numbers or a unit that are neither labels nor results."""
    roles = ("label", "split", "tl", "prediction")
    return [h for h in designs if h.role not in roles and (h.unit or is_numeric(designs[h]))]


def get_labels(designs: pd.DataFrame) -> list[str]:
    """Return each design's name or number, or empty strings."""
    texts = [h for h in designs if not (h.role or is_numeric(designs[h])) and designs[h].is_unique]
    labels = [header for header in designs if header.role == "label" and header != SOURCE] + texts
    labels.sort(key=lambda h: not h.text and h != SPECTRUM_NAME)  # pandas' index comes last
    return list(map(format_cell, designs[labels[0]])) if labels else [""] * len(designs)


def make_no_grid_error(source: str, evidence: str) -> InputError:
    return InputError(
        f"{source} has no shared frequency grid: {evidence}. An eigenfrequency study or an "
        "adaptive sweep is no dataset of spectra: solve every design at the same frequencies."
    )


def allocate_spectra(value_count: int, shape: tuple[int, int], source: str) -> Array:
    """Return an array of NaN, unless `value_count` values would leave it mostly empty."""
    if int(shape[0]) * shape[1] > 4 * value_count:
        raise make_no_grid_error(source, f"{value_count:,} values lie at {shape[1]:,} frequencies")
    return np.full(shape, np.nan, np.float32)
