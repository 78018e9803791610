"""The claims of a submission. It has no field for a verification mark."""

import json
from typing import Annotated, Any, Final, Literal, NamedTuple

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)

from acoubench.tasks.base import MAX_SEEDS, Variant
from acoubench.tasks.scoring import COSTS

FORMAT_VERSION: Final = 2
MAX_RESULTS = 10_000
MAX_OPTION_CHARACTERS = 10_000
EXTERNAL_PROTOCOL: Final = "external"

# One line, with no control character for a terminal to interpret.
Text = Annotated[str, StringConstraints(max_length=500, pattern=r"^\P{C}*$")]
Name = Annotated[Text, StringConstraints(strip_whitespace=True, min_length=1)]


class _Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Provenance(_Schema):
    """What the submitter declares about the results.

    Attributes:
        code: The address of the code, with its `commit`.
        extra_data: Any data beyond the split's training and validation parts.
        solver_use: Any solver calls beyond those that the harness counted.
    """

    code: Text = ""
    commit: Text = ""
    extra_data: Text = ""
    solver_use: Text = ""


class Machine(_Schema):
    """The submitted fields of a summary's `Environment`."""

    hardware: Text = ""
    device: Text = ""
    threads: Annotated[int, Field(ge=1, le=100_000)] = 1
    versions: Annotated[dict[Text, Text], Field(max_length=50)] = {}


class SubmittedTable(NamedTuple):
    """What the results of one table have in common. `options` is JSON text."""

    task: str
    dataset_id: str
    split: str
    protocol: str
    track: str | None
    options: str


class Result(_Schema):
    """One model and seed in one table.

    Attributes:
        track: With `options`, the task's `Variant`.
        scores: With `errors`, the primary score of each case, all that is recomputed.
        costs: With `ran_on`, what cannot be verified.
    """

    task: Name
    dataset: Name
    dataset_id: Name
    split: Name
    protocol: Literal["quick", "standard", "paper", "external"]
    track: Name | None = None
    options: dict[Name, JsonValue] = {}
    model: Name
    seed: Annotated[int, Field(ge=0, lt=MAX_SEEDS)]
    scores: Annotated[dict[Name, float | None], Field(max_length=200)]
    errors: list[float]
    costs: dict[Name, Annotated[float, Field(ge=0, le=1e18)]] = {}
    ran_on: Machine = Machine()

    @model_validator(mode="before")
    @classmethod
    def _migrate_task(cls, fields: Any) -> Any:
        """Format version 1 names no task: a result with a track is inverse, any other forward."""
        if isinstance(fields, dict) and "task" not in fields:
            return fields | {"task": "inverse" if fields.get("track") else "forward"}
        return fields

    @field_validator("options")
    @classmethod
    def _check_option_size(cls, options: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if len(json.dumps(options)) > MAX_OPTION_CHARACTERS:
            raise ValueError(f"expected at most {MAX_OPTION_CHARACTERS:,} characters of JSON")
        return options

    @field_validator("costs")
    @classmethod
    def _check_cost_names(cls, costs: dict[str, float]) -> dict[str, float]:
        if not costs.keys() <= COSTS.keys():
            raise ValueError(f"expected only {', '.join(COSTS)}")
        return costs

    @property
    def variant(self) -> Variant:
        return Variant(self.track, self.options)

    @property
    def table(self) -> SubmittedTable:
        options = json.dumps(self.options, sort_keys=True)
        return SubmittedTable(
            self.task, self.dataset_id, self.split, self.protocol, self.track, options
        )

    @property
    def title(self) -> str:
        details = [f", track {self.track}"] if self.track else []
        details += [f", {name} = {json.dumps(value)}" for name, value in self.options.items()]
        return f"{self.model} on {self.dataset}, split {self.split}{''.join(details)}"


class Manifest(_Schema):
    """The contents of `submission.json`."""

    format_version: Literal[1, 2]
    provenance: Provenance
    results: Annotated[list[Result], Field(min_length=1, max_length=MAX_RESULTS)]


def format_first_error(error: ValidationError) -> str:
    """Format the first violation without its value, which may have any size."""
    first = error.errors()[0]
    location = ".".join(map(str, first["loc"]))[:100]
    if location == "format_version":
        return (
            f"its format is not version {FORMAT_VERSION} or earlier. Upgrade acoubench to read it."
        )
    if first["type"] == "string_pattern_mismatch":
        return f"{location!r} must be one line of plain text."
    return f"{location!r}: {first['msg']}." if location else f"{first['msg']}."
