"""The typed contents of a `summary.json`. `docs/formats.md` describes the stored keys."""

from functools import partial
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from pydantic_core import PydanticUseDefault

from acoubench.harness.contracts import Array, Tolerances


def _to_float_array(values: Any, dtype: type) -> Array:
    try:
        return np.asarray(values, dtype)
    except TypeError as error:  # pydantic reports only a ValueError
        raise ValueError(error) from None


def _to_shortest_decimals(values: Array) -> list[Any]:
    """Convert single precision to lists in which 0.1 is not 0.10000000149."""
    return values.astype(str).astype(float).tolist()


def _use_default_if_invalid(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        raise PydanticUseDefault from None


# Long lists are held as arrays, which take a quarter or an eighth of the memory.
Float64Array = Annotated[
    Array, PlainValidator(partial(_to_float_array, dtype=float)), PlainSerializer(np.ndarray.tolist)
]
Float32Array = Annotated[
    Array,
    PlainValidator(partial(_to_float_array, dtype=np.float32)),
    PlainSerializer(_to_shortest_decimals),
]
OptionalText = Annotated[str, BeforeValidator(lambda text: text or "")]
# A dimensionless response has the unit "1", which would read as a number after a score.
Unit = Annotated[OptionalText, AfterValidator(lambda unit: "" if unit == "1" else unit)]
# A descriptive key. Plugins may store any value in it, which must not invalidate their scores.
_Value = TypeVar("_Value")
Lenient = Annotated[_Value, WrapValidator(_use_default_if_invalid)]


class StoredModel(BaseModel):
    """A part of a record. Keys that this version does not declare are preserved."""

    model_config = ConfigDict(extra="allow", populate_by_name=True, defer_build=True)

    def to_json_values(self) -> dict[str, Any]:
        """Return the keys that were read or assigned, under their stored names."""
        return self.model_dump(by_alias=True, exclude_unset=True)


class Subject(StoredModel):
    """What a summary is about. It is stored even if the job fails.

    Attributes:
        track: The variant of the task, as shown in the table's title.
        table: The keys of the suite's table, without `dataset`, `models` and `seeds`.
        code: A digest of the entry's code; for a submission, its address and commit.
        verification: `score-checked` or `reproduced` for a submission, otherwise empty.
    """

    task: str = ""
    track: OptionalText = ""
    dataset: str = ""
    dataset_id: str = ""
    split: str = ""
    protocol: str = ""
    model: str
    seed: int
    baseline: str | None = None
    table: Lenient[dict[str, JsonValue]] = Field(default_factory=dict)
    code: str | None = None
    verification: OptionalText = ""


class ScoreColumn(StoredModel):
    """The unit and direction of a score."""

    unit: Unit = ""
    higher_is_better: bool = False


class PrimaryScore(ScoreColumn):
    """The score that ranks a table: the mean of `SummaryResult.case_scores`."""

    name: str


class BandErrors(StoredModel):
    """Mean errors in the frequency bands of `width` that end at each of `upper`."""

    width: float
    upper: list[float]
    mae: list[float] | None = None
    relative_l2: list[float] | None = None


class ExampleGoal(StoredModel):
    """The bands in which an example's spectrum should exceed `threshold`."""

    name: str
    bands: list[tuple[float, float]]
    threshold: float


class Example(StoredModel):
    """One case's spectra, at `DatasetMetadata.frequencies`.

    Attributes:
        kind: Why the case was selected, such as `worst` or `typical`.
        row: The index of the design in the dataset, or of the goal in its table.
        design: The design whose spectrum is `truth`.
        proposed: The entry's design, whose spectrum is `predicted`.
    """

    kind: str
    row: int
    design: list[float] | None = None
    proposed: list[float] | None = None
    goal: ExampleGoal | None = None
    truth: Float32Array | None = None
    predicted: Float32Array | None = None


class DatasetMetadata(StoredModel):
    """What a leaderboard needs of a dataset, whose file it never opens.

    Attributes:
        axis_unit: The unit of `frequencies`.
        label_error: The mean absolute error of the dataset's own spectra, in `unit`.
        frequencies: The subsampled grid of the examples.
    """

    response: Lenient[str] = "response"
    unit: Unit = ""
    axis_name: str = "frequency"
    axis_unit: str = "Hz"
    structure: str | None = None
    solver: str | None = None
    label_error: float | None = None
    parameters: list[str] = Field(default_factory=list)
    tolerances: Tolerances = Tolerances()
    frequencies: Float64Array = Field(default_factory=lambda: np.empty(0))
    training_designs: int | None = None


class Sensitivity(StoredModel):
    """`HasSensitivity.sensitivity` on `designs` test designs: (parameter, frequency)."""

    frequencies: list[float]
    designs: int = 16  # the number in the summaries that do not store it
    values: Float32Array


class FitReport(StoredModel):
    """The measured cost of a fit. The other keys of `Model.report()` are in `model_extra`.

    Attributes:
        allowance: The CPU seconds that the fit was given; None under the `paper` protocol.
        history: Rows of step, seconds and validation error.
        surrogate: The name of the entry's surrogate. A forward model may report any value here.
        surrogate_seconds: The `fit_seconds` of `surrogate`.
    """

    fit_seconds: float = 0.0
    cpu_seconds: float = 0.0
    memory_before_mb: float = 0.0
    learning_rate_scale: float = 1.0
    allowance: float | None = None
    steps_within_allowance: int | None = None
    parameters: Lenient[int | float | None] = None
    steps: Lenient[int | float | None] = None
    history: Lenient[list[Any] | None] = None
    sensitivity: Lenient[Sensitivity | None] = None
    solver_calls: Lenient[int | float | None] = None
    predict_ms: float | None = None
    batch_predict_ms: float | None = None
    design_ms: float | None = None
    surrogate: Any = None
    surrogate_seconds: float = 0.0


class Environment(StoredModel):
    """The machine and libraries on which an entry was timed."""

    hardware: OptionalText = ""
    device: OptionalText = ""
    threads: int = 1
    concurrent_jobs: int | None = None
    finished: str = ""
    versions: dict[str, str] = Field(default_factory=dict)

    def format_machine(self) -> str:
        """Return what two timings must have in common to be compared."""
        parts = [self.hardware, self.device, f"{self.threads} threads" * (self.threads != 1)]
        return ", ".join(filter(None, parts)) or "unrecorded hardware"


class GridCell(StoredModel):
    """An entry's position in a table's grid of variants, from `HasGridPosition`."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    row: str
    column: str


class SummaryResult(StoredModel):
    """The scores of one entry and seed. All fields are empty if the job did not succeed.

    Attributes:
        scores: None where a score does not apply.
        headline: The names of the scores for a narrow table, the most important first.
        case_scores: The primary score of each case, such as a test design. Stored as `errors`.
        details: The rows of a small table of the task's own.
    """

    primary: PrimaryScore = Field(default_factory=lambda: PrimaryScore(name=""))
    scores: dict[str, float | None] = Field(default_factory=dict)
    columns: dict[str, ScoreColumn] = Field(default_factory=dict)
    headline: list[str] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
    case_scores: Float64Array = Field(
        default_factory=lambda: np.empty(0), validation_alias="errors", serialization_alias="errors"
    )
    bands: Lenient[BandErrors | None] = None
    examples: list[Example] = Field(default_factory=list)
    details: list[dict[str, JsonValue]] = Field(default_factory=list)
    data: DatasetMetadata = Field(default_factory=DatasetMetadata)
    fit: FitReport | None = None
    ran_on: Environment = Field(default_factory=Environment)
    grid: Lenient[GridCell | None] = None

    @model_validator(mode="after")
    def _migrate_primary_score(self) -> Self:
        """Summaries of 0.2.0 store no primary score, because every task ranked by `mae`."""
        if not self.primary.name and self.case_scores.size:
            unit = self.columns["mae"].unit if "mae" in self.columns else self.data.unit
            self.primary = PrimaryScore(name="mae", unit=unit, higher_is_better=False)
        return self
