import numpy as np
import pytest

from acoubench import DesignSpace, Parameter
from acoubench.datasets import splits
from acoubench.datasets.splits import TEST, TRAIN, UNUSED, VALIDATION


@pytest.mark.parametrize("seed", range(10))
def test_repeats_share_a_part_and_folds_test_each_design_once(seed):
    generator = np.random.default_rng(seed)
    distinct = generator.random((generator.integers(20, 200), 3))
    designs = np.concatenate([distinct, distinct[:10]])
    result = splits.make_standard_splits(designs, seed)
    for parts in result.values():
        assert set(parts) == {TRAIN, VALIDATION, TEST}
        np.testing.assert_array_equal(parts[:10], parts[-10:])
    assert (sum(result[fold] == TEST for fold in splits.FOLDS) == 1).all()


def test_smaller_training_sets_nest_and_keep_the_test_part():
    main = splits.make_standard_splits(np.random.default_rng(0).random((1000, 2)))["main"]
    small, large = splits.make_training_subsets(main, [25, 100, 800], seed=0).values()
    assert ((small == TRAIN).sum(), (large == TRAIN).sum()) == (25, 100)
    assert (large[small == TRAIN] == TRAIN).all()
    assert (small[small != UNUSED] == main[small != UNUSED]).all()
    assert ((small == TEST) == (main == TEST)).all()


def test_extrapolation_test_designs_lie_outside_the_training_designs():
    space = DesignSpace((Parameter("a", 0, 1), Parameter("b", 0, 1)))
    designs = np.random.default_rng(0).random((400, 2))
    is_test = splits.make_extrapolation_split(space, designs, seed=0) == TEST
    offsets = np.abs(designs - 0.5).max(axis=1)
    assert offsets[is_test].min() > offsets[~is_test].max()


@pytest.mark.parametrize("seed", range(5))
def test_rounded_repeats_share_a_part_of_every_split(seed):
    distinct = np.random.default_rng(seed).uniform(1, 90, (60, 3))
    five_digits = np.vectorize(lambda value: float(f"{value:.5g}"))(distinct)
    designs = np.concatenate([distinct, distinct.astype("f4"), five_digits])
    space = DesignSpace(tuple(Parameter(name, 1, 90) for name in "abc"))
    result = splits.make_standard_splits(designs, seed)
    result["extrapolation"] = splits.make_extrapolation_split(space, designs, seed)
    for parts in result.values():
        np.testing.assert_array_equal(parts, np.tile(parts[:60], 3))


def test_fine_sweep_with_a_constant_column_has_no_repeats():
    designs = np.column_stack([1000 + np.arange(50) * 1e-3, np.zeros(50)])
    assert splits.group_repeats(designs).tolist() == list(range(50))
