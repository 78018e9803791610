"""The built-in structures."""

from collections.abc import Iterator

from acoubench.harness.hooks import Entry, hookimpl


@hookimpl
def acoubench_structures() -> Iterator[Entry]:
    yield Entry(
        "ring-maze",
        "Two-dimensional fractal maze of 16 ring units beside a bypass; 4 parameters",
        f"{__name__}.ring_maze:RingMaze",
    )
    yield Entry(
        "plate-stack",
        "Clamped thin plates with bonded steel discs, between porous layers; 29 parameters",
        f"{__name__}.plate_stack.structure:PlateStack",
    )
