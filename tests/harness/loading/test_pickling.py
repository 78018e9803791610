import os
import subprocess
import sys
import threading

import pytest
import torch

from acoubench import InputError
from acoubench.harness import loading
from acoubench.harness.execution.executor import Resources
from acoubench.harness.execution.job import Context
from acoubench.harness.loading.pickling import pickle_object

CELL = """
import dataclasses, enum, os
import numpy as np
from acoubench import ForwardModel

WEIGHTS = np.arange(3.0)
NAMES = {"low", "middle", "high", "top"}

class Mode(enum.Enum):
    FAST = 1

@dataclasses.dataclass
class Options:
    depth: int = 4

def scale(x, factor=5):
    return x * factor if "low" in NAMES and x not in {"a", "b", "c"} else os.sep

class Mine(ForwardModel):
    options = Options()

    def fit(self, training):
        super().fit(training)
        self.mode = Mode.FAST, Mine

    def predict(self, designs):
        return scale(WEIGHTS) + 6
"""


def compute_cell_digest(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return pickle_object(namespace["Mine"], "Mine").digest


def test_digest_is_the_same_in_every_process_and_at_every_position(tmp_path):
    digests = set()
    for seed in (1, 2):
        (script := tmp_path / f"cell{seed}.py").write_text(
            "import os.path, numpy.fft\n" * (seed - 1)
            + CELL
            + "from acoubench.harness.loading.pickling import pickle_object\n"
            + "print(pickle_object(Mine, '').digest, pickle_object(Mine, '').digest)"
        )
        environment = os.environ | {"PYTHONHASHSEED": str(seed)}
        digests |= set(subprocess.check_output([sys.executable, script], env=environment).split())
    assert len(digests) == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [("3.0", "4.0"), ("top", "peak"), ("FAST = 1", "FAST = 2"), ("= 4", "= 8"), ("=5", "=7"),
     ("+ 6", "- 6"), ('"c"', '"d"'), ("os.sep", "os.name")],
)  # fmt: skip
def test_digest_changes_with_any_code_or_value_that_the_class_refers_to(old, new):
    assert compute_cell_digest(CELL) == compute_cell_digest(CELL + "UNRELATED = 1")
    assert compute_cell_digest(CELL) != compute_cell_digest(CELL.replace(old, new))


def test_digest_of_a_tensor_depends_on_its_values_and_not_on_its_address():
    tensors = [torch.tensor(value, dtype=torch.bfloat16) for value in (1, 1, 2)]
    first, equal, different = (pickle_object(tensor, "").digest for tensor in tensors)
    assert first == equal != different


def test_object_that_cannot_be_pickled_fails_only_when_a_worker_needs_it():
    locked = type("Locked", (), {"lock": threading.Lock()})
    name = loading.register_entry("solver", locked)
    assert loading.load_entry("solver", name) is locked
    context = Context({}, code=loading.CodeDigests()(("solver", name)))
    with Resources(1).open() as executor, pytest.raises(InputError, match=r"Locked .*lock"):
        executor.submit("module:function", context).result()
