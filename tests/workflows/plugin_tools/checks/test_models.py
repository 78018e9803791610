"""Each model here violates one rule, and must fail the check of that rule."""

import numpy as np
import pytest

import acoubench


class Linear(acoubench.ForwardModel):
    def fit(self, training):
        self.weights = np.linalg.lstsq(training.train.designs, training.train.spectra)[0]

    def predict(self, designs):
        return self.modify_spectra(designs @ self.weights)

    def modify_spectra(self, spectra):
        return spectra


class NotAModel:
    pass


class UnknownKind(Linear):
    task = "foward"


class RaisesInFit(Linear):
    def fit(self, training):
        return training.train.designs[:, 3]


class Transposed(Linear):
    def modify_spectra(self, spectra):
        return spectra.T


class Diverged(Linear):
    def modify_spectra(self, spectra):
        return spectra * np.nan


class Standardised(Linear):
    def modify_spectra(self, spectra):
        return (spectra - 65) / 6


class Unseeded(Linear):
    def fit(self, training):
        super().fit(training)
        self.weights += np.random.default_rng().normal(0, 1e-3)


class Sorted(Linear):
    def modify_spectra(self, spectra):
        return spectra[spectra[:, 0].argsort()]


class BatchStatistics(Linear):
    def modify_spectra(self, spectra):
        return spectra + spectra.std(axis=0)


class RoundedState(Linear):
    def state(self):
        return {"weights": self.weights.round(1)}

    def restore(self, problem, state):
        self.weights = state["weights"]


class RandomProposals(acoubench.InverseModel):
    def fit(self, training, aids):
        self.space, self.generator = training.problem.space, np.random.default_rng(0)

    def propose(self, targets, count):
        return self.space.from_unit(self.generator.random((len(targets), count, len(self.space))))


class TooManyProposals(RandomProposals):
    def propose(self, targets, count):
        return super().propose(targets, count + 1)


class UnitBoxProposals(RandomProposals):
    def propose(self, targets, count):
        return self.space.to_unit(super().propose(targets, count))


class UnseededProposals(RandomProposals):
    def propose(self, targets, count):
        self.generator = np.random.default_rng()
        return super().propose(targets, count)


FAILED_CHECKS = {
    Linear: None,
    NotAModel: "create",
    UnknownKind: "task",
    RaisesInFit: "fit",
    Transposed: "shape",
    Diverged: "finite",
    Standardised: "units",
    Unseeded: "repeatable",
    Sorted: "order",
    BatchStatistics: "batch",
    RoundedState: "save and load",
    RandomProposals: None,
    TooManyProposals: "shape",
    UnitBoxProposals: "units",
    UnseededProposals: "repeatable",
}


@pytest.mark.parametrize(("model_class", "failed_check"), FAILED_CHECKS.items())
def test_model_fails_the_check_of_its_violation(model_class, failed_check, assert_check_result):
    assert_check_result(model_class, failed_check)


@pytest.mark.parametrize("model_class", [Linear, Unseeded, RoundedState])
def test_instance_is_checked_without_being_fitted(model_class, assert_check_result):
    model = model_class()
    assert_check_result(model, FAILED_CHECKS[model_class])
    assert not vars(model)
