"""Checking models before a run. A worker imports them, which keeps torch out of this process."""

from collections.abc import Sequence
from concurrent.futures import Future, wait
from typing import Any

from acoubench.harness import loading, registry
from acoubench.harness.contracts import Solver
from acoubench.harness.errors import InputError
from acoubench.harness.execution.executor import Executor
from acoubench.harness.execution.job import Context, Output, to_json_object
from acoubench.harness.execution.outcome import Outcome
from acoubench.harness.logs import logger
from acoubench.harness.spec import Spec

from .base import SOLVER_KIND
from .disk_cache import read_cached_text, write_cached_text
from .settings import Settings

IMPORT_NOTICE_SECONDS = 30
IMPORT_TIMEOUT_SECONDS = 300


class ValidationSettings(Settings):
    model: str


class ModelValidator:
    """Creates each model once, in a worker, to find its kind and to check its options."""

    def __init__(self, executor: Executor, digests: loading.CodeDigests) -> None:
        self._executor, self._digests = executor, digests
        self._outcomes: dict[str, Future[Outcome]] = {}

    def check_options(self, models: Sequence[str]) -> None:
        """Raise `InputError` for a bad option. Any other error becomes that model's failed row."""
        for model in models:  # all first, so that workers load them in parallel
            self._submit(model)
        for outcome in map(self._wait_for_outcome, models):
            if outcome.bad_input and outcome.status == "failed":
                raise InputError(outcome.error)

    def get_entry_kind(self, model: str, default: str) -> str:
        """Return the `task` of `model`, or `SOLVER_KIND`; `default` if it fails to load."""
        spec = Spec.parse(model)
        if loading.is_user_entry(model):
            return self._get_user_entry_kind(model) or default
        kinds = {i.entry.name: i.entry.task for i in reversed(registry.list_entries("model"))}
        if spec.name not in kinds and spec.name in registry.get_names("solver"):
            return SOLVER_KIND
        loading.check_name("model", model)
        return kinds[spec.name]

    def _get_user_entry_kind(self, model: str) -> str | None:
        digest = self._digests(("model", model)).digest
        if kind := read_cached_text(model, digest):
            return kind
        self.check_options([model])
        if kind := to_json_object(self._wait_for_outcome(model).output.result).get("kind"):
            write_cached_text(model, digest, kind)
        return kind

    def _submit(self, model: str) -> Future[Outcome]:
        if model not in self._outcomes:
            context = Context(
                ValidationSettings(model=model),
                code=self._digests(("model", model)),
                stall_timeout=IMPORT_TIMEOUT_SECONDS,
            )
            self._outcomes[model] = self._executor.submit(f"{__name__}:run_validation", context)
        return self._outcomes[model]

    def _wait_for_outcome(self, model: str) -> Outcome:
        if wait([self._submit(model)], IMPORT_NOTICE_SECONDS).not_done:
            logger.info(f"Still waiting for {model} to load.")
        return self._submit(model).result()


def is_solver(entry: object) -> bool:
    """Return whether `entry` is a subclass or an instance of `Solver`."""
    return issubclass(entry if isinstance(entry, type) else type(entry), Solver)


def run_validation(context: Context[ValidationSettings]) -> Output:
    name = context.settings.model
    if is_solver(loading.load_entry("model", name)):
        return Output({"kind": SOLVER_KIND})
    model: Any = loading.create_entry("model", name)
    if not isinstance(kind := getattr(model, "task", None), str):
        raise InputError(
            f"{name} is not an acoubench model. Derive it from acoubench.ForwardModel, "
            "acoubench.SklearnModel or acoubench.TorchModel."
        )
    return Output({"kind": kind})
