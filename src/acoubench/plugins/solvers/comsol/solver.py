"""The solver that runs one design in the user's COMSOL model.

A configuration error would fail every design, so it raises `UnavailableError`, which stops the run.
`InputError` is for an error in one design.
"""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from acoubench.harness.contracts import Array, Solver
from acoubench.harness.errors import InputError, UnavailableError, make_unknown_name_error
from acoubench.harness.loading import locate_file

from .config import ComsolConfig
from .session import load_model, translate_errors

Quantities = Mapping[str, tuple[float, str]]

# In dB, or for a response in another unit as a fraction of its largest magnitude.
IMAGINARY_TOLERANCE = 1e-6
# Types of study steps that replace the model's parameters, materials or functions.
OVERRIDING_STEP_PATTERN = re.compile(
    r"^Parametric$|Sweep$|Optimization|Estimation|Uncertainty|SurrogateModel"
)


class Comsol(Solver[Quantities]):
    """Sets the parameters and frequencies of the model that `config` names, and runs its study."""

    external = True

    def __init__(self, config: Path) -> None:
        self._config_path = config
        self._settings = ComsolConfig.read(config).comsol
        self._expression_key = "tl" if self._settings.tl else "expression"
        self._model_path = locate_file(config.parent / self._settings.model.expanduser())
        if not self._model_path.is_file():
            raise InputError(f"There is no file {self._model_path}. Correct `model` in {config}.")
        self.response = self._settings.get_response()

    @property
    def files(self) -> tuple[Path, ...]:
        return self._config_path, self._model_path

    @property
    def timeout(self) -> float:
        return self._settings.timeout

    def solve(self, description: Quantities, frequencies: Array) -> Array:
        path = self._model_path
        with load_model(path, self._settings.cores, self._settings.classkit) as model:
            with translate_errors(UnavailableError, f"COMSOL cannot set up {path.name}"):
                study = self._select_study(model)
                self._set_parameters(model, description)
                self._configure_steps(model / "studies" / study, frequencies)
            with translate_errors(InputError, "COMSOL could not solve it"):
                model.solve(study)
            self._check_solved_frequencies(model, frequencies)
            return self._evaluate_response(model, frequencies)

    def _select_study(self, model: Any) -> str:
        studies = model.studies()
        if self._settings.study:
            return self._resolve_label("study", self._settings.study, studies)
        if len(studies) != 1:
            raise self._make_config_error(
                f"It has {len(studies)} studies, {studies}. Set `study` to one."
            )
        return studies[0]

    def _set_parameters(self, model: Any, quantities: Quantities) -> None:
        known = model.parameters()
        for name, (value, unit) in quantities.items():
            # COMSOL would define a misspelt name as a new parameter, and solve the saved design.
            if name not in known:
                raise self._make_config_error(make_unknown_name_error("parameter", name, known))
            model.parameter(name, f"{float(value)!r} [{unit or 1}]")

    def _configure_steps(self, study: Any, frequencies: Array) -> None:
        for step in study.children():
            if not step.java.isActive():
                continue
            if OVERRIDING_STEP_PATTERN.search(step.type()):
                raise self._make_config_error(
                    f"Its step {step.name()!r} would override each design. Disable it in COMSOL."
                )
            if step.type().startswith("Frequency") and "plist" in (properties := step.properties()):
                if properties.get("useparam") in (True, "on"):
                    raise self._make_config_error(
                        f"The auxiliary sweep of its step {step.name()!r} would override each "
                        "design. Clear that check box in COMSOL."
                    )
                step.property("punit", "Hz")
                step.property("plist", " ".join(map(repr, map(float, frequencies))))

    def _check_solved_frequencies(self, model: Any, expected: Array) -> None:
        actual = self._evaluate_expression(model, "freq", "Hz")
        if actual.shape != expected.shape or not np.allclose(actual, expected, 1e-6):
            raise self._make_config_error(
                f"Its solution has {actual.size} frequencies from {actual.real.min():g} to "
                f"{actual.real.max():g} Hz, not the {len(expected)} requested, from "
                f"{expected[0]:g} to {expected[-1]:g} Hz. Use a Frequency Domain study "
                "without an auxiliary sweep."
            )

    def _evaluate_response(self, model: Any, frequencies: Array) -> Array:
        key, response = self._expression_key, self.response
        # To COMSOL, a level that is written as a logarithm is dimensionless.
        unit = None if response.unit in ("1", "dB") else response.unit
        values = self._evaluate_expression(model, getattr(self._settings, key), unit)
        # If a global evaluation fails, MPh returns the expression at every mesh point.
        if values.shape != frequencies.shape:
            raise self._make_config_error(
                f"`{key}` gives values of shape {values.shape}, not one for each frequency. "
                "Write a global expression, such as a ratio of port powers."
            )
        if response.is_complex:
            return values.astype(complex)
        scale = 1.0 if response.unit == "dB" else np.abs(values).max()
        is_complex = np.abs(values.imag) > IMAGINARY_TOLERANCE * scale
        if is_complex.all():
            fix = (
                "Take the logarithm of a positive power ratio."
                if response.unit == "dB"
                else "Wrap it in abs(), real() or imag()."
            )
            raise self._make_config_error(f"`{key}` is complex. {fix}")
        if is_complex.any():
            raise InputError(f"`{key}` is complex at {frequencies[is_complex][0]:g} Hz.")
        return values.real

    def _evaluate_expression(self, model: Any, expression: str, unit: str | None) -> Array:
        prefix = (
            f"Check `{self._expression_key}` and `dataset` in {self._config_path}. "
            f"COMSOL cannot evaluate {expression}"
        )
        with translate_errors(UnavailableError, prefix):
            label = self._settings.dataset
            dataset = self._resolve_label("dataset", label, model.datasets()) if label else None
            return np.atleast_1d(model.evaluate(expression, unit, dataset))

    def _resolve_label(self, kind: str, label: str, mph_labels: Iterable[str]) -> str:
        """Convert `label`, as COMSOL shows it, to MPh's form, in which each slash is doubled."""
        mph_label_by_label = {item.replace("//", "/"): item for item in mph_labels}
        if label not in mph_label_by_label:
            error = make_unknown_name_error(f"{kind} label", label, mph_label_by_label)
            raise self._make_config_error(error)
        return mph_label_by_label[label]

    def _make_config_error(self, cause: object) -> UnavailableError:
        return UnavailableError(
            f"{self._model_path.name} does not match {self._config_path}. {cause}"
        )
