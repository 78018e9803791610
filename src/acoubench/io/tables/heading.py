"""Find the delimiter, the header and the first data row in the first lines of a text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise, zip_longest
from typing import NamedTuple

from acoubench.harness.errors import InputError
from acoubench.io.units import SPELLINGS

from .columns import NUMBER_ADVICE
from .headers import parse_header
from .numbers import is_number, is_text, parse_number

# `#DIV/0!` and `#N/A` are cells, and a lone `#` is the header of a counter.
COMMENT = re.compile(r'\s*("?)(?:%|```|#(?![\w/]+[!?]|N/A|[,;\t]))\s*')
_KEY_VALUE = re.compile(r'"?[^\W\d][\w/.()-]*( [^\W\d][\w/.()-]*){0,4} ?:"?(\s|[,;|]|$)')
# Names in a space-delimited header may contain single spaces. These are tried in order.
_NAME_DELIMITERS = (
    r'\s{2,}|\t|(?<=")\s(?=")',
    r"\s{2,}|(?<=[)\]])\s(?!@)",  # after a unit
    r"\s{2,}|(?:(?<=\d)|(?<=Hz))\s(?![(\[@]|k?Hz)",  # after `@ freq=500`
    r"(?<![@,\s])\s+(?![(\[@\s])",
    r"\s+",
)


class Row(NamedTuple):
    """A record that starts at the index `line`. A comment's text and cells omit its prefix."""

    line: int
    text: str
    cells: list[str]
    is_comment: bool


class Heading(NamedTuple):
    """The `names` of the leading columns, the `preamble` above them, and the first data `rows`."""

    names: list[str]
    width: int
    preamble: str
    rows: list[Row]


def detect_delimiter(lines: list[str]) -> str:
    """The right delimiter yields many numbers, and no cell that contains another delimiter."""
    data = (line for line in reversed(lines) if not (COMMENT.match(line) or _KEY_VALUE.match(line)))
    sample = [*islice((line[:2000] for line in data if re.search(r"\d", line)), 5)][::-1]

    def compute_score(delimiter: str) -> int:
        # Between tabs or bars, a space belongs to a name such as `part 2`.
        splits_names = delimiter == " " and bool(re.search("[\t|;]", "".join(sample)))
        cells = [cell for row in _split_rows(sample, delimiter) for cell in row.cells]
        texts = [cell for cell in cells if not is_number(cell)]
        penalty = sum(splits_names or bool(re.search("[,;\t]", text)) for text in texts)
        return len(cells) - len(texts) - penalty

    return max("\t;| ,", key=compute_score)


def find_heading(lines: list[str], delimiter: str, source: str) -> Heading | None:
    """Return None if no row contains a number."""
    rows = list(_split_rows(lines, delimiter))
    candidates = [row for row in rows if not _KEY_VALUE.match(row.text)]
    if not (data := [r for r in candidates if not r.is_comment and any(map(is_number, r.cells))]):
        return None
    width = Counter(len(row.cells) for row in reversed(data)).most_common(1)[0][0]
    sample = [row.cells for row in data if len(row.cells) == width][-20:]
    numeric = [j for j in range(width) if 2 * sum(is_number(r[j]) for r in sample) >= len(sample)]

    def count_texts(row: Row) -> int:
        return sum(is_text(row.cells[j]) for j in numeric if j < len(row.cells))

    def is_header(row: Row) -> bool:
        is_full = len(row.cells) >= width or (row is above[-1] and not row.is_comment)
        is_mostly_text = count_texts(row) > sum(map(is_number, row.cells))
        has_names = is_mostly_text and not is_number(row.cells[0])
        return is_full and (has_names or _is_units(row) or _is_wide_header(row))

    if not (first := next((r for r in data if len(r.cells) >= width and not count_texts(r)), None)):
        row = data[-1]
        raise InputError(f"{source}, line {row.line + 1} is {row.text[:60]!r}. {NUMBER_ADVICE}")
    # Data rows with an invalid cell may lie between the header and the first valid row.
    above = [row for row in candidates if row.line < first.line]
    if delimiter == " ":
        above = [row._replace(cells=_split_names(row.text, width)) for row in above]
    above = [row for row in above if _is_units(row) or 2 * sum(map(bool, row.cells)) > len(numeric)]
    headers = list(filter(is_header, above))
    headers = headers or [row for row in above if count_texts(row) and not row.is_comment]
    if _is_range_header(first, data) or (not headers and _is_wide_header(first)):
        headers.append(first)

    names, top = [], min(row.line for row in [*above, first] if not row.is_comment)
    body = [row for row in rows if row.line > (headers[-1].line if headers else top - 1)]
    if len(headers) > 1 and _is_units(headers[-1]) and not _is_units(headers[-2]):
        pairs = zip_longest(headers[-2].cells, headers[-1].cells, fillvalue="")
        names, top = [_append_unit(*pair) for pair in pairs], headers[-2].line
    elif headers and _is_range_header(headers[-1], data):
        names = [name for name in headers[-1].cells[:1] if not name]
    elif headers:
        names, top, width = headers[-1].cells, headers[-1].line, len(headers[-1].cells)
    longest = max((len(row.cells) for row in body if not row.is_comment), default=0)
    if longest and any(names[longest:]):
        raise InputError(
            f"{source}: the header on line {top + 1} has {len(names)} cells, and the rows have "
            f"{longest}. Give each column one name, in quotes if it contains the delimiter."
        )
    preamble = "\n".join(row.text for row in rows if row.line < top)
    return Heading(names, max(width, len(names)), preamble, body) if longest else None


def _split_rows(lines: list[str], delimiter: str) -> Iterator[Row]:
    comments = [COMMENT.match(line) for line in lines]
    texts = [c[1] + x[c.end() :] if c else x for c, x in zip(comments, lines, strict=True)]
    records = [" ".join(text.split()) for text in texts] if delimiter == " " else texts
    reader, line = csv.reader(records, delimiter=delimiter, skipinitialspace=True), 0
    for cells in reader:
        yield Row(line, texts[line].strip(), [c.strip() for c in cells], bool(comments[line]))
        line = reader.line_num


def _is_range_header(row: Row, data: list[Row]) -> bool:
    """Detect `,0,1` and `0,1`, which pandas writes above unnamed columns."""
    cells = row.cells if row.cells[0] else row.cells[1:]
    below = (cell for other in data if other.line > row.line for cell in other.cells)
    is_distinctive = len(row.cells) > 2 or not row.cells[0] or not any(map(str.isdecimal, below))
    return is_distinctive and cells == [str(number) for number in range(len(cells))]


def _is_wide_header(row: Row) -> bool:
    """Detect names, or an empty corner cell, followed by increasing frequencies."""
    filled = [cell for cell in row.cells if cell]
    name_count = sum(map(is_text, filled))
    numbers = [abs(parse_number(cell) or 0) for cell in filled[name_count:]]
    is_increasing = len(numbers) > 2 and all(low < high for low, high in pairwise(numbers))
    return is_increasing and (len(filled) > 4 if name_count else not row.cells[0])


def _is_units(row: Row) -> bool:
    filled = [cell for cell in row.cells if cell]
    count = sum(c[0] in "([" or (c.lower() in SPELLINGS and not c.isdigit()) for c in filled)
    return 2 * count > len(filled) and sum(map(is_number, filled)) < count


def _append_unit(name: str, unit: str) -> str:
    header = parse_header(f"{name} ({unit.strip('()[]')})")
    return name if header.unit in ("", "1", parse_header(name).unit) else header.text


def _split_names(text: str, width: int) -> list[str]:
    """Split a space-delimited header into `width` names. A title gives no names."""
    splits = [[name.strip('"') for name in re.split(d, text)] for d in _NAME_DELIMITERS]
    is_header = len(splits[1]) > 1 and any(parse_header(n).role == "frequency" for n in splits[1])
    return next((names for names in splits if len(names) == width), splits[1] * is_header)
