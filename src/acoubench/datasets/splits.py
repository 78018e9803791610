"""Seeded splits. Repeats of a design always share a part, so none leaks into a test."""

from collections.abc import Iterable, Mapping

import numpy as np

from acoubench.harness.contracts import Array, DesignSpace

# A split is an array with one index into `PARTS` for each design.
PARTS = ("unused", "train", "validation", "test")
UNUSED, TRAIN, VALIDATION, TEST = range(4)

# Below this many designs one test split is mostly noise, so models are ranked over folds.
CROSS_VALIDATE_BELOW = 500
FOLDS = tuple(f"fold-{number}" for number in range(1, 6))
CROSS_VALIDATION = "cross-validation"
TRAINING_SUBSET_PREFIX = "train-"

# Values within this relative distance differ only by rounding to five significant digits.
ROUNDING_TOLERANCE = 6e-5


def get_folds(split: str) -> tuple[str, ...]:
    """Return the names of the stored splits that `split` stands for."""
    return FOLDS if split == CROSS_VALIDATION else (split,)


def make_standard_splits(
    designs: Array,
    seed: int = 0,
    test: float = 0.1,
    validation: float = 0.1,
    *,
    spectra: Array | None = None,
) -> dict[str, Array]:
    """Return `main` and, for a small dataset, the `FOLDS`, whose test parts cover it once.

    `test` and `validation` are fractions of the groups of `group_repeats(designs, spectra)`.
    """
    if len(designs) == 0:
        return {}
    groups = group_repeats(designs, spectra)
    group_count = int(groups.max()) + 1
    ranks = np.random.default_rng(seed).permutation(group_count)[groups]
    test_count, validation_count = (max(1, round(f * group_count)) for f in (test, validation))
    splits = {"main": _assign_parts(ranks, test_count, validation_count)}
    if len(FOLDS) <= group_count < CROSS_VALIDATE_BELOW:
        fold_ranks = np.array_split(np.arange(group_count), len(FOLDS))
        for name, fold in zip(FOLDS, fold_ranks, strict=True):
            rotated_ranks = (ranks - fold[0]) % group_count
            splits[name] = _assign_parts(rotated_ranks, len(fold), validation_count)
    return splits


def make_training_subsets(main: Array, sizes: Iterable[int], seed: int) -> dict[str, Array]:
    """Return `train-N` for N in `sizes`: nested subsets of the training part of `main`.

    The test part stays. Validation shrinks in proportion, as its labels cost as much as any others.
    """
    generator = np.random.default_rng(seed)
    train, validation = (
        generator.permutation(np.flatnonzero(main == part)) for part in (TRAIN, VALIDATION)
    )
    splits = {}
    for size in (size for size in sizes if size < len(train)):
        parts = splits[f"{TRAINING_SUBSET_PREFIX}{size}"] = main.copy()
        parts[train[size:]] = UNUSED
        parts[validation[max(5, round(size * len(validation) / len(train))) :]] = UNUSED
    return splits


def make_extrapolation_split(
    space: DesignSpace,
    designs: Array,
    seed: int,
    test: float = 0.5,
    *,
    spectra: Array | None = None,
) -> Array:
    """Return a split that tests on the fraction `test` of designs nearest the faces of the box."""
    groups = group_repeats(designs, spectra)
    distinct = designs[np.unique(groups, return_index=True)[1]]  # one of each group
    offsets = np.abs(space.to_unit(distinct) - 0.5).round(9)
    # On manufacturing steps many designs touch a face; the distance from the centre breaks ties.
    outermost_first = np.lexsort((-np.linalg.norm(offsets, axis=1), -offsets.max(axis=1)))
    test_count = round(test * len(distinct))
    np.random.default_rng(seed).shuffle(outermost_first[test_count:])
    validation_count = max(1, round(0.1 * (len(distinct) - test_count)))
    return _assign_parts(np.argsort(outermost_first)[groups], test_count, validation_count)


def group_repeats(designs: Array, spectra: Array | None = None) -> Array:
    """Return a group index for each design, equal for designs that differ only by rounding.

    Groups are numbered from 0, in the lexicographic order of their smallest designs. The tolerance
    of a parameter is at most 1% of the designs' mean spacing, so a fine sweep stays distinct.

    Args:
        spectra: If given, designs with equal spectra share a group too, as they differ only in
            parameters without effect. Ignored if too few distinct spectra remain to split.
    """
    from scipy.spatial import KDTree

    distinct, distinct_indices = np.unique(designs, axis=0, return_inverse=True)
    distinct_indices, count = distinct_indices.ravel(), len(distinct)
    if count < 2:
        return distinct_indices
    values = distinct[:, np.ptp(distinct, axis=0) > 0]
    spacing = np.ptp(values, axis=0) / count ** (1 / values.shape[1])
    tolerance = np.minimum(ROUNDING_TOLERANCE * np.abs(values).max(axis=0), spacing / 100)
    pairs = KDTree(values / tolerance).query_pairs(1, p=np.inf, output_type="ndarray").T
    groups = merge_groups(np.arange(count), *pairs)[distinct_indices]
    if spectra is not None and len(np.unique(firsts := find_equal_spectra(spectra))) >= len(FOLDS):
        return merge_groups(groups, np.arange(len(groups)), firsts)
    return groups


def merge_groups(groups: Array, indices: Array, other_indices: Array) -> Array:
    """Renumber `groups`, in the same order, so that each pair of indices shares a group."""
    from scipy.sparse import coo_array, csgraph

    links, shape = (groups[indices], groups[other_indices]), (groups.max() + 1,) * 2
    graph = coo_array((np.ones(len(indices)), links), shape)
    return csgraph.connected_components(graph, directed=False)[1][groups]


def find_first_equal(keys: Array) -> Array:
    """Return the index of the first key that equals each of `keys`."""
    _, first_indices, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first_indices[inverse]


def find_equal_spectra(spectra: Array) -> Array:
    """Return the index of the first spectrum that equals each of `spectra`."""
    return find_first_equal(np.array([hash(spectrum.tobytes()) for spectrum in spectra]))


def find_leaking_splits(groups: Array, splits: Mapping[str, Array]) -> list[str]:
    """Return the names of the `splits` that separate one of the `groups` of `group_repeats`."""

    def has_leak(parts: Array) -> bool:
        is_used = parts != UNUSED
        pairs = np.unique(groups[is_used].astype(np.int64) * len(PARTS) + parts[is_used])
        return len(pairs) > len(np.unique(groups[is_used]))

    return [name for name, parts in splits.items() if has_leak(parts)]


def sort_splits(splits: Mapping[str, Array]) -> dict[str, Array]:
    """Order `splits` as they are listed: `main`, the folds, `train-N` by N, then the others."""

    def get_sort_key(name: str) -> tuple[bool, bool, bool, int, str]:
        is_subset = name.startswith(TRAINING_SUBSET_PREFIX)
        return name != "main", name not in FOLDS, not is_subset, len(name) * is_subset, name

    return {name: splits[name] for name in sorted(splits, key=get_sort_key)}


def _assign_parts(ranks: Array, test_count: int, validation_count: int) -> Array:
    conditions = [ranks < test_count, ranks < test_count + validation_count]
    return np.select(conditions, [TEST, VALIDATION], TRAIN).astype(np.int8)
