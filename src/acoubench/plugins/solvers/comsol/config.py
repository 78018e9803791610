"""The TOML file that describes a COMSOL model. `docs/comsol.md` explains each key."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from acoubench.harness.contracts import RESPONSES, TL, Response
from acoubench.harness.errors import InputError, format_validation_error
from acoubench.harness.files import read_toml


class _StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ParameterRange(_StrictModel):
    """A line of `[parameters]`. `unit` is required, since COMSOL silently defaults to SI units."""

    low: float
    high: float
    unit: str
    default: float | None = None
    step: PositiveFloat | None = None

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low ({self.low:g}) is above high ({self.high:g}), so swap them")
        return self


class ComsolSettings(_StrictModel):
    """The table `[comsol]`. `tl = X` is short for `response = "tl"` with `expression = X`."""

    model: Path
    tl: Annotated[str, Field(min_length=1)] | None = None
    expression: Annotated[str, Field(min_length=1)] | None = None
    response: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")] | None = None
    unit: str | None = None
    study: str | None = None
    dataset: str | None = None
    frequencies: str | list[float] | None = None
    classkit: bool | None = None
    cores: PositiveInt | None = None
    timeout: PositiveFloat = 3600.0

    @model_validator(mode="after")
    def _check_response(self) -> Self:
        is_tl_form = self.tl and not self.expression and self.response in (None, TL.name)
        if not (is_tl_form or (self.response and self.expression and not self.tl)):
            raise ValueError("set either `tl`, or both `response` and `expression`")
        response = self.get_response()
        if response.name.lower() in RESPONSES and response.name not in RESPONSES:
            raise ValueError(f"write `response` as {response.name.lower()!r}")
        if response.name not in RESPONSES and self.unit is None:
            raise ValueError(
                f"`response` {response.name!r} is none of {', '.join(RESPONSES)}, so it needs a "
                '`unit` ("" if it is dimensionless)'
            )
        if self.unit is not None and (self.unit or "1") != response.unit:
            raise ValueError(
                f"`unit` is {self.unit!r}, but {response.name} is in {response.unit!r}"
            )
        return self

    def get_response(self) -> Response:
        name = self.response or TL.name
        return RESPONSES.get(name) or Response(name, self.unit or "1")


class ComsolConfig(_StrictModel):
    """The whole file."""

    comsol: ComsolSettings
    parameters: dict[str, ParameterRange] = {}

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(read_toml(path))
        except ValidationError as error:
            raise InputError(
                f"Invalid setting in {path}: {format_validation_error(error)}"
            ) from None
