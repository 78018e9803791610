"""The responses that derive from a scattering matrix.

The time dependence is exp(+iωt), so a duct of length L transmits exp(−ikL). A plane wave of
pressure p in a port of area A has the amplitude p·√(A/ρc), whose square is proportional to its
power. S[frequency, i, j] is the amplitude that leaves port i for a unit amplitude into port j, with
phases taken at the structure's two faces. Port 0 is the inlet, and port 1, if any, the outlet.

With this scaling, S is symmetric if the structure is reciprocal, and unitary if it is lossless,
also between ports of unequal area. The pressure ratio is p_out/p_in = S₁₀·√(A_in/A_out).
"""

import numpy as np

from acoubench.harness.errors import InputError

from .response import ABSORPTION, REFLECTION, TL, TRANSMISSION, Response
from .space import Array

# A lossless structure's absorption is 0 only to within the solver's truncation error.
ABSORPTION_TOLERANCE = 1e-4


def compute_response(scattering: Array, response: Response) -> Array:
    """Compute a built-in `response` to sound from the inlet, from S of shape (..., port, port).

    They are r = S₀₀, t = S₁₀, TL = −20 log10|t|, and the dissipated fraction of the incident
    power, α = 1 − |r|² − |t|². A one-port has only r, and α = 1 − |r|².
    """
    scattering = np.asarray(scattering, complex)
    if scattering.shape[-2:] not in ((1, 1), (2, 2)):
        raise InputError(
            f"The scattering matrices have shape {scattering.shape}, expected (frequency, 2, 2) "
            "or (frequency, 1, 1)."
        )
    outgoing = scattering[..., 0]
    if response == REFLECTION:
        return outgoing[..., 0]
    if response == ABSORPTION:
        absorption = 1 - np.sum(np.abs(outgoing) ** 2, axis=-1)
        # A larger negative value is a gain, which must stay visible.
        return np.where((absorption < 0) & (absorption > -ABSORPTION_TOLERANCE), 0.0, absorption)
    if response in (TL, TRANSMISSION) and outgoing.shape[-1] == 2:
        transmission = outgoing[..., 1]
        return compute_transmission_loss(transmission) if response == TL else transmission
    raise InputError(
        f"The response {response.name!r} does not derive from the scattering matrix of a "
        f"{outgoing.shape[-1]}-port."
    )


def compute_transmission_loss(transmission: Array) -> Array:
    """Compute TL = −20 log10|t| in dB. It is finite even where t is exactly 0."""
    return -20 * np.log10(np.maximum(np.abs(transmission), np.finfo(float).tiny))
