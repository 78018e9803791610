"""Parse column headers, and the `name=value` assignments in headers, comments and file names."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import Literal

from acoubench.harness.errors import InputError
from acoubench.io.units import ANGLES, LENGTHS, SPELLINGS

# What a column holds. No name implies "parameter": an option or a dataset file declares it.
Role = Literal["", "frequency", "tl", "absorption", "label", "split", "prediction", "parameter"]

# Marks the grid of a dataset whose axis is not the frequency, as in `axis_of_wavelength (nm)`.
AXIS_PREFIX = "axis_of_"

_PART = r"(train(ing)?|test|val(id|idation)?)"
_ROLE_PATTERNS: dict[Role, str] = {
    "frequency": rf"({_PART} )?(f|fs|k?hz|freqs?|fr[eé](qu|cu)en[a-z]+)( {_PART})?"
    r"|axis of .+|acpr freq|频率|周波数|частота",
    "tl": r"(.* )?(s?tl|transmission ?loss)( .*)?|.*log10.*[pw] (in|out).*"
    r"|schalldämm ?maß|传[递输声]损失|隔声量|透過損失",
    "absorption": r"(.* )?(absorption|absorptance|alpha|α|sac)( .*)?|吸声系数|吸音率",
    "label": r"|#|no|nr|id|index|unnamed 0|file ?(name)?|name|序号|编号|(design( point)?|sample"
    r"|specimen|case|job|run|sim|simulation|trial|rep|repeat|repetition|replicate)"
    r" ?(id|no|nr|number|name|index)?",
    "split": r"split( main| extrapolation| (fold|train) \d+)?",
    "prediction": r"predicted by|extrapolated( \d+)?",
}
_BRACKETED_UNIT = re.compile(r"(.*?)(\s*)(?:\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\])")
_SUFFIXED_UNIT = re.compile(
    r"(.+?)(?: in |[_ /,]+)([cmuμn]?m|[km]?hz|db|[kmg]?pa|deg|%|[см]?м|к?гц|дб)", re.IGNORECASE
)
_VALUE = (
    r"(?P<value>-?\d+(?:(?:[.p]|,(?=\d))\d+)?(?:[eE][+-]?\d+(?![\d.=]))?)"
    r"(?: ?[(\[]?(?P<unit>[cmuμµn]?m|(?<! )in|deg|rad|[kMG]?Pa)(?![^\W_]|=|_?\d)[)\]]?)?"
)
ASSIGNMENT = re.compile(rf"(?P<name>[^\W\d_]\w*) ?= ?'?{_VALUE}'?")
TERSE_ASSIGNMENT = re.compile(rf"(?P<name>[^\W\d_]+)_?{_VALUE}")


@dataclass(frozen=True)
class Header:
    """A column label. `d (mm)` has the name `d`, `d_mm` has the name `d_mm`; both the stem `d`.

    Attributes:
        is_generated: The file gives the column no name, so it is called `p1`, `p2`, …
        occurrence: The number of earlier columns with the same text, which makes labels unique.
    """

    text: str
    name: str
    stem: str
    unit: str = ""
    role: Role = ""
    is_generated: bool = False
    occurrence: int = 0

    def __str__(self) -> str:
        return self.text

    @property
    def is_response(self) -> bool:
        return self.role in ("tl", "absorption")

    def as_parameter(self) -> "Header":
        """Read the m of `h_m` as a subscript, not as metres."""
        is_subscript = self.name == self.text and self.stem.lower() + "_m" == self.name.lower()
        return replace(self, stem=self.name, unit="") if is_subscript else self

    def refers_to(self, other: "Header") -> bool:
        """A file name does not show where a name starts: `muffler_d=3` may state d."""
        return bool(other.stem) and f"_{self.stem}".endswith(f"_{other.stem}")


@lru_cache(maxsize=4096)
def parse_header(text: str) -> Header:
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    header = Header(text, *_split_unit(text))
    if header.as_parameter().unit in LENGTHS | ANGLES and not text.startswith(AXIS_PREFIX):
        return header  # ID (mm) is an inner diameter
    words = re.sub(r"[\s_.:-]+", " ", header.stem.lower()).strip()
    roles = (role for role, pattern in _ROLE_PATTERNS.items() if re.fullmatch(pattern, words))
    return replace(header, role=next(roles, header.role))


def _split_unit(text: str) -> tuple[str, str, str]:
    """Return the name, the stem and the unit."""
    if match := _BRACKETED_UNIT.fullmatch(text):
        name, space, unit = match[1], match[2], (match[3] or match[4] or "").strip()
        known_unit = SPELLINGS.get(unit.lower().removeprefix("in ").replace(" ", ""))
        # Without a space, abs(p) and x[1] are names. (0, 0, 1) is a point.
        if (space or (not unit.isdigit() and (known_unit or match[4]))) and "," not in unit:
            return name or text, name or unit, known_unit or unit
    if match := _SUFFIXED_UNIT.fullmatch(text):
        return text, match[1], SPELLINGS[match[2].lower()]
    return text, text, SPELLINGS.get(text.lower(), "") if len(text) > 1 else ""


def generate_headers(count: int) -> list[Header]:
    return [Header(f"p{n}", f"p{n}", f"p{n}", is_generated=True) for n in range(1, count + 1)]


def parse_assignments(text: str, pattern: re.Pattern[str] = ASSIGNMENT) -> dict[Header, float]:
    """Return the values that `text` states, as in `d=1.5 mm, h='2mm'`."""
    values = {}
    for match in pattern.finditer(text):
        if re.match(r"-?\d+_\d{1,4}(?!\d)", text[match.start("value") :]):
            return {}  # `d3_05` may mean d = 3.05, and `R1_3` may mean R1 = 3
        header = parse_header(match["name"] + (f" ({match['unit']})" if match["unit"] else ""))
        values[header] = float(re.sub("[p,]", ".", match["value"]))
    return {header: value for header, value in values.items() if not header.role}


def match_names(names: Sequence[str], headers: Sequence[Header], source: str) -> dict[str, Header]:
    """Return the header of each name that has one. Letter case matters only if it disambiguates."""
    matches: dict[str, Header] = {}
    for is_folded, attribute in product((False, True), ("text", "name", "stem")):
        fold = str.casefold if is_folded else str
        unmatched = [header for header in headers if header not in matches.values()]
        for name in [name for name in names if name not in matches]:
            found = [h for h in unmatched if fold(getattr(h, attribute)) == fold(name)]
            if len(found) > 1 or (found and found[0] in matches.values()):
                raise InputError(f"{source} does not show which column is {name}. Rename one.")
            if found:
                matches[name] = found[0]
    return matches


def format_list(items: Iterable[object], limit: int = 8) -> str:
    texts = list(map(str, items))
    remainder = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + remainder
