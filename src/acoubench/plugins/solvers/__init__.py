"""The built-in solvers, one entry for each name and description."""

from collections.abc import Iterator

from acoubench.harness.hooks import Entry, hookimpl


@hookimpl
def acoubench_solvers() -> Iterator[Entry]:
    yield Entry(
        "fem",
        "Finite elements for the air in a duct, with a Krylov frequency sweep",
        f"{__name__}.fem.air:AirFem",
        solves="air_mesh",
    )
    yield Entry(
        "tmm",
        "Transfer matrices of a network of ducts, side branches and parallel paths",
        f"{__name__}.tmm.network:NetworkTmm",
        solves="duct_network",
    )
    yield Entry(
        "modal",
        "Plate modes with rigid discs, coupled through evanescent duct modes",
        f"{__name__}.modal.solver:Modal",
        solves="layer_stack",
    )
    yield Entry(
        "tmm",
        "Plane-wave cascade of plates, porous layers and air",
        f"{__name__}.tmm.stack:StackTmm",
        solves="layer_stack",
    )
    yield Entry(
        "fem",
        "Plate modes from Morley elements: a slow, independent check",
        f"{__name__}.fem.plate:PlateFem",
        solves="layer_stack",
    )
