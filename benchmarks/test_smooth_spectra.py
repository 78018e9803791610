"""resonance-net on spectra without resonances: a porous layer, under the `standard` protocol.

pytest benchmarks/test_smooth_spectra.py -s
"""

import numpy as np

import acoubench
from acoubench import Dataset, DesignSpace, Parameter
from acoubench.datasets.splits import make_standard_splits
from acoubench.plugins.descriptions.layer_stack import LayerStack, Porous
from acoubench.plugins.solvers.acoustics import Air
from acoubench.plugins.solvers.tmm.stack import StackTmm

SPACE = DesignSpace(
    (
        Parameter("thickness", 0.01, 0.1, "m"),
        Parameter("porosity", 0.85, 0.99, ""),
        Parameter("flow_resistivity", 5e3, 6e4, "Pa s/m2"),
        Parameter("tortuosity", 1, 2, ""),
        Parameter("viscous_length", 30e-6, 150e-6, "m"),
    )
)
FREQUENCIES = np.arange(20.0, 4001, 20)
AIR = Air(density=1.225, sound_speed=340.0, viscosity=1.84e-5)
ALLOWANCE = 30


def make_porous_dataset(size):
    designs = SPACE.from_unit(np.random.default_rng(0).random((size, len(SPACE))))
    layers = [Porous(*design, thermal_length=2 * design[-1]) for design in designs]
    spectra = StackTmm().solve_batch(
        [LayerStack(0.04, (layer,), AIR) for layer in layers], FREQUENCIES
    )
    splits = make_standard_splits(designs)
    return Dataset("porous", SPACE, FREQUENCIES, designs, spectra, splits, allowance=ALLOWANCE)


def test_resonance_net_ranks_first_against_mlp(tmp_path):
    options = {"dataset": make_porous_dataset(1000), "models": ["resonance-net", "mlp"], "jobs": 1}
    board = acoubench.run("ring-maze-forward", out=tmp_path / "out", **options).leaderboard
    print(f"\n{board}")
    assert board.tables[0]["resonance-net"].rank == 1
