"""What a spectrum holds (`Response`), and the variable along it (`Axis`)."""

import math
import re
from dataclasses import KW_ONLY, dataclass

import numpy as np

from .space import Array


@dataclass(frozen=True)
class Response:
    """A quantity that a solver computes at each point of a grid.

    Attributes:
        name: An identifier. It names the variable in netCDF files and the column in CSV files.
        unit: "1" if the quantity is dimensionless.
        label: The name in plots. If empty, it is derived from `name`.
        low: With `high`, the physical range of the values, or of their magnitude if `is_complex`.
    """

    name: str
    unit: str = "1"
    _: KW_ONLY
    label: str = ""
    low: float = -math.inf
    high: float = math.inf
    is_complex: bool = False

    @property
    def column(self) -> str:
        """The CSV column name, such as `tl_db` or `absorption`."""
        return f"{self.name}_db" if self.unit == "dB" else self.name

    @property
    def plot_label(self) -> str:
        """The label with its unit, such as `Transmission loss (dB)`."""
        return _format_plot_label(self.name, self.label, self.unit)

    def clip(self, values: Array) -> Array:
        """Limit real `values` to the physical range, keeping their dtype."""
        return np.clip(values, self.low, self.high)


@dataclass(frozen=True)
class Axis:
    """The independent variable of a spectrum, such as `Axis("wavelength", "nm")`.

    Attributes:
        name: An identifier.
        unit: The unit of every array that the contracts call `frequencies`.
        label: The name in plots. If empty, it is derived from `name`.
    """

    name: str
    unit: str
    _: KW_ONLY
    label: str = ""

    @property
    def column(self) -> str:
        """The CSV column name, such as `frequency_hz` or `wavelength_nm`."""
        suffix = re.sub(r"\W+", "_", self.unit.lower()).strip("_")
        return self.name if suffix in ("", "1") else f"{self.name}_{suffix}"

    @property
    def plot_label(self) -> str:
        """The label with its unit, such as `Frequency (Hz)`."""
        return _format_plot_label(self.name, self.label, self.unit)


FREQUENCY = Axis("frequency", "Hz")

TL = Response("tl", "dB", label="Transmission loss", low=0)
ABSORPTION = Response("absorption", label="Absorption coefficient", low=0, high=1)
REFLECTION = Response("reflection", label="Reflection coefficient", low=0, high=1, is_complex=True)
TRANSMISSION = Response(
    "transmission", label="Transmission coefficient", low=0, high=1, is_complex=True
)
RESPONSES = {response.name: response for response in (TL, ABSORPTION, REFLECTION, TRANSMISSION)}


def get_response(name: str, unit: str) -> Response:
    """Return the `Response` of a stored `name` and `unit`.

    Datasets and fitted models hold real values, so the result is never complex. It has a label and
    a physical range only if `name` and `unit` are those of `TL` or `ABSORPTION`.
    """
    builtin = RESPONSES.get(name)
    if builtin and builtin.unit == (unit or "1") and not builtin.is_complex:
        return builtin
    return Response(name, unit)


def _format_plot_label(name: str, label: str, unit: str) -> str:
    text = label or name[:1].upper() + name[1:].replace("_", " ")
    return text if unit in ("", "1") else f"{text} ({unit})"
