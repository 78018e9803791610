"""An ablation of resonance-net: short fits at equal allowances, on validation data.

    pytest benchmarks/test_resonance_net.py -s

The plate cases build the `plate-stack` dataset if it is not in the cache.
"""

import time
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

import acoubench
from acoubench.harness.contracts import Problem, Training
from acoubench.plugins.metrics.errors import compute_relative_l2
from acoubench.plugins.models.forward.mlp import Mlp
from acoubench.plugins.models.forward.pps_net import PpsNet
from acoubench.plugins.models.forward.resonance_net import ResonanceNet
from acoubench.plugins.models.forward.resonance_net.encoder import MessagePassing

pytestmark = pytest.mark.benchmark(timer=time.process_time)
torch.set_num_threads(1)


class WithoutGroups(ResonanceNet):
    def network(self, problem):
        return super().network(replace(problem, space=replace(problem.space, groups=())))


class WithoutMessages(ResonanceNet):
    def network(self, problem):
        cascade = super().network(problem)
        layers = (
            layer for layer in cascade.encoder.layers if not isinstance(layer, MessagePassing)
        )
        cascade.encoder.layers = nn.Sequential(*layers)
        return cascade


ALLOWANCES = {"ring-maze": 12.0, "plate-stack": 30.0}
VARIANTS = {
    "default": ResonanceNet,
    "adamw": lambda: ResonanceNet(optimiser="adamw"),
    "order-1": lambda: ResonanceNet(order=1),
    "poles-4": lambda: ResonanceNet(poles=4),
    "without-messages": WithoutMessages,
    "without-groups": WithoutGroups,
    "pps-net": PpsNet,
    "mlp": Mlp,
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("name", ALLOWANCES)
def test_validation_error_of_each_variant(benchmark, name, variant):
    dataset = acoubench.load_dataset(name)
    if variant.startswith("without") and not dataset.space.groups:
        pytest.skip("The same as the default, as there are no groups.")
    problem, model = Problem(dataset.space, dataset.frequencies), VARIANTS[variant]()
    train, validation = (dataset.samples("main", part) for part in ("train", "validation"))
    benchmark.group = name
    benchmark.pedantic(model.fit, [Training(problem, train, validation, ALLOWANCES[name])])
    truth, predicted = validation.spectra, model.predict(validation.designs)
    mae = float(np.abs(predicted - truth).mean())
    relative = compute_relative_l2(truth, predicted, problem.frequencies, problem.tolerances)
    benchmark.extra_info.update(mae=mae, relative_l2=relative, steps=model.report()["steps"])
    print(f"\n{name}, {variant}: MAE {mae:.3f} dB, relative error {relative:.2f}%")
