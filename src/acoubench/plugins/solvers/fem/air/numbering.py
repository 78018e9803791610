"""The numbering of the unknowns of a part, and of the joined pieces of a mesh."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError
from acoubench.plugins.descriptions.air_mesh import AirMesh, Corner, Part, Path


@dataclass(frozen=True)
class Numbering:
    """A part's unknowns: ports, then openings, then other sides, then element interiors.

    A port is one unknown, since the pressure on it is uniform.

    Attributes:
        elements: Of shape (element, node), with an element's nodes in rows from its first side.
        walls: The unknowns along each wall side, of shape (wall, node).
        wall_sides: The index 4·element + side of each.
        cuts: For each unknown on a port or an opening, the index of that port or opening.
        skeleton_size: The number of unknowns on the sides of elements.
    """

    elements: Array
    walls: Array
    wall_sides: Array
    cuts: Array
    skeleton_size: int


def number_part(part: Part, order: int) -> Numbering:
    def merge_periodic_corners(*paths: Path) -> tuple[Path, ...]:
        if not part.periodic:
            return paths
        return tuple(tuple(part.periodic.get(corner, corner) for corner in path) for path in paths)

    ports = merge_periodic_corners(*(port.path for port in part.ports))
    return _number_unknowns(
        merge_periodic_corners(*part.quadrilaterals),
        merge_periodic_corners(*part.openings),
        ports,
        order,
    )


@lru_cache(maxsize=64)
def _number_unknowns(
    quadrilaterals: tuple[Path, ...],
    openings: tuple[Path, ...],
    ports: tuple[Path, ...],
    order: int,
) -> Numbering:
    def list_side_nodes(a: Corner, b: Corner) -> list[Hashable]:
        """List node keys that do not depend on the direction of the side."""
        return [a, *(frozenset([(a, n), (b, order - n)]) for n in range(1, order)), b]

    def list_path_nodes(path: Path) -> list[Hashable]:
        return [path[0], *(node for side in pairwise(path) for node in list_side_nodes(*side)[1:])]

    sides = [side for corners in quadrilaterals for side in pairwise((*corners, corners[0]))]
    use_counts = Counter(map(frozenset, sides))
    cuts = {frozenset(side) for path in openings + ports for side in pairwise(path)}
    corners = [corner for path in openings + ports for corner in set(path)]
    if any(use_counts[cut] != 1 for cut in cuts) or len(set(corners)) < len(corners):
        raise InputError("Openings and ports must follow a part's free sides, and share no corner.")

    numbers: dict[Hashable, int] = {
        n: i for i, port in enumerate(ports) for n in list_path_nodes(port)
    }
    opening_nodes = [node for path in openings for node in list_path_nodes(path)]
    side_nodes = [node for side in sides for node in list_side_nodes(*side)]
    others = [node for node in dict.fromkeys(opening_nodes + side_nodes) if node not in numbers]
    numbers |= {node: number for number, node in enumerate(others, start=len(ports))}
    skeleton_size = len(ports) + len(others)
    on_sides = np.array([numbers[node] for node in side_nodes]).reshape(-1, order + 1)

    elements = np.empty((len(quadrilaterals), order + 1, order + 1), dtype=int)
    elements[:, 0, :], elements[:, :, -1] = on_sides[0::4], on_sides[1::4]
    elements[:, -1, ::-1], elements[:, ::-1, 0] = on_sides[2::4], on_sides[3::4]
    interior = elements[:, 1:-1, 1:-1]
    interior[:] = skeleton_size + np.arange(interior.size).reshape(interior.shape)
    is_wall = [use_counts[side] == 1 and side not in cuts for side in map(frozenset, sides)]
    cut_sizes = [1] * len(ports) + [len(list_path_nodes(path)) for path in openings]
    return Numbering(
        elements=elements.reshape(len(quadrilaterals), -1),
        walls=on_sides[is_wall],
        wall_sides=np.flatnonzero(is_wall),
        cuts=np.repeat(np.arange(len(cut_sizes)), cut_sizes),
        skeleton_size=skeleton_size,
    )


def number_pieces(mesh: AirMesh, order: int, sizes: Mapping[Part, int]) -> dict[Part, Array]:
    """Assign global numbers to the unknowns of each part, in shape (piece, unknown).

    The inlet is 0 and the outlet 1. `sizes` counts each part's unknowns, interface ones first.
    """
    ports, count = iter(range(2)), 2
    unmatched: dict[Hashable, tuple[list[int], float]] = {}
    numbers_by_part = defaultdict(list)
    for piece in mesh.pieces:
        numbers = [next(ports) for _ in piece.part.ports]
        direction = -1 if piece.mirrored else 1
        for joint, path in zip(piece.joints, piece.part.openings, strict=True):
            size, width = (len(path) - 1) * order + 1, piece.part.compute_width(path)
            if joint in unmatched:
                shared, other_width = unmatched.pop(joint)
                if len(shared) != size or abs(width - other_width) > 1e-6 * width:
                    raise InputError(
                        f"The openings at joint {joint!r} need equal widths and subdivisions."
                    )
                numbers += shared[::-direction]  # the two sides have opposite directions
            else:
                shared, count = list(range(count, count + size)), count + size
                unmatched[joint] = shared, width
                numbers += shared[::direction]
        interior_count = sizes[piece.part] - len(numbers)
        numbers_by_part[piece.part].append(
            np.array([*numbers, *range(count, count + interior_count)])
        )
        count += interior_count
    if unmatched:
        raise InputError(f"Joint {next(iter(unmatched))!r} must join exactly two openings.")
    return {part: np.array(numbers) for part, numbers in numbers_by_part.items()}
