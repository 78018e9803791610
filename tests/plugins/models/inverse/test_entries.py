from dataclasses import replace

import numpy as np
import pytest
import torch

from acoubench import DesignSpace, InputError, Parameter, Samples
from acoubench.harness import loading
from acoubench.harness.contracts import Aids, Goal, GridPosition
from acoubench.plugins.models.inverse.compact import AcousticTerms
from acoubench.plugins.models.inverse.encoders import build_encoder
from acoubench.plugins.models.inverse.tandem import Tandem


class GaussianPeak:
    """The formula of the training data, as a surrogate whose peak is shifted by `bias` Hz."""

    frequency_samples = 12

    def __init__(self, bias=0.0):
        self.frequencies = torch.linspace(100, 900, 33, dtype=torch.float64) - bias

    def predict_tensor(self, designs, columns=slice(None)):
        offsets = (self.frequencies[columns] - designs[:, :1]) / 150
        return (5 + designs[:, 1:] * torch.exp(-(offsets**2))).float()

    def predict(self, designs):
        return self.predict_tensor(torch.tensor(designs)).numpy()


def fit_model(name, training, aids=None):
    model = loading.create_entry("model", name)
    model.fit(training, aids or Aids(GaussianPeak()))
    return model


def compute_best_error(designs, training):
    """The mean over the validation targets of the error of their best design."""
    spectra = np.array([GaussianPeak().predict(proposals) for proposals in designs])
    return np.abs(spectra - training.validation.spectra[:, None]).mean(axis=2).min(axis=1).mean()


class RecordingSolver:
    """A `CountedSolver` on the exact formula, with 16 calls for each target."""

    def __init__(self, space):
        self.space, self.remaining, self.proposals = space, 16, []

    def __call__(self, designs):
        self.remaining -= designs.shape[1]
        self.proposals.append(designs.copy())
        return np.array([GaussianPeak().predict(each) for each in self.space.snap(designs)])


def run_search(model, training):
    """The designs (target, call, parameter) that `model` submits to the solver."""
    solver = RecordingSolver(training.problem.space)
    model.search(training.validation.spectra, solver)
    assert solver.remaining == (15 if isinstance(model, Tandem) else 0)  # it proposes one design
    return np.concatenate(solver.proposals, axis=1)


@pytest.mark.parametrize(
    "name",
    [
        "tandem[steps=100,encoder=lstm,guide=0]",
        "tandem[steps=100,encoder=cnn]",
        "tandem[steps=100,encoder=mlp]",
        "regression[steps=100]",
        "cvae[steps=150]",
    ],
)
def test_amortized_model_beats_the_center_of_the_box(make_training, name):
    training = make_training()
    designs = fit_model(name, training).propose(training.validation.spectra, 1)
    assert designs.shape == (16, 1, 2)
    center = np.broadcast_to([500.0, 30], designs.shape)
    assert compute_best_error(designs, training) < 0.2 * compute_best_error(center, training)


def test_paper_encoders_have_their_published_sizes_and_train(make_training):
    training = make_training(designs=4, protocol="paper")
    training = replace(training, validation=training.train)

    def count_weights(name, parameter_count, frequency_count):
        space = DesignSpace(tuple(Parameter(f"x{i}", 0, 1) for i in range(parameter_count)))
        problem = replace(training.problem, space=space, frequencies=np.arange(frequency_count))
        return sum(weight.numel() for weight in build_encoder(name, problem).parameters())

    lstm = 2 * 4 * 256 * ((1 + 256 + 2) + (512 + 256 + 2))
    shared, branch = 256 * (512 + 3) + 128 * (256 + 3), 32 * (128 + 3) + 33
    assert count_weights("lstm", 4, 321) == lstm + shared + 4 * branch
    sizes = np.array([1000, 1024, 256, 512, 512, 128, 29])
    assert count_weights("plate-mlp", 29, 1000) == (sizes[:-1] + 1) @ sizes[1:]
    for name in ("lstm", "plate-mlp"):
        model = fit_model(f"tandem[encoder={name},epochs=2]", training)
        assert model.report()["steps"] == 2
        assert model.get_grid_position() == GridPosition(name, "pps-net")


def test_cvae_samples_distinct_designs_reproducibly(make_training):
    training = make_training()
    first, second = (
        fit_model("cvae[steps=3]", training).propose(training.validation.spectra, 5)
        for _ in range(2)
    )
    np.testing.assert_array_equal(first, second)
    assert len(np.unique(first[0], axis=0)) == 5


def test_neural_adjoint_recovers_designs_through_an_exact_surrogate(make_training):
    training = make_training(designs=20)
    designs = fit_model("neural-adjoint", training).propose(training.validation.spectra, 1)
    np.testing.assert_allclose(designs[:, 0], training.validation.designs, rtol=1e-4)


def test_neural_adjoint_search_corrects_a_biased_surrogate(make_training):
    training = make_training()
    model = fit_model("neural-adjoint", training, Aids(GaussianPeak(bias=10)))
    assert compute_best_error(model.propose(training.validation.spectra, 1), training) > 0.3
    assert compute_best_error(run_search(model, training), training) < 1e-3


def test_solver_search_converges(make_training):
    training = make_training()
    assert (
        compute_best_error(run_search(fit_model("solver-search", training), training), training)
        < 1e-3
    )


def test_neural_adjoint_respects_steps_levels_and_feasibility(make_training):
    training = make_training()
    space = DesignSpace(
        (Parameter("position", 300, 700, step=25), Parameter("height", 20, 40, levels=(20, 27, 40)))
    )
    designs = space.snap(training.train.designs)
    designs = designs[designs[:, 0] <= 500]
    training = replace(
        training,
        problem=replace(training.problem, space=space),
        train=Samples(designs, GaussianPeak().predict(designs)),
    )
    model = fit_model(
        "neural-adjoint", training, Aids(GaussianPeak(), lambda x: x[..., 0] <= 500 + 1e-9)
    )
    proposed = model.propose(training.validation.spectra, 16)
    np.testing.assert_allclose(proposed, space.snap(proposed))
    assert proposed[..., 0].max() <= 500
    all_designs = np.array(
        [[position, height] for position in range(300, 501, 25) for height in (20, 27, 40)]
    )
    best = compute_best_error(
        np.broadcast_to(all_designs.astype(float), (16, *all_designs.shape)), training
    )
    assert compute_best_error(proposed[:, :1], training) <= 1.01 * best


def test_tandem_rejects_a_decoder_without_gradients(make_training):
    with pytest.raises(InputError, match="needs gradients"):
        fit_model("tandem", make_training(), Aids(loading.create_entry("model", "mean")))


def make_goal(position):
    return Goal("peak", ((450, 550),), 25, GaussianPeak().predict(np.array([[position, 35.0]]))[0])


def test_each_acoustic_term_is_minimal_at_the_target(make_training):
    spectra = GaussianPeak().predict(np.array([[500.0, 35], [600, 35], [500, 0]]))
    terms = AcousticTerms(make_goal(500), make_training().problem)(torch.tensor(spectra))
    exact, shifted, flat = terms.numpy()
    assert exact[[0, 2]].tolist() == [0, 0]
    assert (exact[:2] < shifted[:2]).all()
    assert flat[1:] == pytest.approx([5 / 9, 1 - 5 / 25])


def test_area_weight_trades_area_against_the_target(make_training):
    def shrink_goal(weight):
        model = fit_model(f"compact[area={weight}]", make_training())
        return model.shrink([make_goal(500)], lambda designs: designs[..., 1])[0]

    (first, light), (_, heavy) = shrink_goal(0.1), shrink_goal(10)
    assert first[1] > light[1] > heavy[1] == 20
    assert first[0] == pytest.approx(500, abs=3)


@pytest.mark.parametrize(
    "name", ["tandem[steps=3]", "cvae[steps=3]", "neural-adjoint", "solver-search"]
)
def test_entries_handle_three_designs_and_a_constant_parameter(make_training, name):
    training = make_training(designs=3)
    space = DesignSpace((Parameter("position", 300, 700), Parameter("height", 30, 30)))
    designs = space.snap(training.train.designs)
    samples = Samples(designs, GaussianPeak().predict(designs))
    problem = replace(training.problem, space=space)
    training = replace(training, problem=problem, train=samples, validation=samples)
    proposals = run_search(fit_model(name, training), training)
    assert np.isfinite(proposals).all()
    assert (proposals[..., 1] == 30).all()
