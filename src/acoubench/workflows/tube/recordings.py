"""Read tables of measured transfer functions, and their switch calibration."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError
from acoubench.io.tables.columns import get_frequencies, get_numbers, get_real_values, reject_cells
from acoubench.io.tables.files import get_only_table, read_tables
from acoubench.io.tables.headers import Header, format_list
from acoubench.io.tables.source import SourceTable
from acoubench.io.units import convert_units

_COMPONENTS = {"re": "re", "real": "re", "im": "im", "imag": "im"}
_COMPONENTS |= {"mag": "mag", "abs": "mag", "phase": "phase"}
_COMPONENT = "|".join(_COMPONENTS)
_FUNCTION_NAME = re.compile(rf"({_COMPONENT})?h([1-4])(a|b|direct|switched)?({_COMPONENT})?")

_SIGNAL_SUFFIXES = (".wav", ".wave", ".flac", ".aif", ".aiff", ".ogg", ".mp3", ".m4a", ".tdms")
_SIGNAL_ADVICE = """\
`tube` needs transfer functions: a column `frequency_hz`, and H1 … H4, each microphone's complex \
pressure over the reference's. From time signals p (microphone, sample) at the sample rate fs, \
with microphone 1 as the reference, compute one file for each load:
  f, S = scipy.signal.csd(p[0], p, fs, nperseg=8192)
  H = {f"H{n + 1}": S[n] / S[0] for n in range(4)}
  pandas.DataFrame({"frequency_hz": f} | H).to_csv("load_a.csv", index=False)
In MATLAB, Hn is tfestimate(p1, pn, 8192, [], [], fs)."""

# A microphone's number, and the suffix of a load or calibration: H2a is (2, "a").
FunctionKey = tuple[int, str]


@dataclass(frozen=True)
class Recording:
    """Complex transfer functions at increasing frequencies."""

    source: str
    frequencies: Array
    functions: dict[FunctionKey, Array]

    def get_loads(self) -> list[Array]:
        """Return H1 … H4, with shape (4, frequency), for each load."""
        suffixes = sorted({suffix for _, suffix in self.functions} & {"", "a", "b"}) or [""]
        return [np.array([self.get_function(n, s) for n in range(1, 5)]) for s in suffixes]

    def get_function(self, microphone: int, suffix: str) -> Array:
        if (microphone, suffix) not in self.functions:
            name = f"H{microphone}{'_' * (len(suffix) > 1)}{suffix}"
            raise InputError(
                f"{self.source} has no {name}. Give it as the columns {name}_re and {name}_im, "
                "or as one of complex numbers. For the reference microphone it is 1."
            )
        return self.functions[microphone, suffix]

    def validate_grid(self, other: "Recording") -> None:
        first, second = self.frequencies, other.frequencies
        if first.shape != second.shape or not np.allclose(first, second, rtol=1e-5):
            raise InputError(f"{self.source} and {other.source} must have the same frequencies.")


def read_recording(path: Path | str) -> Recording:
    table = _read_function_table(path)
    if (frequency := table.find_frequency_header()) is None:
        raise InputError(f"{table.source} has no column of frequencies. Head it `frequency_hz`.")
    frequencies, rows = np.unique(
        get_frequencies(table.frame[frequency], frequency.unit), return_index=True
    )
    if len(frequencies) < len(table.frame):
        raise InputError(f"{table.source} repeats frequencies. Give each load columns of its own.")
    functions: dict[FunctionKey, dict[str, Header]] = {}
    for header in table.headers:
        if match := _match_function_name(header):
            components = functions.setdefault((int(match[2]), match[3] or ""), {})
            if (component := _COMPONENTS.get(match[1] or match[4], "")) in components:
                raise InputError(f"{table.source} has {header} twice. Keep one.")
            components[component] = header
    values = {key: _read_complex(table, components)[rows] for key, components in functions.items()}
    return Recording(table.source, frequencies, values)


def compute_channel_gains(calibration: Recording, loads: list[Array]) -> Array:
    """Return each channel's gain over the reference, (4, frequency): Hc = √(H_direct H_switched).

    Exchanging a microphone with the reference inverts the ratio of the sound field, and leaves the
    gain. The principal root is right for a phase mismatch under 90°.
    """

    def compute_gain(n: int) -> Array:
        if all(np.allclose(load[n - 1], 1) for load in loads):  # the reference itself
            return np.ones(len(calibration.frequencies))
        direct, switched = (calibration.get_function(n, s) for s in ("direct", "switched"))
        return np.sqrt(direct * switched)

    return np.array([compute_gain(n) for n in range(1, 5)])


def _match_function_name(header: Header) -> re.Match[str] | None:
    return _FUNCTION_NAME.fullmatch(re.sub(r"[\W_]", "", header.stem.lower()))


def _read_function_table(path: Path | str) -> SourceTable:
    if Path(path).suffix.lower() in _SIGNAL_SUFFIXES:
        raise InputError(f"{path} holds time signals. {_SIGNAL_ADVICE}")
    tables = read_tables(path)
    found = [table for table in tables if any(map(_match_function_name, table.headers))]
    if found and not any(re.fullmatch("t|time", h.stem, re.I) for h in found[0].headers[:1]):
        return get_only_table(found)
    names = format_list(tables[0].headers if len(tables) == 1 else (t.name for t in tables))
    raise InputError(f"{path} has no transfer functions: it holds {names}. {_SIGNAL_ADVICE}")


def _read_complex(table: SourceTable, components: dict[str, Header]) -> Array:
    def get_values(component: str) -> Array:
        return get_real_values(table.frame[components[component]], allow_missing=False)

    if components.keys() >= {"re", "im"}:
        return get_values("re") + 1j * get_values("im")
    if components.keys() == {"mag", "phase"}:
        magnitude, phase = get_values("mag"), components["phase"]
        if not phase.unit:
            raise InputError(f"Head {phase} of {table.source} with its unit, (deg) or (rad).")
        magnitude = 10 ** (magnitude / 20) if components["mag"].unit == "dB" else magnitude
        return magnitude * np.exp(
            1j * convert_units(get_values("phase"), phase.unit, "rad", phase.name)
        )
    header = components.get("", next(iter(components.values())))
    values = get_numbers(table.frame[header])
    reject_cells(table.frame[header], ~np.isfinite(values))
    if "" in components and (np.iscomplexobj(values) or np.allclose(values, 1)):
        return values.astype(complex)
    raise InputError(
        f"{header} of {table.source} is only part of a complex number. Give the real and "
        "imaginary parts, as in H1a_re and H1a_im."
    )
