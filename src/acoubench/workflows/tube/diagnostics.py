"""Checks of a tube's recordings against passivity, reciprocity and their own conditioning.

`loads` is H1 … H4 of one or two terminations, (load, 4, frequency), within the valid band.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError

from .waves import Tube, compute_transfer_matrix, compute_transmission_loss, decompose_waves

# At this condition number, an error of 1% in each microphone changes TL by 2.6 dB.
MAX_CONDITION_NUMBER = 30
MIN_LOAD_CONTRAST = 0.1
# The magnitude of a single termination's reflection must differ from 1 by this much.
MIN_ONE_LOAD_MARGIN = 0.05
# Passivity requires |reflection| <= 1 and TL >= 0. Measurements need a margin for their errors.
MAX_REFLECTION = 1.25
MAX_MEDIAN_REFLECTION = 1.05
MIN_MEDIAN_TL_DB = -3

# The constants of `_compute_inconsistency`.
POWER_TOLERANCE = 0.03
LEVEL_TOLERANCE = 0.4
RECIPROCITY_WEIGHT = 0.2
# A correction is reported if it reduces an inconsistency above this value by this ratio.
MIN_INCONSISTENCY = 0.02
MIN_IMPROVEMENT_RATIO = 3

_CONVENTION_ADVICE = "Switch between exp(+jωt) and exp(−iωt) by adding or removing --conjugate"


def validate_loads(tube: Tube, frequencies: Array, loads: Array) -> None:
    """Raise `InputError` if the recordings as a whole cannot come from the stated setup."""
    waves = decompose_waves(tube, frequencies, loads)
    violations = ", and ".join(_find_passivity_violations(tube, frequencies, waves))
    _, _, c, d = np.abs(waves)
    if len(loads) == 1 and abs((reflection := np.median(d / c)) - 1) < MIN_ONE_LOAD_MARGIN:
        raise InputError(
            f"Microphones 3 and 4 show a termination with a reflection of {reflection:.2f}. One "
            "load without a net power flow cannot be checked for exchanged microphones, and is "
            "ill-conditioned. Check their numbering, and measure with an absorbing termination."
        )
    if corrections := _find_corrections(tube, frequencies, loads):
        cause = violations or "they do not fit a passive, reciprocal specimen"
        raise InputError(f"The recordings are inconsistent: {cause}. {'. Or: '.join(corrections)}.")
    if len(loads) == 2 and (contrast := _compute_load_contrast(waves)) < MIN_LOAD_CONTRAST:
        raise InputError(
            f"The two loads are the same, or nearly so: their contrast is {contrast:.2g}, expected "
            f"{MIN_LOAD_CONTRAST} or more. Check the numbering of the microphones, and measure "
            "with two different terminations; or use --one-load for a symmetric specimen."
        )
    if violations:
        raise InputError(
            f"The recordings are inconsistent: {violations}. Number the microphones from the "
            "source, calibrate them, and check the time convention (--conjugate)."
        )


def find_reliable_frequencies(tube: Tube, frequencies: Array, loads: Array) -> Array:
    """Whether TL is well conditioned, and every termination is passive, at each frequency."""
    _, _, c, d = np.abs(decompose_waves(tube, frequencies, loads))
    is_passive = (d <= MAX_REFLECTION * c).all(axis=0)
    return is_passive & (compute_condition_number(tube, frequencies, loads) <= MAX_CONDITION_NUMBER)


def compute_condition_number(tube: Tube, frequencies: Array, loads: Array) -> Array:
    """κ = √Σ |h ∂ln t/∂H|² over all transfer functions H, by finite differences.

    t is the transmission coefficient, and h the root mean square of H's microphone pair. Errors
    of ε h in each H change t by the fraction κ ε, and TL by up to 8.7 κ ε dB.
    """

    def compute_tl(values: Array) -> Array:
        waves = decompose_waves(tube, frequencies, values)
        return compute_transmission_loss(tube, compute_transfer_matrix(tube, frequencies, waves))

    step = 1e-7
    pairs = loads.reshape(len(loads), 2, 2, -1)
    scales = np.sqrt(np.mean(np.abs(pairs) ** 2, axis=2)).repeat(2, axis=1)
    tl, squares = compute_tl(loads), np.zeros(len(frequencies))
    for index in np.ndindex(loads.shape[:2]):
        for direction in (1, 1j):  # t is analytic in H, so these give the parts of ∂ln t/∂H
            perturbed = loads.copy()
            perturbed[index] += step * direction * scales[index]
            squares += (compute_tl(perturbed) - tl) ** 2
    return np.sqrt(squares) * np.log(10) / (20 * step)


def _compute_load_contrast(waves: Array) -> float:
    """The upper quartile over frequency of the sine of the angle between the loads' (C, D)."""
    _, _, (ca, cb), (da, db) = waves
    sine = np.abs(ca * db - cb * da) / (np.hypot(abs(ca), abs(da)) * np.hypot(abs(cb), abs(db)))
    return float(np.quantile(np.nan_to_num(sine), 0.75))


def _find_passivity_violations(tube: Tube, frequencies: Array, waves: Array) -> list[str]:
    a, b, c, d = np.abs(waves)
    violations = []
    if np.median(b / a, axis=-1).max() > MAX_MEDIAN_REFLECTION:
        violations.append(
            "microphones 1 and 2 show more sound leaving the specimen than reaching it"
        )
    if np.median(d / c, axis=-1).max() > MAX_MEDIAN_REFLECTION:
        violations.append("microphones 3 and 4 show a termination that emits power")
    tl = compute_transmission_loss(tube, compute_transfer_matrix(tube, frequencies, waves))
    if not violations and (median := np.median(tl)) < MIN_MEDIAN_TL_DB:
        violations.append(f"the median TL is {median:.1f} dB, so the specimen amplifies sound")
    return violations


def _find_corrections(tube: Tube, frequencies: Array, loads: Array) -> list[str]:
    """Return the advice of the corrections that make `loads` far more consistent, if any."""
    inconsistency = _compute_inconsistency(tube, frequencies, loads)
    if not inconsistency > MIN_INCONSISTENCY:
        return []
    scores = {
        advice: _compute_inconsistency(tube, frequencies, corrected)
        for advice, corrected in _generate_corrections(loads)
    }
    # Several corrections can fit about equally well, so report each that is close to the best.
    close_to_best = MIN_IMPROVEMENT_RATIO * min(scores.values()) + MIN_INCONSISTENCY / 10
    limit = min(inconsistency / MIN_IMPROVEMENT_RATIO, close_to_best)
    return [advice for advice, score in scores.items() if score < limit]


def _generate_corrections(loads: Array) -> Iterator[tuple[str, Array]]:
    """Yield the advice that undoes each common mistake, and `loads` after following it."""
    yield _CONVENTION_ADVICE, loads.conj()
    yield "Exchange the columns of microphones 1 and 2, and of 3 and 4", loads[:, [1, 0, 3, 2]]
    yield "Number the microphones from the source, not from the termination", loads[:, ::-1]
    for first, second in combinations(range(4), 2):
        exchanged = loads.copy()
        exchanged[:, [first, second]] = loads[:, [second, first]]
        advice = f"Exchange the columns of microphones {first + 1} and {second + 1}"
        yield advice, exchanged
        if len(loads) == 2:
            yield f"{advice} in the first load", np.array([exchanged[0], loads[1]])
            yield f"{advice} in the second load", np.array([loads[0], exchanged[1]])


def _compute_inconsistency(tube: Tube, frequencies: Array, loads: Array) -> float:
    """How far `loads` is from a passive, reciprocal setup: 0 for exact data, about 1 at worst.

    It is the sum of these terms, each averaged over frequency:
    - Power flows from the source into the specimen (|B| <= |A|) and into the termination
      (|D| <= |C|), and the specimen adds none (|B|² + |C|² <= |A|² + |D|²).
    - With two loads, det T = 1. Exchanging the microphones of one pair makes it −1.
    - Over an octave, the microphones of a pair have similar levels, because nodes move with
      frequency. An exchange across the specimen unbalances both pairs.
    """
    waves = decompose_waves(tube, frequencies, loads)
    a, b, c, d = np.abs(waves) ** 2
    # The decomposition amplifies the microphones' errors by 1/sin(ks).
    phase_differences = np.outer([tube.s1, tube.s2], tube.compute_wavenumber(frequencies))
    tolerance = POWER_TOLERANCE / np.sin(phase_differences).min(axis=0)
    total = sum(
        np.maximum(_compute_relative_excess(outgoing, incoming) - tolerance, 0).mean()
        for outgoing, incoming in ((b, a), (d, c), (b + c, a + d))
    )
    if len(loads) == 2:
        determinant = np.linalg.det(compute_transfer_matrix(tube, frequencies, waves))
        deviation = np.abs(determinant - 1) / (np.abs(determinant) + 1)
        total += RECIPROCITY_WEIGHT * np.nan_to_num(deviation, nan=1).mean()
    if frequencies[-1] >= 2 * frequencies[0]:
        imbalance = _compute_relative_excess(abs(loads[:, 0::2]), abs(loads[:, 1::2])).mean(axis=-1)
        total += max(np.abs(imbalance).min(axis=1).mean() - LEVEL_TOLERANCE, 0)
    return float(total)


def _compute_relative_excess(first: Array, second: Array) -> Array:
    return np.nan_to_num((first - second) / (first + second))
