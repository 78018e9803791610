"""The ring maze as ducts along its centre lines, with end corrections where the flow turns."""

from math import ceil, log, pi

import numpy as np

from acoubench.plugins.descriptions.duct_network import (
    Branch,
    Cavity,
    Duct,
    DuctNetwork,
    Inertance,
    Parallel,
    Series,
    Slit,
)

from .geometry import HALF_RING, QUARTER_RING, Maze

# End corrections, in channel widths.
RIGHT_ANGLE_BEND = -0.44
SLIT_JUNCTION = -0.076
SLIT_ENDS = 0.4


def build_duct_network(maze: Maze, losses: bool) -> DuctNetwork:
    """Connect the maze in parallel with the bypass, between two periodic ducts."""
    channel, bypass = Slit(maze.channel), Slit(maze.bypass)
    duct = Slit(maze.period, periodic=True)
    column = _build_column(maze, channel)
    link = Series(column, Duct(maze.connector, channel))

    # Two coupled apertures act as their mutual inertance in series with the remainder of each.
    self_channel, self_bypass, mutual = _compute_aperture_inertances(maze)
    shared = Inertance(mutual * duct.width, duct)
    channel_end = Inertance((self_channel - mutual) * channel.width, channel)
    bypass_end = Inertance((self_bypass - mutual) * bypass.width, bypass)
    paths = Parallel(
        Series(channel_end, link, link, link, column, channel_end),
        Series(bypass_end, Duct(maze.length, bypass), bypass_end),
    )
    return DuctNetwork(Series(shared, paths, shared), inlet=duct, outlet=duct, losses=losses)


def _build_column(maze: Maze, channel: Slit) -> Series:
    """Four units, each with its core as a Helmholtz resonator halfway along the arc."""
    width, radius = maze.channel, maze.core_radius
    throat = Duct(maze.cell / 2 - maze.ring_radius, channel)
    bend = Inertance(RIGHT_ANGLE_BEND * width, channel)
    slit_junction = Inertance(SLIT_JUNCTION * width, channel)
    core = Branch(
        Inertance(maze.wall + width * (SLIT_ENDS + log(2 * radius / width) / pi), channel),
        Cavity(pi * radius**2 + width * maze.wall, 2 * pi * radius - width + 2 * maze.wall),
    )
    entry, junction = Series(throat, bend), Series(slit_junction, core, slit_junction)
    arcs = (Duct(angle * maze.ring_radius, channel) for angle in (QUARTER_RING, HALF_RING))
    quarter, half = (Series(entry, arc, junction, arc, bend, throat) for arc in arcs)
    return Series(quarter, half, half, quarter)


def _compute_aperture_inertances(maze: Maze) -> tuple[float, float, float]:
    """Length over width of the channel's aperture, of the bypass's, and of their coupling.

    Each is Σₙ sinc(na/H)·sinc(nb/H)·cos(2πnΔy/H)/(πn) over the duct's evanescent modes, for
    apertures of widths a and b with centres Δy apart.
    """
    modes = np.arange(1, min(ceil(8 * maze.period / maze.channel), 10**6))
    channel = np.sinc(modes * (maze.channel / maze.period))
    bypass = np.sinc(modes * (maze.bypass / maze.period))
    phase = np.cos(modes * (pi * (maze.cell + maze.bypass) / maze.period))
    weights = 1 / (pi * modes)
    return channel**2 @ weights, bypass**2 @ weights, (channel * bypass * phase) @ weights
