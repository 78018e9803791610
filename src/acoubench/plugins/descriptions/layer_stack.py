"""A stack of plates, porous layers and air that fills a rigid, square duct. SI units."""

import math
from dataclasses import dataclass

from acoubench.harness.errors import InputError

from .air import Air

# Kirchhoff's theory omits shear deformation and rotary inertia. At these limits that raises a
# clamped plate's lowest eigenfrequency, or the speed of bending waves, by about 10%.
MIN_SPAN_PER_THICKNESS = 10
MIN_WAVELENGTH_PER_THICKNESS = 6


@dataclass(frozen=True)
class Disc:
    """A rigid cylinder bonded to a plate, together with its mirror images in both centre lines.

    It represents one disc at the centre, two on a centre line, and four elsewhere. The plate under
    it keeps its own mass, and it displaces no air.
    """

    radius: float
    height: float
    density: float
    x: float = 0.0
    y: float = 0.0

    def validate(self) -> None:
        _validate_positive(self, "radius", "height", "density")

    @property
    def centres(self) -> set[complex]:
        """The centres x + iy of the disc and its images, from the centre of the plate."""
        return {complex(x, y) for x in (self.x, -self.x) for y in (self.y, -self.y)}

    @property
    def mass(self) -> float:
        return self.density * math.pi * self.radius**2 * self.height

    @property
    def rotary_inertia(self) -> float:
        """The moment of inertia about a diameter of its base."""
        return self.mass * (self.radius**2 / 4 + self.height**2 / 3)


@dataclass(frozen=True)
class Plate:
    """A Kirchhoff plate, clamped to the duct. The loss factor η scales its stiffness by 1 + iη."""

    thickness: float
    density: float
    youngs_modulus: float
    poisson_ratio: float
    loss_factor: float = 0.0
    discs: tuple[Disc, ...] = ()

    def validate(self) -> None:
        _validate_positive(self, "thickness", "density", "youngs_modulus")
        _validate_range(self, "poisson_ratio", -1 < self.poisson_ratio <= 0.5, "in (-1, 0.5]")
        _validate_range(self, "loss_factor", 0 <= self.loss_factor < math.inf, "0 or more")
        for disc in self.discs:
            disc.validate()

    @property
    def bending_stiffness(self) -> float:
        return self.youngs_modulus * self.thickness**3 / (12 * (1 - self.poisson_ratio**2))

    @property
    def surface_density(self) -> float:
        """Mass per area, without the discs."""
        return self.density * self.thickness

    def compute_bending_wavelength(self, frequency: float) -> float:
        """Compute λ = 2π(D/mω²)^¼ of the plate without its discs, at `frequency` in Hz."""
        stiffness_per_mass = self.bending_stiffness / self.surface_density
        return stiffness_per_mass**0.25 * math.sqrt(2 * math.pi / frequency)

    def compute_gaps(self, span: float) -> list[float]:
        """Compute the distance from each disc's rim to the nearest other rim or edge."""
        gaps = []
        for index, disc in enumerate(self.discs):
            position = complex(disc.x, disc.y)
            neighbours = [
                abs(centre - position) - other.radius
                for other_index, other in enumerate(self.discs)
                for centre in other.centres
                if (other_index, centre) != (index, position)
            ]
            edge = span / 2 - max(abs(disc.x), abs(disc.y))
            gaps.append(min([edge, *neighbours]) - disc.radius)
        return gaps


@dataclass(frozen=True)
class Porous:
    """A porous layer with a rigid frame, by its five Johnson–Champoux–Allard parameters."""

    thickness: float
    porosity: float
    flow_resistivity: float
    tortuosity: float
    viscous_length: float
    thermal_length: float

    def validate(self) -> None:
        _validate_positive(
            self, "thickness", "flow_resistivity", "viscous_length", "thermal_length"
        )
        _validate_range(self, "porosity", 0 < self.porosity <= 1, "in (0, 1]")
        _validate_range(self, "tortuosity", 1 <= self.tortuosity < math.inf, "1 or more")


@dataclass(frozen=True)
class AirGap:
    """A layer of the surrounding air."""

    thickness: float

    def validate(self) -> None:
        _validate_positive(self, "thickness")


Fluid = Porous | AirGap


@dataclass(frozen=True)
class LayerStack:
    """Layers in order from the incident side, in a duct of side `span` with anechoic ends.

    Raises:
        InputError: If a value is unphysical, plates or discs touch, or a plate is too thick for
            thin-plate theory.
    """

    span: float
    layers: tuple[Plate | Fluid, ...]
    air: Air = Air()  # noqa: RUF009

    def __post_init__(self) -> None:
        _validate_positive(self, "span")
        for layer in self.layers:
            layer.validate()
        if not all(self.fluids[1:-1]):
            raise InputError("Two plates touch. Put a porous layer or an air gap between them.")
        for number, plate in enumerate(self.plates, start=1):
            max_thickness = self.span / MIN_SPAN_PER_THICKNESS
            if plate.thickness > max_thickness * (1 + 1e-6):
                raise InputError(
                    f"Plate {number} is {1e3 * plate.thickness:g} mm thick, and thin-plate theory "
                    f"holds up to {1e3 * max_thickness:g} mm, which is 1/{MIN_SPAN_PER_THICKNESS} "
                    f"of the span of {1e3 * self.span:g} mm. Use a thinner plate or a wider span."
                )
            if not all(gap > 0 for gap in plate.compute_gaps(self.span)):
                raise InputError(f"The discs of plate {number} must clear each other and the edge.")

    @property
    def plates(self) -> list[Plate]:
        return [layer for layer in self.layers if isinstance(layer, Plate)]

    @property
    def fluids(self) -> list[list[Fluid]]:
        """The groups of fluid layers before, between and behind the plates."""
        groups: list[list[Fluid]] = [[]]
        for layer in self.layers:
            if isinstance(layer, Plate):
                groups.append([])
            else:
                groups[-1].append(layer)
        return groups


def _validate_positive(record: object, *names: str) -> None:
    for name in names:
        _validate_range(record, name, 0 < getattr(record, name) < math.inf, "positive and finite")


def _validate_range(record: object, name: str, is_valid: bool, expected: str) -> None:
    if not is_valid:
        raise InputError(
            f"{type(record).__name__}.{name} must be {expected}, not {getattr(record, name):g}."
        )
