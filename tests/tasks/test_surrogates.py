from types import SimpleNamespace

import pytest

import acoubench
from acoubench import InputError
from acoubench.harness.execution.job import Context
from acoubench.harness.execution.record import Record
from acoubench.tasks.surrogates import get_surrogate_name, load_surrogate


def test_surrogate_comes_from_an_option_or_the_entry():
    assert get_surrogate_name("nearest-design") is None
    assert get_surrogate_name("tandem") == "pps-net"
    assert get_surrogate_name("tandem[decoder=mlp[width=8,depth=2]]") == "mlp[depth=2,width=8]"
    with pytest.raises(InputError, match="needs a forward model"):
        get_surrogate_name("neural-adjoint[surrogate=cvae]")
    with pytest.raises(InputError, match="Did you mean pps-net"):
        get_surrogate_name("tandem[decoder=ppsnet]")


def test_surrogate_replaced_by_another_valid_model_is_rejected(coarse_maze, tmp_path):
    options = {"dataset": coarse_maze(60), "split": "main", "seeds": 2, "out": tmp_path, "jobs": 1}
    first, second = (row.path for row in acoubench.run("quick", models="mean", **options).rows)
    settings = SimpleNamespace(surrogate="mean", device="cpu")
    context = Context(settings, {}, {"surrogate": Record.load(first.with_name("fit.json"))})
    assert load_surrogate(context).entry == "mean"
    second.with_name("model.safetensors").replace(first.with_name("model.safetensors"))
    with pytest.raises(InputError, match="has changed"):
        load_surrogate(context)
