import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

from acoubench import (
    DesignSpace,
    ForwardModel,
    InputError,
    Parameter,
    Problem,
    Samples,
    Training,
    load_model,
)
from acoubench.harness import loading
from acoubench.harness.contracts import Axis
from acoubench.harness.execution.record import Record
from acoubench.harness.files import compute_file_digest
from acoubench.records.fitted_model import FILE_NAME, FittedModel, load_model_from_bytes
from acoubench.records.model_file import ModelMetadata, decode_model_file, encode_model_file

SPACE = DesignSpace((Parameter("a", 0, 1), Parameter("b", 0, 1, levels=(0, 0.5, 1))))
FREQUENCIES = np.arange(100.0, 500.0, 10.0)
DESIGNS = np.array([(a, b) for a in np.linspace(0, 1, 9) for b in (0, 0.5, 1)])
# A linear model extrapolates these labels to about −1 and 2 here.
DISTANT_DESIGNS = np.array([[-1, 0.5], [2, 0.5]])
VERSION_2_KEYS = {
    "axis",
    "min_label",
    "as_built",
    "response_label",
    "response_low",
    "response_high",
}


class LinearModel(ForwardModel):
    def fit(self, training):
        features = np.c_[training.train.designs, np.ones(len(training.train))]
        self.weights = np.linalg.lstsq(features, training.train.spectra)[0]

    def predict(self, designs):
        return np.c_[designs, np.ones(len(designs))] @ self.weights


def fit_model(entry="LinearModel", label_offset=0.0, **metadata):
    """Return a model of labels `a + label_offset`, and its `Training`."""
    samples = Samples(DESIGNS, np.tile(DESIGNS[:, :1] + label_offset, len(FREQUENCIES)))
    training = Training(Problem(SPACE, FREQUENCIES), samples, samples)
    loading.register_entry("model", LinearModel)
    model = loading.create_entry("model", entry)
    model.fit(training)
    fitted = FittedModel(model, entry, training.problem, DESIGNS, ModelMetadata(**metadata))
    return fitted, training


def serialize_model(**options):
    fitted, training = fit_model(**options)
    return fitted.to_bytes(training)


def write_version_1_file(directory, content):
    """Write `content` without the keys that format version 2 added."""
    header, arrays = decode_model_file(content, "content")
    fields = header.model_dump(by_alias=True, exclude={"metadata": VERSION_2_KEYS})
    path = directory / FILE_NAME
    metadata = {"acoubench": json.dumps(fields | {"format_version": 1})}
    path.write_bytes(safetensors.numpy.save(arrays, metadata))
    return path


def test_serialization_round_trips_the_problem_metadata_and_errors():
    fitted, training = fit_model(dataset="mine", axis=Axis("wavelength", "nm", label="λ"))
    errors = np.arange(250.0)[:, None] * np.ones(len(FREQUENCIES))
    content = fitted.with_held_out_errors(errors).to_bytes(training)
    loaded = load_model_from_bytes(content, "content")
    assert loaded.problem.space == SPACE
    assert loaded.axis == fitted.axis
    assert (loaded.metadata.dataset, loaded.metadata.held_out_mae) == ("mine", 124.5)
    assert loaded.held_out_errors.shape == (100, 40)
    assert loaded.held_out_errors[[0, -1], 0].tolist() == [0, 249]
    np.testing.assert_allclose(loaded.predict_unclipped(DESIGNS), fitted.predict_unclipped(DESIGNS))
    assert (
        repr(loaded) == "<FittedModel LinearModel of 'mine': tl_db at 40 points from 2 parameters>"
    )


def test_predict_aligns_a_dataframe_by_name():
    fitted, _ = fit_model()
    frame = pd.DataFrame({"b": [0, 1], "a": [0.75, 0.25]})
    np.testing.assert_allclose(fitted.predict(frame)[:, 0], [0.75, 0.25], atol=0.01)


def test_predict_rejects_a_column_in_the_wrong_unit():
    with pytest.raises(InputError, match=r"a = 750, about 3 orders of magnitude too large"):
        fit_model()[0].predict({"a": [750, 250], "b": 0})


@pytest.mark.parametrize("is_version_1", [False, True])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"response": "absorption", "unit": "1"}, [0, 1]),
        ({}, [0, 2]),
        ({"label_offset": -1e-9}, [0, 2]),
        ({"label_offset": -0.25}, [-1.25, 1.75]),
        ({"response": "phase", "unit": "rad"}, [-1, 2]),
    ],
)
def test_predict_clips_to_the_physical_range(tmp_path, is_version_1, options, expected):
    content = serialize_model(**options)
    if is_version_1:
        fitted = load_model(write_version_1_file(tmp_path, content))
    else:
        fitted = load_model_from_bytes(content, "content")
    np.testing.assert_allclose(fitted.predict(DISTANT_DESIGNS)[:, 0], expected, atol=0.01)
    assert fitted.predict_unclipped(DISTANT_DESIGNS).min() < -0.9


@pytest.mark.parametrize(("structure", "low"), [("ring-maze[losses=true]", 0), (None, -np.inf)])
def test_version_1_without_labels_is_clipped_only_for_a_passive_structure(tmp_path, structure, low):
    path = write_version_1_file(tmp_path, serialize_model(entry="mean", structure=structure))
    assert load_model(path).response.low == low


def test_predict_or_nan_does_not_clip_infinity_to_a_valid_value():
    fitted, _ = fit_model("mean", response="absorption", unit="1")
    fitted.model.restore(fitted.problem, {"spectrum": np.full(len(FREQUENCIES), np.inf)})
    assert np.isnan(fitted.predict_or_nan(DESIGNS)).all()
    with pytest.raises(ValueError, match="NaN or infinite"):
        fitted.predict(DESIGNS)


def test_every_zeroed_block_and_truncation_is_detected():
    content = serialize_model(label_offset=1)
    for start in range(0, len(content) - 512, 256):
        for damaged in (content[:start] + bytes(512) + content[start + 512 :], content[:start]):
            with pytest.raises(InputError, match="damaged"):
                load_model_from_bytes(damaged, "content")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (rb"\"high\": 1", rb"\"high\": 2"),
        (rb"\"format_version\": 2", rb"\"format_version\": 1"),
        (b"checksum", b"checksun"),
        (b'"F64"', b'"I64"'),
    ],
)
def test_checksum_covers_the_header(old, new):
    content = serialize_model()
    assert old in content
    with pytest.raises(InputError, match="does not match its checksum"):
        load_model_from_bytes(content.replace(old, new, 1), "content")


def test_version_1_is_verified_against_the_adjacent_record(tmp_path):
    path = write_version_1_file(tmp_path, serialize_model(entry="mean"))
    record = Record(
        tmp_path / "fit.json", "key", "ok", files={FILE_NAME: compute_file_digest(path)}
    )
    record.path.write_bytes(record.to_json())
    assert load_model(tmp_path).entry == "mean"
    path.write_bytes(path.read_bytes()[:-64] + bytes(64))
    with pytest.raises(InputError, match=r"differs from that in .*fit\.json"):
        load_model(tmp_path)


def test_newer_format_version_is_rejected():
    content = serialize_model().replace(rb"version\": 2", rb"version\": 3")
    with pytest.raises(InputError, match="newer acoubench"):
        load_model_from_bytes(content, "content")


@pytest.mark.parametrize("field", ["entry", "structure", "assistant"])
def test_stored_names_never_select_file_based_code(tmp_path, field):
    code_path, marker_path = tmp_path / "code.py", tmp_path / "imported"
    code_path.write_text(f"open({str(marker_path)!r}, 'w').close()")
    names = {"entry": "mean", "structure": "ring-maze", "assistant": "tmm"}
    names[field] = f"{code_path}:Code"
    fitted, training = fit_model("mean", structure=names["structure"], assistant=names["assistant"])
    content = replace(fitted, entry=names["entry"]).to_bytes(training)
    with pytest.raises(InputError, match=r"code\.py"):
        load_model_from_bytes(content, "content")
    assert not marker_path.exists()


def test_model_that_is_not_installed_loads_from_its_class_or_instance(tmp_path):
    fitted, training = fit_model()
    path = tmp_path / FILE_NAME
    path.write_bytes(replace(fitted, entry="NotebookModel").to_bytes(training))
    with pytest.raises(InputError, match=r"NotebookModel, which is not installed.*model="):
        load_model(path)
    for model in (LinearModel, instance := LinearModel()):
        np.testing.assert_allclose(load_model(path, model).predict(DESIGNS[-1]), 1)
    assert not hasattr(instance, "weights")


def test_missing_array_is_reported():
    header, arrays = decode_model_file(serialize_model(), "content")
    del arrays["frequencies"]
    with pytest.raises(InputError, match="no array 'frequencies'"):
        load_model_from_bytes(encode_model_file(header, arrays), "content")
