"""The labels' own error, which each recipe states: their distance from a finer solver."""

import numpy as np
import pytest

import acoubench
from acoubench.datasets.registered import RegisteredDataset


@pytest.mark.parametrize(
    ("name", "finer_solver", "design_count"),
    [
        ("ring-maze", "fem[order=16]", 32),
        ("ring-maze-lossy", "fem[order=16]", 32),
        ("plate-stack", "modal[resolution=2]", 32),
        ("plate-stack-mini", "modal[resolution=2]", 32),
        ("ring-maze-reference", "fem[order=20]", 8),
        ("plate-stack-reference", "modal[resolution=3]", 8),
    ],
)
def test_recipe_states_the_measured_label_error(name, finer_solver, design_count):
    registered = RegisteredDataset.find(name)
    designs = registered.fingerprint.designs[:design_count]
    labels, converged = (
        acoubench.simulate(registered.recipe.structure, designs=designs, solver=solver, jobs=1).tl
        for solver in (registered.recipe.solver, finer_solver)
    )
    errors = np.abs(labels - converged).mean(axis=1)
    print(f"\n{name}: mean {errors.mean():.2g} dB, worst design {errors.max():.2g} dB")
    assert errors.mean() == pytest.approx(registered.recipe.label_error, rel=0.1)
