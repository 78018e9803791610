"""The adapter that makes a forward model of any torch module."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, get_type_hints

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from acoubench.harness.contracts import Array, ForwardModel, Problem, Training
from acoubench.harness.errors import InputError

from .trainer import (
    Recipe,
    TrainingOptions,
    constant_schedule,
    fork_seeded_rng,
    get_default_batch_size,
    train,
)

# Takes predicted and true standardised spectra, and the indices of both in the training data.
Loss = Callable[[Tensor, Tensor, tuple[Tensor, Tensor | slice]], Tensor]

HUBER_DELTA = 0.005  # in standard deviations of the response
VALIDATION_DESIGNS = 512
SENSITIVITY_STEP = 1e-3  # of each parameter's range


class Surrogate(nn.Module):
    """A network between the scalings from and to physical units."""

    low: Tensor
    span: Tensor
    mean: Tensor
    deviation: Tensor

    def __init__(self, network: nn.Module, problem: Problem, takes_columns: bool) -> None:
        super().__init__()
        self.network, self.problem, self.takes_columns = network, problem, takes_columns
        self.register_buffer("low", torch.tensor(problem.space.low))
        self.register_buffer("span", torch.tensor(problem.space.span))
        self.register_buffer("mean", torch.zeros(1))
        self.register_buffer("deviation", torch.ones(1))

    def to_unit(self, designs: Tensor) -> Tensor:
        return ((designs.to(self.low) - self.low) / self.span).float()

    def predict_standardised(self, unit_designs: Tensor, columns: Tensor | slice) -> Tensor:
        if self.takes_columns:
            return self.network(unit_designs, columns)
        spectra = self.network(unit_designs)
        if spectra.shape != (expected := (len(unit_designs), len(self.problem.frequencies))):
            raise InputError(
                f"The network returned the shape {tuple(spectra.shape)}, not {expected}. It needs "
                "one output for each of problem.frequencies."
            )
        return spectra[:, columns]

    def forward(self, designs: Tensor, columns: Tensor | slice = slice(None)) -> Tensor:
        return self.mean + self.deviation * self.predict_standardised(
            self.to_unit(designs), columns
        )

    @torch.no_grad()
    def predict(self, designs: Array) -> Array:
        frequency_count = len(self.problem.frequencies)
        chunk_size = max(2**13 // frequency_count, 1) if self.takes_columns else 128
        spectra = np.empty((len(designs), frequency_count), dtype=np.float32)
        for start in range(0, len(designs), chunk_size):
            batch = torch.from_numpy(np.array(designs[start : start + chunk_size], dtype=float))
            spectra[start : start + chunk_size] = self(batch).cpu().numpy()
        return spectra


class TorchModel(ForwardModel):
    """Subclass this and write `network`. Scaling, training, storing and gradients come with it.

    Attributes:
        steps, epochs, learning_rate, batch_size: Override the protocol's recipe, unless None.
            Every subclass takes them as options, as in `file.py:Network[steps=1500]`.
        base_learning_rate: The peak rate under `quick` and `standard`.
        frequency_samples: If not None, the network is called with a second argument, an index
            into the frequency grid, and returns only those columns. Each step of `quick` and
            `standard` then draws this many.
    """

    has_learning_rate = True
    attribute_options = get_type_hints(TrainingOptions, include_extras=True)

    steps: int | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    batch_size: int | None = None
    base_learning_rate: float = 3e-3
    frequency_samples: int | None = None

    _surrogate: Surrogate
    _report: dict[str, Any]

    def __init__(self, **training_options: Any) -> None:
        super().__init__()
        TrainingOptions(**training_options)  # validates them
        vars(self).update(training_options)

    @abstractmethod
    def network(self, problem: Problem) -> nn.Module:
        """A new module from designs in the unit box to standardised spectra.

        Shapes: (design, parameter) to (design, frequency).
        """

    def recipe(self, training: Training) -> Recipe:
        """The protocol's recipe. `paper` is that of the ring-maze paper's comparison."""
        if training.problem.protocol == "paper":
            return Recipe(1e-4, weight_decay=0.01, schedule=constant_schedule, epochs=1000)
        batch_size = get_default_batch_size(len(training.train))
        return Recipe(self.base_learning_rate, batch_size, weight_decay=0.1, betas=(0.9, 0.99))

    def loss(self, training: Training) -> Loss:
        """Huber's loss, with δ so small that it approximates the absolute error."""
        return lambda predicted, true, _: functional.smooth_l1_loss(
            predicted, true, beta=HUBER_DELTA
        )

    def fit(self, training: Training) -> None:
        problem, data = training.problem, training.train
        surrogate = self._build_surrogate(problem)
        targets = torch.from_numpy(np.array(data.spectra, dtype=np.float32)).to(problem.device)
        surrogate.mean.fill_(targets.mean().item())
        surrogate.deviation.fill_(targets.std(correction=0).item() or 1.0)
        targets.sub_(surrogate.mean).div_(surrogate.deviation)
        unit_designs = surrogate.to_unit(torch.from_numpy(np.array(data.designs, dtype=float)))
        loss, draw_columns = self.loss(training), self._make_column_sampler(problem)

        def compute_batch_loss(rows: Tensor) -> Tensor:
            columns = draw_columns()
            predicted = surrogate.predict_standardised(unit_designs[rows], columns)
            return loss(predicted, targets.index_select(0, rows)[:, columns], (rows, columns))

        def compute_validation_error() -> float:
            validation = training.validation
            subset = slice(None, None, -(-len(validation) // VALIDATION_DESIGNS))
            predicted = surrogate.predict(validation.designs[subset])
            return np.abs(predicted - validation.spectra[subset]).mean()

        recipe = self.recipe(training).with_overrides(self)
        report = train(surrogate, compute_batch_loss, compute_validation_error, recipe, training)
        self._store(surrogate, report)

    def predict(self, designs: Array) -> Array:
        return self._surrogate.predict(designs)

    def predict_tensor(self, designs: Tensor, columns: Tensor | None = None) -> Tensor:
        index = slice(None) if columns is None else columns.to(self._surrogate.low.device)
        return self._surrogate(designs, index).to(designs.device)

    def sensitivity(self, designs: Array) -> Array:
        """The mean over designs of |∂y/∂x̂|, by central differences: (parameter, frequency).

        x̂ is a parameter scaled to the unit range, so the result has the unit of the response.
        """
        space = self._surrogate.problem.space
        changes = [
            np.abs(self.predict(designs + step) - self.predict(designs - step)).mean(axis=0)
            for step in np.diag(SENSITIVITY_STEP * (space.high - space.low))
        ]
        return np.array(changes) / (2 * SENSITIVITY_STEP)

    def report(self) -> dict[str, Any]:
        return self._report

    def state(self) -> dict[str, Array]:
        return {name: t.cpu().numpy().copy() for name, t in self._surrogate.state_dict().items()}

    def restore(self, problem: Problem, state: Mapping[str, Array]) -> None:
        surrogate = self._build_surrogate(problem)
        surrogate.load_state_dict({name: torch.tensor(array) for name, array in state.items()})
        self._store(surrogate, {"parameters": sum(w.numel() for w in surrogate.parameters())})

    def _build_surrogate(self, problem: Problem) -> Surrogate:
        with fork_seeded_rng(problem):
            network = self.network(problem)
        return Surrogate(network, problem, self.frequency_samples is not None).to(problem.device)

    def _store(self, surrogate: Surrogate, report: dict[str, Any]) -> None:
        # Not plain assignments, so that a subclass may be a frozen dataclass.
        vars(self).update(_surrogate=surrogate.eval().requires_grad_(False), _report=report)

    def _make_column_sampler(self, problem: Problem) -> Callable[[], Tensor | slice]:
        """Return a stratified sampler of `frequency_samples` columns of the grid."""
        total, count = len(problem.frequencies), self.frequency_samples
        if count is None or count >= total or problem.protocol == "paper":
            return lambda: slice(None)
        starts = total * torch.arange(count, device=problem.device)
        return lambda: (starts + torch.randint_like(starts, total)) // count
