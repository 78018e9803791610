"""The fitted forward models that other entries and tasks depend on."""

from acoubench.datasets.dataset import Dataset
from acoubench.harness import loading, registry
from acoubench.harness.contracts import Aids
from acoubench.harness.errors import InputError
from acoubench.harness.execution.job import Context, Job
from acoubench.harness.spec import Spec
from acoubench.records.fitted_model import FILE_NAME, FittedModel, load_model_from_bytes
from acoubench.simulation.evaluator import BudgetedEvaluator

from .forward_fit import create_forward_fit_job
from .planner import Planner
from .settings import FitSettings

SURROGATE_OPTIONS = ("surrogate", "decoder")


def get_surrogate_name(model: str) -> str | None:
    """Return the forward model that `model` names in an option, or else in its `Entry`."""
    spec = Spec.parse(model)
    entries = {entry.name: entry for entry in registry.get_entries("model")}
    options = [spec.options[option] for option in SURROGATE_OPTIONS if option in spec.options]
    default = entries[spec.name].surrogate if spec.name in entries else None
    if not (text := options[0] if options else default):
        return None
    loading.check_name("model", text)
    surrogate = Spec.parse(text)
    if surrogate.name in entries and entries[surrogate.name].task != "forward":
        raise InputError(f"{model} needs a forward model, and {surrogate.name} is not one.")
    return str(surrogate)


def plan_surrogate(
    planner: Planner, dataset: Dataset, settings: FitSettings
) -> tuple[FitSettings, dict[str, Job]]:
    """Return `settings` with the surrogate of its model, and the dependency that fits it, if any.

    That job is the forward task's own, so a surrogate is fitted once for all tables that use it.
    """
    if not (surrogate := get_surrogate_name(settings.model)):
        return settings, {}
    job = create_forward_fit_job(
        planner, dataset, settings.split, settings.protocol, surrogate, settings.seed
    )
    return settings.model_copy(update={"surrogate": surrogate}), {"surrogate": job}


def compute_entry_digest(planner: Planner, model: str, *other_models: str | None) -> str:
    """Return the digest of the code of `model`, its surrogate and `other_models`."""
    names = filter(None, [model, get_surrogate_name(model), *other_models])
    return planner.compute_code_digest(*(("model", name) for name in names))


def load_dependency_model(context: Context, name: str, model: str) -> FittedModel:
    """Load `model` from the job's dependency `name`, checking the file against its record."""
    record = context.dependencies[name]
    path = record.path.with_name(FILE_NAME)
    return load_model_from_bytes(record.read(FILE_NAME), path, model, context.settings.device)


def load_surrogate(context: Context[FitSettings]) -> FittedModel | None:
    model = context.settings.surrogate
    return load_dependency_model(context, "surrogate", model) if model else None


def create_aids(surrogate: FittedModel | None, evaluator: BudgetedEvaluator) -> Aids:
    return Aids(surrogate.model if surrogate else None, evaluator.is_feasible)
