"""The parameters, feasibility and materials of the plate stack. Lengths are in mm."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from acoubench.harness.contracts import Array, Design, DesignSpace, Parameter, Prism, Structure
from acoubench.harness.errors import InputError
from acoubench.plugins.descriptions.air import Air
from acoubench.plugins.descriptions.layer_stack import (
    MIN_SPAN_PER_THICKNESS,
    AirGap,
    Disc,
    Fluid,
    LayerStack,
    Plate,
    Porous,
)

from .drawing import draw_stack
from .solids import build_solids

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MM = 1e-3
MAX_LAYERS = 64
CLEARANCE = 0.5
# Thinner steel discs make the PET under them less than 15 times as stiff, which is not rigid.
MIN_DISC_HEIGHT_PER_THICKNESS = 0.5
LENGTH_TOLERANCE = 1e-5  # A design on a limit stays feasible in single precision.

AIR = Air(density=1.225, sound_speed=340.0, viscosity=1.84e-5)
STEEL_DENSITY = 7860.0
PET_DENSITY = 1432.0
make_pet_plate = partial(
    Plate, density=PET_DENSITY, youngs_modulus=3e9, poisson_ratio=0.39, loss_factor=0.001
)
make_glass_wool = partial(
    Porous,
    porosity=0.94,
    flow_resistivity=40_000.0,
    tortuosity=1.06,
    viscous_length=56e-6,
    thermal_length=110e-6,
)

SIDE_PARAMETER = Parameter("L", 70, 90, default=80, step=0.1)
LAYER_PARAMETERS = (
    Parameter("h", 0.25, 0.45, default=0.35, step=0.01),
    Parameter("hm", 0.5, 1.5, default=1, step=0.1),
    Parameter("R", 7, 13, default=10, step=0.1),
    Parameter("r1", 3, 7, default=5, step=0.1),
    Parameter("r2", 3, 7, default=5, step=0.1),
    Parameter("d1", 20, 27, default=24, step=0.1),
    Parameter("d2", 20, 27, default=24, step=0.1),
)


@dataclass(frozen=True)
class PlateStack(Structure):
    """Clamped square PET plates of side L, each with five steel discs.

    Plate i has thickness h_i and discs of height hm_i: radius R_i at the centre, r1_i at
    (±d1_i, 0) and r2_i at (0, ±d2_i).

    Attributes:
        layers: The number of plates.
        frame: The width of the frame, which leaves the plate a span of L − 2·frame.
        porous: The thickness of the glass wool behind each plate but the last.
        air_gap: The air between that and the next plate.
    """

    layers: int = 4
    frame: float = 1.0
    porous: float = 15.0
    air_gap: float = 1.5

    def __post_init__(self) -> None:
        if not 1 <= self.layers <= MAX_LAYERS:
            raise InputError(f"layers must be from 1 to {MAX_LAYERS}, not {self.layers}.")
        for name in ("frame", "porous", "air_gap"):
            if not 0 <= getattr(self, name) <= 1000:
                raise InputError(f"{name} must be from 0 to 1000 mm, not {getattr(self, name)}.")
        if self.layers > 1 and self.porous + self.air_gap == 0:
            raise InputError("The plates would touch. Make porous or air_gap positive.")

    @cached_property
    def space(self) -> DesignSpace:
        layers = [
            [
                replace(parameter, name=f"{parameter.name}_{number}")
                for parameter in LAYER_PARAMETERS
            ]
            for number in range(1, self.layers + 1)
        ]
        return DesignSpace(
            parameters=(SIDE_PARAMETER, *(parameter for layer in layers for parameter in layer)),
            groups=tuple(tuple(parameter.name for parameter in layer) for layer in layers),
        )

    @property
    def frequencies(self) -> Array:
        return np.arange(1.0, 1001.0)

    @property
    def default_solver(self) -> str:
        return "modal"

    def violations(self, design: Design) -> list[str]:
        if invalid_lengths := [
            f"{name} = {design[name]:g} mm must be a positive length."
            for name in self.space.names
            if not 0 < design[name] < math.inf
        ]:
            return invalid_lengths
        gaps = [
            f"The gap between {between} is {gap:.4g} mm, under {CLEARANCE} mm, with "
            f"{', '.join(f'{name} = {design[name]:g}' for name in names)}."
            for group in self.space.groups
            for gap, between, names in self._generate_gaps(design, group)
            if gap < CLEARANCE - LENGTH_TOLERANCE
        ]
        return gaps or list(self._generate_theory_violations(design))

    def _generate_theory_violations(self, design: Design) -> Iterator[str]:
        """Yield a sentence for each plate that is not thin, or whose discs are not rigid."""
        max_thickness = (design["L"] - 2 * self.frame) / MIN_SPAN_PER_THICKNESS
        for thickness, height, *_ in self.space.groups:
            min_height = MIN_DISC_HEIGHT_PER_THICKNESS * design[thickness]
            if design[thickness] > max_thickness:
                yield (
                    f"{thickness} = {design[thickness]:g} mm exceeds {max_thickness:g} mm, the "
                    f"limit of thin-plate theory: 1/{MIN_SPAN_PER_THICKNESS} of the span, with "
                    f"L = {design['L']:g}."
                )
            elif design[height] < min_height - LENGTH_TOLERANCE:
                yield (
                    f"{height} = {design[height]:g} mm is under {min_height:g} mm, the least "
                    f"height of rigid discs on a plate with {thickness} = {design[thickness]:g}."
                )

    def _generate_gaps(
        self, design: Design, group: tuple[str, ...]
    ) -> Iterator[tuple[float, str, tuple[str, ...]]]:
        """Yield (gap, description, parameter names) for the smallest gaps of one plate."""
        _, _, centre, r1, r2, d1, d2 = group
        for radius, distance in ((r1, d1), (r2, d2)):
            inner, outer = design[distance] - design[radius], design[distance] + design[radius]
            yield inner - design[centre], "the centre and side discs", (centre, radius, distance)
            edge = design["L"] / 2 - self.frame
            yield edge - outer, "the side discs and the frame", ("L", radius, distance)
        diagonal = math.hypot(design[d1], design[d2]) - design[r1] - design[r2]
        yield diagonal, "neighbouring side discs", (r1, r2, d1, d2)

    def measures(self, design: Design) -> dict[str, float]:
        """The cell's footprint L², and the mass of its plates and discs over that area."""
        area = design["L"] ** 2
        mass = sum(
            PET_DENSITY * h + STEEL_DENSITY * hm * math.pi * (r**2 + 2 * r1**2 + 2 * r2**2) / area
            for h, hm, r, r1, r2, _, _ in self._get_layer_values(design)
        )
        return {"area_mm2": area, "mass_kg_m2": mass * MM}

    def layer_stack(self, design: Design) -> LayerStack:
        """Build the description that the `modal`, `tmm` and `fem` solvers take."""
        if violations := self.violations(design):
            raise InputError(" ".join(violations))
        fluids: list[Fluid] = [make_glass_wool(self.porous * MM), AirGap(self.air_gap * MM)]
        spacer = [fluid for fluid in fluids if fluid.thickness]
        layers: list[Plate | Fluid] = []
        for values in self._get_layer_values(design):
            h, hm, r, r1, r2, d1, d2 = (value * MM for value in values)
            make_disc = partial(Disc, height=hm, density=STEEL_DENSITY)
            discs = make_disc(r), make_disc(r1, x=d1), make_disc(r2, y=d2)
            layers += [*spacer, make_pet_plate(h, discs=discs)]
        return LayerStack((design["L"] - 2 * self.frame) * MM, tuple(layers[len(spacer) :]), AIR)

    def solids(self, design: Design) -> list[Prism]:
        return build_solids(self.layer_stack(design), self.frame)

    def draw(self, design: Design, axes: "Axes") -> None:
        draw_stack(self.layer_stack(design), self.frame, axes)

    def _get_layer_values(self, design: Design) -> list[list[float]]:
        return [[design[name] for name in group] for group in self.space.groups]
