from dataclasses import replace

import numpy as np
import pytest
import torch

from acoubench.harness.contracts import DesignSpace, Parameter, Problem, Samples, Training
from acoubench.plugins.models.forward.mlp import Mlp
from acoubench.plugins.models.forward.resonance_net import ResonanceNet
from acoubench.plugins.models.forward.resonance_net.cascade import normalize_frequencies
from acoubench.plugins.models.forward.resonance_net.encoder import MessagePassing, get_stage_columns

DUCT = DesignSpace(
    (Parameter("first", 250, 450), Parameter("gap", 0.1, 0.2), Parameter("second", 500, 800)),
    groups=(("first",), ("second",)),
)
FREQUENCIES = np.linspace(100, 1000, 64)


def compute_duct_tl(designs):
    """The TL of two side resonators, tuned to `first` and `second`, `gap` metres apart."""
    first, gap, second = designs.T[:, :, None]
    y1, y2 = (1 / (0.05 + 3j * (FREQUENCIES / f - f / FREQUENCIES)) for f in (first, second))
    phase = 2 * np.pi * FREQUENCIES * gap / 343
    inverse = np.exp(1j * phase) * (1 + (y1 + y2) / 2) + 0.5j * y1 * y2 * np.sin(phase)
    return 20 * np.log10(np.abs(inverse))


def compute_porous_absorption(designs, frequencies):
    """A layer of Miki's material on a rigid wall."""
    depth, resistivity = designs.T[:, :, None]
    x = 1e3 * frequencies / resistivity
    wavenumber = 2 * np.pi * frequencies / 343 * (1 + (7.81 - 11.41j) * x**-0.618)
    impedance = -1j * (1 + (5.5 - 8.43j) * x**-0.632) / np.tan(wavenumber * depth)
    return 1 - np.abs((impedance - 1) / (impedance + 1)) ** 2


def make_training(space, frequencies, response, design_count=80):
    x = space.from_unit(np.random.default_rng(0).random((design_count, len(space))))
    y = response(x)
    return Training(Problem(space, frequencies), Samples(x[20:], y[20:]), Samples(x[:20], y[:20]))


def compute_validation_error(model, training):
    return np.abs(model.predict(training.validation.designs) - training.validation.spectra).mean()


def fit_model(model, training):
    model.fit(training)
    return model


@pytest.fixture(scope="module")
def duct():
    return make_training(DUCT, FREQUENCIES, compute_duct_tl)


@pytest.fixture(scope="module")
def model(duct):
    return fit_model(ResonanceNet(width=32, depth=2, steps=400), duct)


def test_error_is_under_a_third_of_mlp_on_sharp_peaks(model, duct):
    assert (
        compute_validation_error(model, duct)
        < compute_validation_error(fit_model(Mlp(width=128, steps=400), duct), duct) / 3
    )


def test_error_is_below_mlp_on_smooth_absorption():
    space = DesignSpace((Parameter("depth", 0.02, 0.1), Parameter("resistivity", 5e3, 5e4)))
    frequencies = np.geomspace(50, 5000, 40)
    training = make_training(
        space, frequencies, lambda designs: compute_porous_absorption(designs, frequencies)
    )
    resonance_net, perceptron = (
        ResonanceNet(width=32, depth=2, steps=300),
        Mlp(width=128, steps=600),
    )
    assert compute_validation_error(
        fit_model(resonance_net, training), training
    ) < compute_validation_error(fit_model(perceptron, training), training)


@pytest.mark.parametrize("seed", range(4))
def test_a_fit_of_a_few_steps_does_not_diverge(seed):
    groups = tuple(tuple(f"{name}{stage}" for name in "abcdef") for stage in range(4))
    space = DesignSpace(tuple(Parameter(name, 0, 1) for name in sum(groups, ())), groups=groups)
    training = make_training(space, FREQUENCIES, lambda x: np.sin(x[:, :1] * FREQUENCIES / 50))
    training = replace(training, problem=replace(training.problem, seed=seed))
    assert compute_validation_error(fit_model(ResonanceNet(steps=8), training), training) < 1


def test_gradient_matches_the_true_response():
    training = make_training(DUCT, FREQUENCIES, compute_duct_tl, design_count=220)
    model = fit_model(ResonanceNet(width=32, depth=2, steps=800), training)
    steps, errors = np.diag(1e-5 * DUCT.span), []
    for design in training.validation.designs[:7, None]:
        true = (compute_duct_tl(design + steps) - compute_duct_tl(design - steps)) / 2e-5
        jacobian = torch.autograd.functional.jacobian(model.predict_tensor, torch.tensor(design))
        learned = (jacobian[0, :, 0].numpy() * DUCT.span).T
        errors.append(np.linalg.norm(learned - true) / np.linalg.norm(true))
    assert np.median(errors) < 0.15


def test_chosen_columns_are_those_of_the_whole_spectrum(model, duct):
    designs, columns = duct.validation.designs, torch.tensor([40, 3, 17])
    selected = model.predict_tensor(torch.tensor(designs), columns)
    np.testing.assert_allclose(selected, model.predict(designs)[:, columns], atol=1e-3)


def test_predictions_are_finite_far_outside_the_bounds(model):
    unit_designs = np.random.default_rng(0).uniform(-5, 6, (50, 3))
    assert np.isfinite(model.predict(DUCT.from_unit(unit_designs))).all()


def test_a_stored_cascade_predicts_the_same(model, duct):
    loaded = ResonanceNet(width=32, depth=2)
    loaded.restore(duct.problem, model.state())
    designs = duct.validation.designs
    np.testing.assert_array_equal(loaded.predict(designs), model.predict(designs))
    assert loaded.predict(designs[:0]).shape == (0, 64)


@pytest.mark.parametrize(
    ("groups", "columns"),
    [
        (DUCT.groups, [[1, 0], [1, 2]]),
        ((), [[0, 1, 2]]),
        ((("first", "gap"), ("second",)), [[0, 1, 2]]),
    ],
    ids=["repeats", "no groups", "unequal groups"],
)
def test_stage_inputs_are_the_shared_parameters_and_its_group(groups, columns):
    assert get_stage_columns(replace(DUCT, groups=groups)).tolist() == columns


def test_messages_reach_only_the_next_stage_on_each_side():
    features = torch.zeros(1, 5, 8, requires_grad=True)
    MessagePassing(8)(features)[0, 1].sum().backward()
    assert features.grad[0].any(dim=1).tolist() == [True, True, True, False, False]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("frequencies", "expected"),
    [
        ([0, 50, 100], [0, 0.5, 1]),
        ([1000, 1020, 1100], [0, 0.20778, 1]),
        ([100, 190, 200], [0, 0.9, 1]),
        ([10, 100, 1000], [0, 0.5, 1]),
        ([440], [0]),
    ],
)
def test_the_frequency_axis_is_linear_or_logarithmic(frequencies, expected):
    assert normalize_frequencies(np.array(frequencies, float)).tolist() == pytest.approx(
        expected, abs=1e-4
    )
