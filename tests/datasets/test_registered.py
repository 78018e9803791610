from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import acoubench
from acoubench import Axis, DesignSpace, InputError, Tolerances
from acoubench.datasets import registered as registered_module
from acoubench.datasets.fingerprint import Fingerprint
from acoubench.datasets.registered import RegisteredDataset, store_dataset
from acoubench.datasets.storage import write_dataset
from acoubench.harness.execution.executor import Resources
from acoubench.harness.loading import CodeDigests


def flatten_spectra(dataset, indices):
    spectra = dataset.spectra.copy()
    spectra[indices] = spectra[indices].mean(axis=-1, keepdims=True)
    return replace(dataset, spectra=spectra)


def widen_bounds(space):
    return DesignSpace(tuple(replace(p, high=p.high + 1) for p in space.parameters))


EDITS = {
    "solver": lambda d: replace(d, solver="fem[order=2]"),
    "structure": lambda d: replace(d, structure="ring-maze[losses=true]"),
    "response": lambda d: replace(d, response="insertion_loss"),
    "unit": lambda d: replace(d, unit="Np"),
    "axis": lambda d: replace(d, axis=Axis("frequency", "kHz")),
    "space": lambda d: replace(d, space=widen_bounds(d.space)),
    "allowance": lambda d: replace(d, allowance=5000),
    "tolerances": lambda d: replace(d, tolerances=Tolerances(peak_window=200)),
    "designs": lambda d: replace(d, designs=d.designs + 1e-12),
    "splits": lambda d: replace(d, splits=d.splits | {"main": d.splits["main"][::-1]}),
    "offset": lambda d: replace(d, spectra=d.spectra + 0.1),
    "all but 16 flat": lambda d: flatten_spectra(d, slice(16, None)),
    "one flat": lambda d: flatten_spectra(d, 37),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_edited_copy_of_a_shipped_dataset_has_its_own_identity(edit, tmp_path):
    original = acoubench.load_dataset("ring-maze")
    write_dataset(edit(original), tmp_path / "copy.nc")
    for copy in map(acoubench.load_dataset, [tmp_path / "copy.nc", edit(original)]):
        assert copy.version is None
        assert copy.identity != replace(original, version=None).identity
        assert copy.digest != original.digest


def test_copy_of_a_shipped_dataset_keeps_its_identity_despite_rounding(tmp_path):
    original = acoubench.load_dataset("ring-maze")
    write_dataset(replace(original, spectra=original.spectra + 1e-4), tmp_path / "copy.nc")
    assert acoubench.load_dataset(tmp_path / "copy.nc").identity == "ring-maze-v1"


@pytest.mark.parametrize("has_projections", [True, False], ids=["current", "0.2.0"])
def test_fingerprint_accepts_rounding_and_rejects_every_edit(published, has_projections):
    registered, dataset = published
    if not has_projections:
        fingerprint = replace(Fingerprint.from_dataset(dataset), projections=None)
        fingerprint.write(registered.fingerprint_path)
    noise = np.random.default_rng(0).normal(0, 1e-3, dataset.spectra.shape).astype("f4")
    rounded = replace(dataset, spectra=dataset.spectra + noise)
    assert registered.assign_version_if_matching(rounded).version == 1
    assert registered.load(Resources(), lambda: None).identity == "first-v1"
    accepted = [name for name, edit in EDITS.items() if not registered.find_mismatch(edit(dataset))]
    assert accepted == []


def test_labels_are_solved_again_only_once_for_a_fingerprint_without_projections(
    published, monkeypatch
):
    registered, dataset = published
    replace(Fingerprint.from_dataset(dataset), projections=None).write(registered.fingerprint_path)
    calls = []
    monkeypatch.setattr(registered_module, "check_random_labels", lambda *args: calls.append(args))
    assert [registered.find_mismatch(dataset) for _ in range(2)] == [None, None]
    assert len(calls) == 1


def test_build_that_misses_its_fingerprint_is_refused(published):
    registered, dataset = published
    shifted = Fingerprint.from_dataset(replace(dataset, spectra=dataset.spectra + 1))
    shifted.write(registered.fingerprint_path)
    with pytest.raises(InputError, match="differs by 1 dB"):
        registered.build(Resources())
    assert not registered.path.exists()


@pytest.mark.parametrize("is_damaged", [True, False])
def test_invalid_cached_file_is_refused_until_it_is_built_again(published, is_damaged):
    registered, dataset = published
    registered.path.parent.mkdir(parents=True)
    write_dataset(flatten_spectra(dataset, 20), registered.path)
    if is_damaged:
        registered.path.write_bytes(b"")
    with pytest.raises(InputError, match="run: acoubench dataset build first"):
        registered.load(Resources(), lambda: None)
    registered.build(Resources())
    assert registered.load(Resources(), lambda: None).version == 1


def test_concurrent_first_uses_build_once(published, monkeypatch):
    registered, _ = published
    writes = []
    monkeypatch.setattr(
        registered_module, "write_dataset", lambda *args: writes.append(write_dataset(*args))
    )
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(registered.build, [Resources()] * 2))
    assert len(writes) == 1


def test_code_edit_changes_the_cache_path_unless_a_fingerprint_pins_the_labels(
    published, monkeypatch
):
    def count_paths_for_two_code_digests():
        paths = set()
        for digest in "ab":
            code = SimpleNamespace(digest=digest)
            monkeypatch.setattr(CodeDigests, "__call__", lambda *_, code=code: code)
            paths.add(replace(registered).path)
        return len(paths)

    registered, _ = published
    assert count_paths_for_two_code_digests() == 1
    registered.fingerprint_path.unlink()
    assert count_paths_for_two_code_digests() == 2


def test_cache_path_is_that_of_release_0_2():
    assert RegisteredDataset.find("plate-stack").path.name == "plate-stack-v1-cb10aa88.nc"


def test_unchanged_object_keeps_its_version_and_file():
    dataset = acoubench.load_dataset("ring-maze")
    assert acoubench.load_dataset(dataset).identity == "ring-maze-v1"
    assert store_dataset(dataset) == dataset.path


def test_object_edited_in_place_loses_its_version_and_file():
    dataset = acoubench.load_dataset("ring-maze")
    original_digest = dataset.digest
    dataset.spectra[500] = 0
    loaded = acoubench.load_dataset(dataset)
    assert (loaded.version, loaded.path) == (None, None)
    stored = acoubench.load_dataset(store_dataset(dataset))
    assert stored.digest == loaded.digest != original_digest
    assert not stored.spectra[500].any()


def test_stored_object_gets_splits_and_must_be_finite(maze):
    bare = acoubench.Dataset("mine", maze.space, maze.frequencies, maze.designs, maze.spectra)
    assert len(acoubench.load_dataset(store_dataset(bare)).rows("main", "train")) == 32
    with pytest.raises(InputError, match="spectra has NaN"):
        store_dataset(replace(bare, spectra=bare.spectra * np.nan))


def test_other_objects_are_refused_with_the_conversion_to_use(maze):
    with pytest.raises(InputError, match=r"Dataset\.from_xarray"):
        acoubench.load_dataset(maze.to_xarray())


def test_run_files_an_edited_object_apart_from_the_published_results(tmp_path):
    edited = flatten_spectra(acoubench.load_dataset("ring-maze"), slice(16, None))
    result = acoubench.run("quick", dataset=edited, models=["mean"], out=tmp_path / "results")
    (row,) = result.rows
    assert row.subject["dataset_id"] == acoubench.load_dataset(edited).identity != "ring-maze-v1"
