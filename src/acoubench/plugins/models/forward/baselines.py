"""Classical regressors from scikit-learn, each with a small search on validation data."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt
from scipy.optimize import minimize
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.model_selection import ParameterGrid
from sklearn.neighbors import KNeighborsRegressor

from acoubench.harness.contracts import Array
from acoubench.plugins.models.sklearn_model import Setting, SklearnModel


@dataclass(frozen=True)
class NearestNeighbours(SklearnModel):
    """The distance-weighted mean of the spectra of the nearest training designs."""

    neighbours: PositiveInt | None = None

    def regressor(self) -> KNeighborsRegressor:
        return KNeighborsRegressor(weights="distance")

    def settings(self, unit_designs: Array, targets: Array) -> list[Setting]:
        counts = [self.neighbours] if self.neighbours else [1, 2, 3, 5, 8, 13, 21]
        return [{"n_neighbors": k} for k in sorted({min(k, len(targets)) for k in counts})]


@dataclass(frozen=True)
class RandomForest(SklearnModel):
    """A random forest on the leading principal components."""

    trees: Annotated[int, Field(gt=0, le=2000)] = 100
    components: PositiveInt = 48
    max_designs: PositiveInt = 6000

    def regressor(self) -> RandomForestRegressor:
        return RandomForestRegressor(self.trees)

    def settings(self, unit_designs: Array, targets: Array) -> list[Setting]:
        return list(ParameterGrid({"max_features": [0.5, 1.0], "min_samples_leaf": [1, 3]}))


@dataclass(frozen=True)
class GaussianProcess(SklearnModel):
    """A Gaussian process on the leading principal components, with a Matérn 3/2 kernel.

    The marginal likelihood of a subset of the data sets one length scale for each parameter.
    A common factor on them, and the noise, are then chosen on validation data.
    """

    components: PositiveInt = 128
    max_designs: Annotated[int, Field(gt=0, le=20_000)] = 4000

    def regressor(self) -> GaussianProcessRegressor:
        return _FixedKernelProcess(Matern(nu=1.5), optimizer=None)

    def settings(self, unit_designs: Array, targets: Array) -> list[Setting]:
        # The likelihood's gradient takes designs² × (parameters + components) numbers.
        rows = np.linspace(0, len(targets) - 1, min(len(targets), 256), dtype=int)
        length_scales = _estimate_length_scales(unit_designs[rows], targets[rows, :16])
        grid = {
            "kernel__length_scale": [(factor * length_scales).tolist() for factor in (0.5, 1, 2)],
            "alpha": [1e-6, 0.01, 0.1, 0.3],
        }
        return list(ParameterGrid(grid))


class _FixedKernelProcess(GaussianProcessRegressor):
    """A process whose kernel is not optimised."""

    def log_marginal_likelihood(self, *arguments: object, **options: object) -> float:
        """Unused here, and `fit` would build and factorise the kernel a second time for it."""
        return np.nan


def _estimate_length_scales(unit_designs: Array, targets: Array) -> Array:
    """Maximise the marginal likelihood over one length scale for each parameter."""
    parameter_count = unit_designs.shape[1]
    matern = Matern(np.full(parameter_count, parameter_count**0.5 / 2), (0.02, 50), nu=1.5)
    kernel = ConstantKernel() * matern + WhiteKernel(0.1)
    process = GaussianProcessRegressor(kernel, optimizer=_minimize_with_early_stop)
    with warnings.catch_warnings():
        # A parameter without effect drives its length scale to the bound, which is expected.
        warnings.simplefilter("ignore", ConvergenceWarning)
        process.fit(unit_designs, targets / (targets.std() or 1.0))
    return np.atleast_1d(process.kernel_.k1.k2.length_scale)


def _minimize_with_early_stop(
    objective: Callable, start: Array, bounds: Array
) -> tuple[Array, float]:
    """Run L-BFGS for 20 evaluations. Further ones overfit the subset."""
    result = minimize(objective, start, jac=True, bounds=bounds, options={"maxfun": 20})
    return result.x, result.fun
