import numpy as np
import pytest

import acoubench
from acoubench.datasets.fingerprint import project_spectra
from acoubench.datasets.label_check import DECIBEL_LABEL_TOLERANCE
from acoubench.datasets.registered import RegisteredDataset
from acoubench.datasets.splits import TEST, TRAIN, VALIDATION

SHIPPED = ["ring-maze", "ring-maze-lossy", "plate-stack-mini"]


@pytest.mark.parametrize("name", [*SHIPPED, "ring-maze-reference", "plate-stack-reference"])
def test_shipped_dataset_matches_its_solver(name):
    assert "agree within" in acoubench.verify_dataset(name, sample=2)[-1]
    assert RegisteredDataset.find(name).path.stat().st_size < 3e6


def test_maze_dataset_has_the_grid_and_splits_of_the_paper():
    info = acoubench.dataset_info("ring-maze")
    assert info["identity"] == "ring-maze-v1"
    assert info["frequencies"] == "321, from 100 to 1700 Hz"
    assert info["splits"]["main"] == {"train": 800, "validation": 100, "test": 100}


@pytest.mark.parametrize(
    ("name", "hash_prefix"),
    [
        ("ring-maze", "1bce5d2b51d093b5"),
        ("ring-maze-lossy", "ca79fab1d99f9e02"),
        ("plate-stack-mini", "24ecb3917662bcd1"),
    ],
)
def test_published_labels_never_change(name, hash_prefix):
    assert acoubench.load_dataset(name).content_hash.startswith(hash_prefix)


def test_plate_stack_fingerprint_matches_its_solver():
    registered = RegisteredDataset.find("plate-stack")
    expected, simulator = registered.fingerprint, registered.simulator
    part_counts = np.bincount(expected.splits["main"])[[TRAIN, VALIDATION, TEST]]
    assert part_counts.tolist() == [21600, 2400, 6000]
    np.testing.assert_array_equal(
        simulator.structure.space.snap(expected.designs), expected.designs
    )
    indices = np.arange(0, 30000, 1500)
    solved = simulator.solve(expected.designs[indices], expected.frequencies)
    np.testing.assert_allclose(solved.spectra.mean(axis=1), expected.means[indices], atol=1e-3)
    projections = project_spectra(solved.spectra) / DECIBEL_LABEL_TOLERANCE
    np.testing.assert_allclose(projections, expected.projections[indices], atol=1)
