import ezdxf
import numpy as np
import pytest
import shapely
import trimesh

from acoubench.plugins.structures.plate_stack import PlateStack
from acoubench.plugins.structures.ring_maze import DEPTH, RingMaze
from acoubench.workflows.design.report.cad import write_dxf, write_stl


def export_solids(structure, design, directory):
    write_stl(structure.solids(design), directory / "part.stl")
    write_dxf(structure.solids(design), directory / "part.dxf")
    drawing, mesh = ezdxf.readfile(directory / "part.dxf"), trimesh.load(directory / "part.stl")
    assert drawing.units == ezdxf.units.MM
    assert mesh.is_volume  # watertight, and wound outward
    return drawing.modelspace(), mesh


@pytest.mark.parametrize("unit_design", [(0, 0, 0, 0), (1, 0, 1, 0), (0.37, 0.81, 0.13, 0.59)])
def test_maze_solid_is_its_block_minus_its_air(unit_design, tmp_path):
    maze = RingMaze()
    design = maze.space.to_mapping(maze.space.from_unit(np.array(unit_design)))
    modelspace, mesh = export_solids(maze, design, tmp_path)
    outline = maze.air_outline(design)
    walls = maze.measures(design)["footprint_mm2"] - shapely.Polygon(outline.maze).area
    assert mesh.volume == pytest.approx(walls * DEPTH, rel=1e-5)
    np.testing.assert_allclose(mesh.extents, [*outline.block.max(axis=0), DEPTH], rtol=1e-6)
    assert [polyline.closed for polyline in modelspace] == [True, True]
    areas = [shapely.Polygon(polyline.get_points("xy")).area for polyline in modelspace]
    assert sum(areas) == pytest.approx(walls)


@pytest.mark.parametrize("frame", [0, 1])
def test_plate_stack_solid_has_its_plates_discs_and_frame(frame, tmp_path):
    stack = PlateStack(layers=2, frame=frame)
    modelspace, mesh = export_solids(stack, stack.space.default | {"R_2": 12}, tmp_path)
    span, depth = 80 - 2 * frame, 2 * 0.35 + 16.5 + 8
    volume = 2 * 0.35 * span**2 + np.pi * (10**2 + 12**2 + 8 * 5**2) + (80**2 - span**2) * depth
    assert mesh.volume == pytest.approx(volume, rel=1e-4)
    radii = sorted(circle.dxf.radius for circle in modelspace.query('CIRCLE[layer=="plate_2"]'))
    assert radii == pytest.approx([5, 5, 5, 5, 12])
