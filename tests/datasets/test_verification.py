from dataclasses import replace

import numpy as np
import pytest

import acoubench
from acoubench import InputError


def test_another_solver_is_named_as_the_cause_of_a_difference():
    with pytest.raises(InputError, match=r"differs from tmm .* Its solver is fem"):
        acoubench.verify_dataset("ring-maze", solver="tmm")


def test_wrong_labels_are_detected(maze):
    with pytest.raises(InputError, match="differs from tmm by 1 dB"):
        acoubench.verify_dataset(replace(maze, spectra=maze.spectra + 1))


def test_tolerance_follows_the_scale_of_absorption(tmp_path):
    options = {"solver": "tmm", "response": "absorption", "frequencies": "100:1700:100", "size": 8}
    dataset = acoubench.build_dataset("ring-maze-lossy", tmp_path / "a.nc", **options)
    assert "agree within" in acoubench.verify_dataset(dataset)[-1]
    with pytest.raises(InputError, match=r"differs from tmm by 0\.002,"):
        acoubench.verify_dataset(replace(dataset, spectra=dataset.spectra + 0.002))


def test_rounded_repeat_in_another_part_is_a_leak(maze):
    designs = maze.designs.copy()
    designs[maze.rows("main", "test")[0]] = np.float32(designs[maze.rows("main", "train")[0]])
    with pytest.raises(InputError, match="more than one part of the split main"):
        acoubench.verify_dataset(replace(maze, designs=designs))


def test_findings_say_why_a_copy_has_no_version():
    copy = replace(acoubench.load_dataset("ring-maze"), solver="tmm")
    (finding, _) = acoubench.verify_dataset(copy, sample=0)
    assert "its solver is 'tmm', expected 'fem[order=8]'" in finding
