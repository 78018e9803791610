"""A scikit-learn regressor as a forward model."""

from dataclasses import dataclass

from pydantic import PositiveInt
from sklearn.ensemble import ExtraTreesRegressor

from acoubench import SklearnModel


@dataclass(frozen=True)
class ExtraTrees(SklearnModel):
    trees: PositiveInt = 100

    def regressor(self) -> ExtraTreesRegressor:
        return ExtraTreesRegressor(self.trees)
