"""acoubench's rows of "Comparison with the paper", in docs/ring-maze.md and docs/plate-stack.md.

pytest benchmarks/test_paper_comparison.py -s
"""

import numpy as np
import pytest
from scipy.signal import find_peaks

import acoubench

# d, R3, tw and lE from the maze paper's Tables 13 and 14, and its peaks in Hz.
MAZES = {
    (1.095, 4.008, 0.886, 1.001): [705, 1220],
    (0.863, 4.237, 0.800, 1.118): [505, 885, 1440],
    (1.646, 4.301, 0.974, 1.314): [705, 1205],
    (1.105, 4.389, 1.034, 2.170): [505, 885, 1440],
}
# The plate paper's valleys and peaks in Hz, by the number of plates.
STACKS = {1: [76, 455, 801, 289, 605], 2: [84, 284, 498, 639, 859, 279, 337, 611, 726]}


def solve_maze(structure, values):
    """Return the grid, the spectrum, and the indices of its peaks."""
    design = dict(zip(["d", "R3", "tw", "lE"], values, strict=True))
    solved = acoubench.simulate(structure, design, solver="fem[order=10]")
    tl = solved.tl.ravel()
    return solved.frequencies, tl, find_peaks(tl, prominence=5)[0]


def find_stack_extrema(layers, frame, solver):
    structure = f"plate-stack[layers={layers},frame={frame},porous=0,air_gap=3]"
    solved = acoubench.simulate(structure, {"h_2": 0.4} if layers == 2 else {}, solver=solver)
    valleys, peaks = (
        solved.frequencies[find_peaks(sign * solved.tl.ravel(), prominence=1)[0]]
        for sign in (-1, 1)
    )
    print(f"\n{structure}, {solver}: valleys {valleys}, peaks {peaks}")
    return np.r_[valleys, peaks]


@pytest.mark.parametrize("values", MAZES, ids=str)
def test_maze_peaks_match_the_paper(values):
    grid, tl, peaks = solve_maze("ring-maze", values)
    bandwidths = [float((tl > level) @ np.gradient(grid)) for level in (10, 20)]
    shift = np.abs(grid[peaks[tl[peaks] > 20]] / MAZES[values] - 1).max()
    print(f"\n{values}: peaks {grid[peaks]}, of {tl[peaks].round()} dB")
    print(f"Those above 20 dB are off by up to {shift:.0%}. BW10 and BW20: {bandwidths}")
    assert shift < 0.17


def test_losses_lower_the_maze_peaks():
    grid, tl, peaks = solve_maze("ring-maze[losses=true]", next(iter(MAZES)))
    print(f"\nWith losses: peaks {grid[peaks]}, of {tl[peaks].round()} dB")
    assert tl.max() < 30


@pytest.mark.parametrize("layers", STACKS)
@pytest.mark.parametrize(("frame", "tolerance"), [(0, 0.1), (1, 0.05)])
def test_stack_extrema_with_rigid_discs_match_the_paper(layers, frame, tolerance):
    assert find_stack_extrema(layers, frame, "modal") == pytest.approx(
        STACKS[layers], rel=tolerance
    )


def test_stack_extrema_with_point_masses_differ_from_the_paper():
    assert len(find_stack_extrema(1, 0, "modal[discs=points]")) != len(STACKS[1])
