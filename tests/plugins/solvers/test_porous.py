import numpy as np
import pytest

from acoubench.plugins.descriptions.air import Air
from acoubench.plugins.descriptions.layer_stack import Porous
from acoubench.plugins.solvers.porous import (
    compute_equivalent_bulk_modulus,
    compute_equivalent_density,
)

WOOL = Porous(0.015, 0.94, 40_000, 1.06, 56e-6, 110e-6)
AIR = Air()


def test_low_frequency_limit_is_darcy_flow_and_isothermal():
    assert 1j * 0.01 * compute_equivalent_density(WOOL, AIR, 0.01) == pytest.approx(
        40_000, rel=1e-5
    )
    isothermal = AIR.bulk_modulus / 1.4 / 0.94
    assert compute_equivalent_bulk_modulus(WOOL, AIR, 0.01) == pytest.approx(isothermal, rel=1e-5)


def test_high_frequency_limit_is_inviscid_and_adiabatic():
    assert compute_equivalent_density(WOOL, AIR, 1e15) == pytest.approx(
        AIR.density * 1.06 / 0.94, rel=1e-5
    )
    adiabatic = AIR.bulk_modulus / 0.94
    assert compute_equivalent_bulk_modulus(WOOL, AIR, 1e15) == pytest.approx(adiabatic, rel=1e-5)


def test_equivalent_fluid_is_passive():
    omega = np.geomspace(1, 1e6, 50)
    assert np.all(compute_equivalent_density(WOOL, AIR, omega).imag < 0)
    assert np.all(compute_equivalent_bulk_modulus(WOOL, AIR, omega).imag > 0)
