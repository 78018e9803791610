"""The transfer-matrix method of ASTM E2611, with time dependence exp(+jωt).

The specimen lies from x = 0 to d, and the microphones at −(l1 + s1), −l1, l2 and l2 + s2. Waves
A and B travel towards and away from its front face; C and D away from and towards its back face.
"""

import math
from dataclasses import dataclass

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError

MM = 1e-3


@dataclass(frozen=True)
class Tube:
    """A tube, its specimen and its air. Lengths are in mm.

    Attributes:
        l1: From the specimen's front face to the nearer upstream microphone.
        l2: From the specimen's front face to the nearer downstream microphone.
        s1: The spacing of the upstream microphones; `s2` is the downstream spacing.
        diameter: The diameter of a round tube.
        width: The longer side of a rectangular tube, instead of `diameter`.
        temperature: In °C.
        pressure: In kPa.
    """

    l1: float
    s1: float
    l2: float
    s2: float
    thickness: float
    diameter: float | None = None
    width: float | None = None
    temperature: float = 20.0
    pressure: float = 101.325

    def __post_init__(self) -> None:
        if (self.diameter is None) == (self.width is None):
            raise InputError("Give --diameter for a round tube, or --width for a rectangular one.")
        for name in ("l1", "s1", "l2", "s2", "width" if self.diameter is None else "diameter"):
            if not 2 <= (length := getattr(self, name)) <= 20_000:
                raise InputError(f"{name} is {length:g}. Give it in mm, from 2 to 20,000.")
        if not 0 <= self.thickness <= self.l2:
            raise InputError(
                f"thickness is {self.thickness:g}, expected 0 to l2 = {self.l2:g}. l2 is measured "
                "from the specimen's front face."
            )
        if not (-60 <= self.temperature <= 150 and 20 <= self.pressure <= 500):
            raise InputError(
                f"temperature is {self.temperature:g} and pressure is {self.pressure:g}. Give the "
                "temperature in °C (−60 to 150), and the pressure in kPa (20 to 500)."
            )

    @property
    def sound_speed(self) -> float:
        """c in m/s."""
        return 20.047 * math.sqrt(273.15 + self.temperature)

    @property
    def impedance(self) -> float:
        """Z = ρc in Pa·s/m."""
        density = 1.290 * (self.pressure / 101.325) * 273.15 / (273.15 + self.temperature)
        return density * self.sound_speed

    @property
    def valid_band(self) -> tuple[float, float]:
        """In Hz: both spacings are 1% to 40% of a wavelength, and only plane waves propagate."""
        c = self.sound_speed / MM
        cut_on = 0.586 * c / self.diameter if self.diameter else 0.5 * c / (self.width or 0)
        return 0.01 * c / min(self.s1, self.s2), min(0.4 * c / max(self.s1, self.s2), cut_on)

    def compute_wavenumber(self, frequencies: Array) -> Array:
        """k = 2πf/c in rad/mm, without the attenuation of the tube's walls."""
        return 2 * np.pi * frequencies / self.sound_speed * MM


def decompose_waves(tube: Tube, frequencies: Array, loads: Array) -> Array:
    """Return A, B, C and D at x = 0, (4, load, frequency), from H1 … H4, (load, 4, frequency)."""
    k = tube.compute_wavenumber(frequencies)

    def solve_pair(first: Array, second: Array, start: float, spacing: float) -> list[Array]:
        """Solve p = forward e^(−jkx) + backward e^(+jkx) at x = start and start + spacing."""
        near, far = np.exp(1j * k * start), np.exp(1j * k * (start + spacing))
        scale = 0.5j / np.sin(k * spacing)
        return [scale * (second * near - first * far), scale * (first / far - second / near)]

    h1, h2, h3, h4 = loads.swapaxes(0, 1)
    upstream = solve_pair(h1, h2, -tube.l1 - tube.s1, tube.s1)
    return np.array(upstream + solve_pair(h3, h4, tube.l2, tube.s2))


def compute_transfer_matrix(tube: Tube, frequencies: Array, waves: Array) -> Array:
    """Return T, (frequency, 2, 2), such that [p, u] at x = 0 equals T [p, u] at x = d.

    `waves` is (4, load, frequency), for two terminations; or for one, of a symmetric specimen.
    """
    a, b, c, d = waves
    phase = np.exp(-1j * tube.compute_wavenumber(frequencies) * tube.thickness)
    p0, u0 = a + b, (a - b) / tube.impedance
    pd, ud = c * phase + d / phase, (c * phase - d / phase) / tube.impedance
    faces = list(zip(p0, u0, pd, ud, strict=True))
    if len(faces) == 1:
        # The mirror image of the field is a second load: the faces swap, and u changes sign.
        faces.append((pd[0], -ud[0], p0[0], -u0[0]))
    (p0a, u0a, pda, uda), (p0b, u0b, pdb, udb) = faces
    rows = [
        [p0a * udb - p0b * uda, p0b * pda - p0a * pdb],
        [u0a * udb - u0b * uda, u0b * pda - u0a * pdb],
    ]
    return np.moveaxis(np.array(rows) / (pda * udb - pdb * uda), -1, 0)


def compute_transmission_loss(tube: Tube, matrix: Array) -> Array:
    """TL = 20 log10 |T11 + T12/Z + Z T21 + T22|/2, in dB, for an anechoic termination."""
    (t11, t12), (t21, t22) = np.moveaxis(matrix, 0, -1)
    return 20 * np.log10(np.abs(t11 + t12 / tube.impedance + tube.impedance * t21 + t22) / 2)
