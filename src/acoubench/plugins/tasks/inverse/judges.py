"""Selecting the forward model that scores designs on a dataset without a solver."""

from collections.abc import Sequence

from acoubench.harness import loading
from acoubench.harness.errors import InputError
from acoubench.harness.spec import Spec
from acoubench.tasks.surrogates import get_surrogate_name

# In order of preference. None is differentiable, so no built-in entry can optimize through one.
DEFAULT_JUDGES = ("gaussian-process", "random-forest", "nearest-neighbours")


def select_judge(requested: str | None, models: Sequence[str]) -> str:
    """Return `requested`, or else the first of `DEFAULT_JUDGES` that is no entry's surrogate.

    Options are ignored, because two fits of one model to the same data share its errors.

    Raises:
        InputError: If every candidate is the surrogate of one of `models`.
    """
    if requested:
        loading.check_name("model", requested)
    users = {_identify_code(name): model for model in models if (name := get_surrogate_name(model))}
    candidates = [requested] if requested else DEFAULT_JUDGES
    for judge in candidates:
        if _identify_code(judge) not in users:
            return judge
    raise InputError(
        f"The judge {candidates[0]} is the surrogate of {users[_identify_code(candidates[0])]}, "
        "which would score its own designs. In the inverse table, name a forward model that no "
        'entry uses: judge = "NAME".'
    )


def _identify_code(model: str) -> tuple[object, str]:
    spec = Spec.parse(model)
    return spec.file and spec.file.resolve(), spec.name.rpartition(":")[2]
