"""DXF and STL files of a structure's solids, in mm. It needs the extra `cad`."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from acoubench.harness.contracts import Array, Circle, Prism
from acoubench.harness.files import write_output_file

if TYPE_CHECKING:
    from shapely import Polygon

PACKAGES = ("ezdxf", "mapbox_earcut", "shapely", "trimesh")
SEGMENTS_PER_QUARTER = 45
PART_SPACING = 1.1  # as a multiple of the width of the widest part


def is_available() -> bool:
    return all(map(find_spec, PACKAGES))


def write_dxf(prisms: Sequence[Prism], path: Path) -> None:
    """Write closed outlines, with the parts side by side and each on its own layer."""
    import ezdxf

    drawing = ezdxf.new(units=ezdxf.units.MM)
    modelspace, parts = drawing.modelspace(), list(dict.fromkeys(prism.part for prism in prisms))
    width = max(np.ptp(_to_polygon(prism.outline).bounds[::2]) for prism in prisms)
    for part in parts:
        drawing.layers.add(part)
    for prism in prisms:
        shift, layer = PART_SPACING * width * parts.index(prism.part), {"layer": prism.part}
        if isinstance(circle := prism.outline, Circle) and not prism.cutouts:
            modelspace.add_circle((circle.x + shift, circle.y), circle.radius, layer)
            continue
        for polygon in _subtract_cutouts(prism):
            for ring in (polygon.exterior, *polygon.interiors):
                points = np.add(ring.coords[:-1], (shift, 0))
                outline = modelspace.add_lwpolyline([], close=True, dxfattribs=layer)
                # One call, since appending points one at a time takes quadratic time.
                outline.lwpoints.set(np.pad(points, ((0, 0), (0, 3))))
    with write_output_file(path) as temporary:
        drawing.saveas(temporary)


def write_stl(prisms: Sequence[Prism], path: Path) -> None:
    """Write the assembly, with a watertight body for each connected polygon."""
    import trimesh

    bodies = [
        trimesh.creation.extrude_polygon(
            polygon, prism.top - prism.bottom, engine="earcut"
        ).apply_translation((0, 0, prism.bottom))
        for prism in prisms
        for polygon in _subtract_cutouts(prism)
    ]
    with write_output_file(path) as temporary:
        trimesh.util.concatenate(bodies).export(temporary)


def _subtract_cutouts(prism: Prism) -> list["Polygon"]:
    import shapely

    difference = _to_polygon(prism.outline) - shapely.union_all([*map(_to_polygon, prism.cutouts)])
    return list(shapely.get_parts(difference))


def _to_polygon(shape: Array | Circle) -> "Polygon":
    import shapely

    if isinstance(shape, Circle):
        return shapely.Point(shape.x, shape.y).buffer(shape.radius, SEGMENTS_PER_QUARTER)
    return shapely.Polygon(shape)
