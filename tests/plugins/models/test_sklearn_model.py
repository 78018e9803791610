from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVR
from sklearn.tree import ExtraTreeRegressor

from acoubench.plugins.models.sklearn_model import SklearnModel


class SupportVectors(SklearnModel):
    components = 6

    def __init__(self, penalty=100.0):
        self.penalty = penalty

    def regressor(self):
        return SVR(C=self.penalty)


@dataclass
class Polynomial(SklearnModel):
    degree: int = 5

    def regressor(self):
        return make_pipeline(PolynomialFeatures(self.degree), Ridge())

    def settings(self, unit_designs, targets):
        return [{"ridge__alpha": alpha} for alpha in (1e3, 1e-6, 1e1)]


@dataclass(frozen=True, slots=True)
class Tree(SklearnModel):
    max_designs: int = 80

    def regressor(self):
        return make_pipeline(ExtraTreeRegressor())


@pytest.mark.parametrize("subclass", [SupportVectors, Polynomial, Tree])
def test_subclass_fits_and_restores(subclass, make_training, error_ratio):
    training, model, loaded = make_training(), subclass(), subclass()
    model.fit(training)
    loaded.restore(training.problem, model.state())
    assert error_ratio(loaded, training) == error_ratio(model, training) < 0.4


def test_the_setting_is_chosen_on_validation_data(make_training):
    fractions, model = [], Polynomial()
    model.fit(make_training(progress=fractions.append))
    assert model.report()["setting"] == {"ridge__alpha": 1e-6}
    assert fractions == pytest.approx([1 / 3, 2 / 3, 1])


def test_max_designs_is_applied_and_reported(make_training):
    model = Tree(max_designs=20)
    model.fit(make_training())
    assert model.report()["designs"] == len(model.state()["targets"]) == 20


def test_predictions_in_chunks_keep_their_order(make_training):
    training, model = make_training(), Tree(max_designs=96)
    model.fit(training)
    rows = np.random.default_rng(0).integers(96, size=2500)
    np.testing.assert_allclose(
        model.predict(training.train.designs[rows]), training.train.spectra[rows]
    )
