"""The drawings of the designs whose spectra the site shows."""

import io
import pickle
import re
import sys
from collections import defaultdict
from contextlib import redirect_stdout, suppress
from functools import cache
from itertools import chain, islice, zip_longest
from typing import TYPE_CHECKING

from pydantic import TypeAdapter, ValidationError

from acoubench.harness import loading, registry
from acoubench.harness.contracts import Design, Structure
from acoubench.harness.errors import InputError
from acoubench.harness.files import atomic, compute_digest, get_cache_directory
from acoubench.harness.spec import Spec
from acoubench.leaderboard.site.resources import DesignKey, Drawing, iterate_design_keys
from acoubench.leaderboard.table import RankingTable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Each takes about 20 ms when it is not cached, and 5 kB of the page.
MAX_DRAWING_COUNT = 500
SIZE_INCHES = 4
POINTS_PER_INCH = 72
NUMBER_OR_WORD = re.compile(r"[-+\d.e]+|\w+")

_Drawings = dict[str, Drawing | None]


def draw_designs(tables: list[RankingTable]) -> dict[DesignKey, Drawing]:
    """Draw each design of the tables' examples once, starting with the leaders' designs."""
    by_rank = zip_longest(
        *([iterate_design_keys(table, row) for row in table.ranked] for table in tables),
        fillvalue=(),
    )
    keys = dict.fromkeys(chain.from_iterable(chain.from_iterable(by_rank)))
    is_drawable, by_structure = cache(_is_drawable), defaultdict(list)
    for key in islice((key for key in keys if is_drawable(key.structure)), MAX_DRAWING_COUNT):
        by_structure[key.structure].append(key)
    with redirect_stdout(sys.stderr):  # standard output is for results
        return {
            key: drawing
            for name, group in by_structure.items()
            for key, drawing in zip(group, _draw_with_cache(name, group), strict=True)
            if drawing
        }


def draw_design(structure: Structure, design: Design) -> Drawing | None:
    """Return what `structure.draw` draws, without axes, or None if that is nothing."""
    from matplotlib import rc_context

    figure = pickle.loads(_pickle_empty_figure())
    axes = figure.axes[0]
    structure.draw(design, axes)
    if not axes.has_data():
        return None
    axes.set_axis_off()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "acoubench"}):
        figure.savefig(file := io.StringIO(), format="svg")
    # Without the document's header, whose style sheet would apply to the whole page.
    body = file.getvalue().partition("</defs>")[2].rpartition("</svg>")[0]
    left, bottom, width, height = axes.bbox.bounds
    return Drawing(
        svg=re.sub(r' d="[^"]*"', _shorten_path_data, body),
        box=(left, figure.bbox.height - bottom - height, width, height),
        unit=_get_length_unit(axes),
        scale=width / abs(axes.viewLim.width),
    )


@cache
def _pickle_empty_figure() -> bytes:
    """Unpickling axes without ticks is several times faster than creating or clearing any."""
    from matplotlib.figure import Figure

    figure = Figure((SIZE_INCHES, SIZE_INCHES), dpi=POINTS_PER_INCH, frameon=False)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.margins(0.02)
    axes.xaxis.reset_ticks()
    axes.yaxis.reset_ticks()
    return pickle.dumps(figure)


def _is_drawable(name: str) -> bool:
    """A summary may come from a third party, so it can name an installed structure but no file."""
    with suppress(InputError):
        spec = Spec.parse(name)
        return spec.name in registry.get_names("structure") and all(
            map(NUMBER_OR_WORD.fullmatch, spec.options.values())
        )
    return False


def _draw_with_cache(name: str, keys: list[DesignKey]) -> list[Drawing | None]:
    """The cache has a file for each structure, which is valid for one version of its code."""
    path = get_cache_directory() / "drawings" / f"{compute_digest(name)[:16]}.json"
    code = loading.CodeDigests()(("structure", name)).digest
    adapter = TypeAdapter(dict[str, _Drawings])
    drawings: _Drawings = {}
    with suppress(OSError, ValidationError):
        drawings = adapter.validate_json(path.read_bytes()).get(code, {})
    if missing := [key for key in keys if repr(key.values) not in drawings]:
        from matplotlib import style

        with style.context("default"):  # a user's `savefig.bbox`, for one, would shift the drawing
            drawings |= {repr(key.values): _try_drawing(key) for key in missing}
        newest = dict(list(drawings.items())[-4 * MAX_DRAWING_COUNT :])
        with suppress(OSError), atomic(path) as temporary:
            temporary.write_bytes(adapter.dump_json({code: newest}))
    return [drawings[repr(key.values)] for key in keys]


def _try_drawing(key: DesignKey) -> Drawing | None:
    try:
        structure, design = loading.create_entry("structure", key.structure), dict(key.values)
        return None if structure.violations(design) else draw_design(structure, design)
    except Exception:  # an error in a plugin must not prevent the leaderboard from being written
        return None


def _shorten_path_data(match: re.Match[str]) -> str:
    """Truncate coordinates to 0.1 pt, which is under a pixel on the site."""
    return " " + " ".join(re.sub(r"(?<=\.\d)\d+", "", match[0]).split())


def _get_length_unit(axes: "Axes") -> str:
    """Return the unit of a label such as `x (mm)`, if both axes have the same scale."""
    match = re.search(r"\((.+)\)$", axes.get_xlabel())
    return match[1] if match and axes.get_aspect() == 1 else ""
