"""Converting the option values in `name[option=value]` to a constructor's arguments."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote

from pydantic import ConfigDict, Field, create_model

from acoubench.harness.contracts import Model
from acoubench.harness.errors import InputError, make_unknown_name_error
from acoubench.harness.execution.code import current_job_code, normalize_file_name
from acoubench.harness.spec import Spec, escape_path

from .user_entries import locate_file

_VALIDATION_CONFIG = ConfigDict(
    allow_inf_nan=False, arbitrary_types_allowed=True, protected_namespaces=()
)
_PATH_TYPES = (Path, Path | None)


def call_with_options(factory: Callable[..., Any], spec: Spec) -> Any:
    """Call `factory` with `spec.options`, each converted to the type of its annotation.

    Options in `Model.attribute_options` are set on the instance instead.
    """
    parameters = _get_parameters(factory, spec)
    types = _get_option_types(factory, parameters)
    for name in spec.options:
        if name not in types:
            raise make_unknown_name_error(f"{spec.name} option", name, types)
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in spec.options:
            raise InputError(f"{spec.name} needs the option {name}. Write {spec.name}[{name}=...].")

    fields: dict[str, Any] = {name: (types[name], ...) for name in spec.options}
    options_model = create_model("Options", __config__=_VALIDATION_CONFIG, **fields)
    texts = {name: _locate_value(text, types[name]) for name, text in spec.options.items()}
    values = dict(options_model(**texts))
    instance = factory(**{name: value for name, value in values.items() if name in parameters})
    for name in values.keys() - parameters.keys():
        vars(instance)[name] = values[name]  # not setattr, which a frozen dataclass rejects
    return instance


def make_option_paths_absolute(factory: Callable[..., Any], spec: Spec) -> Spec:
    types = _get_option_types(factory, _get_parameters(factory, spec))
    paths = {
        name: escape_path(Path(unquote(text)).expanduser().resolve())
        for name, text in spec.options.items()
        if types.get(name) in _PATH_TYPES and not _is_job_file(text)
    }
    return Spec(spec.name, {**spec.options, **paths})


def _is_job_file(text: str) -> bool:
    return normalize_file_name(unquote(text)) in current_job_code.get().files


def _locate_value(text: str, option_type: Any) -> str:
    """Return an option's value, with the path of this machine's copy if it names a file."""
    is_path = option_type in _PATH_TYPES
    value = unquote(text) if is_path else text
    if _is_job_file(text) and (path := locate_file(unquote(text))) != Path(value).absolute():
        return str(path)
    return value


def _get_parameters(factory: Callable[..., Any], spec: Spec) -> dict[str, inspect.Parameter]:
    try:
        signature = inspect.signature(factory, eval_str=bool(spec.options))
    except NameError as error:
        raise InputError(
            f"The options of {spec.name} are converted by its constructor's annotations, so "
            f"import {error.name} outside `if TYPE_CHECKING`."
        ) from None
    return {
        name: parameter
        for name, parameter in signature.parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


def _get_option_types(
    factory: Callable[..., Any], parameters: Mapping[str, inspect.Parameter]
) -> dict[str, Any]:
    types = {name: _get_parameter_type(parameter) for name, parameter in parameters.items()}
    if isinstance(factory, type) and issubclass(factory, Model):
        return {**factory.attribute_options, **types}
    return types


def _get_parameter_type(parameter: inspect.Parameter) -> Any:
    """Return the annotation or, without one, the default's type, as in `__init__(self, k=3)`."""
    if parameter.annotation is not parameter.empty:
        return parameter.annotation
    if isinstance(parameter.default, bool | int | float | str):
        return type(parameter.default)
    return Annotated[int | float | str, Field(union_mode="left_to_right")]
