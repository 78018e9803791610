"""Properties of every built-in forward model."""

import json
from dataclasses import replace
from pkgutil import resolve_name

import numpy as np
import pytest
from safetensors.numpy import load, save

from acoubench.harness.contracts import DesignSpace, Parameter, Problem, Samples, Training
from acoubench.harness.errors import InputError
from acoubench.plugins.models.forward import acoubench_models
from acoubench.plugins.models.forward.pps_net import make_peak_mask

MODELS = {
    entry.name: resolve_name(entry.target)
    for entry in acoubench_models()
    if "assisted" not in entry.target
}
NETWORKS = [name for name, model in MODELS.items() if model.has_learning_rate]


def create_model(name, steps=3):
    if name == "random-forest":
        return MODELS[name](trees=10)
    return MODELS[name](steps=steps) if name in NETWORKS else MODELS[name]()


def fit_model(model, training):
    model.fit(training)
    return model


@pytest.mark.parametrize("name", [name for name in MODELS if name != "mean"])
def test_model_beats_the_mean_spectrum(name, make_training, error_ratio):
    training = make_training()
    assert error_ratio(fit_model(create_model(name, steps=120), training), training) < 0.3


def test_mean_is_the_mean_training_spectrum(make_training, error_ratio):
    training = make_training()
    assert error_ratio(fit_model(create_model("mean"), training), training) == pytest.approx(1)


@pytest.mark.parametrize("name", MODELS)
def test_a_second_fit_and_a_stored_model_predict_the_same(name, make_training):
    training = make_training(designs=24)
    first, second, loaded = (
        fit_model(create_model(name), training),
        fit_model(create_model(name), training),
        create_model(name),
    )
    loaded.restore(training.problem, load(save(first.state())))
    expected = first.predict(training.validation.designs)
    np.testing.assert_array_equal(second.predict(training.validation.designs), expected)
    np.testing.assert_array_equal(loaded.predict(training.validation.designs), expected)
    assert json.loads(json.dumps(first.report())) == first.report()


@pytest.mark.parametrize("name", [*NETWORKS, "random-forest"])
def test_different_seeds_give_different_predictions(name, make_training):
    first, second = (fit_model(create_model(name), make_training(24, seed=seed)) for seed in (0, 1))
    design = np.array([[500.0, 30.0]])
    assert not np.array_equal(first.predict(design), second.predict(design))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("case", ["one parameter", "constant parameter", "constant response"])
def test_model_fits_small_and_degenerate_data(name, case):
    parameters = [Parameter("depth", 10, 50)]
    if case == "constant parameter":
        parameters.append(Parameter("porosity", 0.9, 0.9))
    space, frequencies = DesignSpace(tuple(parameters)), np.geomspace(50, 6400, 10)
    designs = space.from_unit(np.random.default_rng(0).random((13, len(space))))
    absorption = (1 - np.exp(-designs[:, :1] * frequencies / 3e4)).astype(np.float32)
    absorption[:, : 10 if case == "constant response" else 1] = 0.25
    designs.flags.writeable = absorption.flags.writeable = False
    train, validation = Samples(designs[1:], absorption[1:]), Samples(designs[:1], absorption[:1])
    model = fit_model(
        create_model(name, 20), Training(Problem(space, frequencies), train, validation)
    )
    predicted = model.predict(designs[::-1])
    assert predicted.shape == (13, 10)
    assert np.abs(predicted - absorption[::-1]).mean() < 0.3
    assert model.predict(designs[:0]).shape == (0, 10)


@pytest.mark.parametrize("name", NETWORKS)
def test_the_paper_protocol_counts_epochs_of_32_designs(name, make_training):
    model = fit_model(MODELS[name](epochs=2), make_training(96, "paper"))
    assert model.report()["steps"] == 2 * 3


@pytest.mark.parametrize("name", NETWORKS)
def test_steps_follow_the_allowance(name, make_training):
    short, long = (
        fit_model(MODELS[name](), make_training(protocol="quick", allowance=seconds)).report()[
            "steps"
        ]
        for seconds in (0.03, 0.09)
    )
    assert 3 * short - 2 <= long <= 3 * short


def test_paper_protocol_uses_the_published_recipes(make_training):
    training = make_training(protocol="paper")
    plate, maze = MODELS["plate-mlp"]().recipe(training), MODELS["pps-net"]().recipe(training)
    assert (plate.learning_rate, plate.batch_size, plate.epochs) == (1e-3, 32, 500)
    assert (plate.schedule(399.9 / 500), plate.schedule(400.1 / 500)) == (1, 0.1)
    assert (maze.learning_rate, maze.epochs, maze.schedule(0.99)) == (1e-4, 1000, 1)
    assert plate.weight_decay == maze.weight_decay == 0


def test_plate_mlp_has_the_published_layers(make_training):
    network = MODELS["plate-mlp"]().network(make_training().problem)
    assert [layer.out_features for layer in network[::2]] == [256, 512, 1024, 256, 33]
    assert {type(layer).__name__ for layer in network[1::2]} == {"ReLU"}


def test_width_and_depth_are_options(make_training):
    model = fit_model(MODELS["mlp"](width=8, depth=1, steps=1), make_training())
    assert model.report()["parameters"] == (2 + 1) * 8 + (8 + 1) * 33


def test_the_peak_region_reaches_20_hz_to_each_side(make_training):
    problem = replace(make_training().problem, frequencies=np.arange(0.0, 200.0, 5.0))
    spectra = np.zeros((2, 40))
    spectra[0, 10], spectra[:, 30] = 20, 4
    peak_mask = make_peak_mask(spectra, problem)
    assert problem.frequencies[peak_mask[0]].tolist() == list(range(30, 75, 5))
    assert not peak_mask[1].any()


def test_contradictory_options_are_refused():
    with pytest.raises(InputError, match="only one"):
        MODELS["mlp"](steps=10, epochs=10)
    with pytest.raises(InputError, match="multiple of heads"):
        MODELS["transformer"](width=50, heads=4)
