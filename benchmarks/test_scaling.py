"""Each command and its Python call, at a base size and at ten times that.

    pytest benchmarks/test_scaling.py -s

It prints the rows of the table in docs/speed.md. A command's time includes start-up, and a call's
does not. Times are wall-clock, so use an idle machine.
"""

import time
from contextlib import chdir
from dataclasses import asdict, is_dataclass

import numpy as np
import pandas as pd
import pytest

import acoubench
from acoubench.datasets.registered import RegisteredDataset
from acoubench.harness.execution.record import Record
from acoubench.leaderboard.published import RESULTS_ROOT

TUBE = acoubench.Tube(l1=300, s1=85, l2=800, s2=85, thickness=50, width=100)
BASELINES = ["gaussian-process", "random-forest", "nearest-neighbours", "mean"]
(SURROGATE_PATH,) = RegisteredDataset.find("ring-maze").recipe_path.parent.glob(
    "ring-maze.*safetensors"
)
LOSSLESS_MAZE = "ring-maze[losses=false]"


class Inputs:
    """The files that the cases read, at `scale` times the base size. Each is made once."""

    def __init__(self, directory, scale):
        self.directory, self.scale = directory, scale

    def _create_once(self, name, create):
        if not (path := self.directory / name).exists():
            create(path)
        return path

    def write_designs(self, dataset, count):
        space, count = acoubench.load_dataset(dataset).space, count * self.scale
        rows = space.from_unit(np.random.default_rng(1).random((count, len(space))))
        table = pd.DataFrame(rows, columns=space.names)
        return self._create_once(
            f"{dataset}-{count}.csv", lambda path: table.to_csv(path, index=False)
        )

    def format_grid(self, start, stop, step):
        return f"{start}:{stop}:{step / self.scale}"

    @property
    def recipe(self):
        return {"size": 1000 * self.scale, "solver": "tmm", "seed": 1}

    @property
    def dataset(self):
        return self._create_once(
            "dataset.nc", lambda path: acoubench.build_dataset("ring-maze", path, **self.recipe)
        )

    @property
    def sweep(self):
        return self._create_once(
            "sweep.csv", lambda path: acoubench.export_dataset(self.dataset, path)
        )

    @property
    def run(self):
        options = {"dataset": self.dataset, "models": BASELINES}
        return self._create_once("run", lambda path: acoubench.run("quick", out=path, **options))

    @property
    def submission(self):
        return self._create_once("submission.zip", lambda path: acoubench.submit(self.run, path))

    @property
    def records(self):
        """Copies of a published summary, as tables of 25 entries."""

        def write_copies(path):
            for number in range(100 * self.scale):
                record.subject.update(model=f"entry-{number % 25}", split=f"split-{number // 25}")
                (path / str(number)).mkdir(parents=True)
                (path / str(number) / "summary.json").write_bytes(record.to_json())

        record = Record.load(
            next(RESULTS_ROOT.glob("forward/ring-maze*/main/quick/pps-net/*/*.json"))
        )
        return self._create_once("records", write_copies)

    @property
    def target(self):
        options = {"design": {"d": 1.3, "tw": 1.1}, "frequencies": self.format_grid(100, 1700, 5)}
        return self._create_once(
            "tl.csv", lambda path: acoubench.simulate(LOSSLESS_MAZE, out=path, **options)
        )

    @property
    def recording(self):
        """An empty tube, with two terminations."""
        table = pd.DataFrame({"frequency_hz": np.linspace(50, 1600, 3200 * self.scale)})
        positions = [-TUBE.l1 - TUBE.s1, -TUBE.l1, TUBE.l2, TUBE.l2 + TUBE.s2]
        for load, reflection in {"a": 0.05, "b": 0.2j}.items():
            for number, millimetres in enumerate(positions, 1):
                incident = np.exp(
                    -2j * np.pi * table.frequency_hz.to_numpy() * millimetres / 343_200
                )
                wave = incident + reflection / incident
                table[f"H{number}{load}_re"], table[f"H{number}{load}_im"] = wave.real, wave.imag
        return self._create_once("tube.csv", lambda path: table.to_csv(path, index=False))


# By the command and its base size: the arguments, which the command and the call share.
CASES = {
    ("simulate", "50 mazes"): lambda inputs: (
        "ring-maze",
        {"designs": inputs.write_designs("ring-maze", 50), "out": "tl.csv"},
    ),
    ("simulate", "50 stacks"): lambda inputs: (
        "plate-stack",
        {"designs": inputs.write_designs("plate-stack-mini", 50), "out": "tl.csv"},
    ),
    ("simulate", "a maze, 321 frequencies"): lambda inputs: (
        "ring-maze",
        {"frequencies": inputs.format_grid(100, 1700, 5), "out": "tl.csv"},
    ),
    ("simulate", "a stack, 1,000 frequencies"): lambda inputs: (
        "plate-stack",
        {"frequencies": inputs.format_grid(1, 1000, 1), "out": "tl.csv"},
    ),
    ("simulate", "a stack, 4 layers"): lambda inputs: (
        f"plate-stack[layers={4 * inputs.scale}]",
        {"out": "tl.csv"},
    ),
    ("dataset build", "1,000 mazes by `tmm`"): lambda inputs: (
        "ring-maze",
        {"out": "dataset.nc", **inputs.recipe},
    ),
    ("dataset sample", "1,000 stacks"): lambda inputs: (
        "plate-stack",
        {"size": 1000 * inputs.scale, "out": "designs.txt"},
    ),
    ("dataset info", "1,000 designs"): lambda inputs: (inputs.dataset, {}),
    ("dataset verify", "1,000 designs"): lambda inputs: (inputs.dataset, {}),
    ("dataset export", "1,000 designs"): lambda inputs: (inputs.dataset, {"out": "dataset.csv"}),
    ("dataset import", "321,000 rows"): lambda inputs: (inputs.sweep, {"out": "dataset.nc"}),
    ("run", "4 baselines, 1,000 designs"): lambda inputs: (
        "quick",
        {"dataset": inputs.dataset, "models": BASELINES},
    ),
    ("predict", "1,000 designs"): lambda inputs: (
        SURROGATE_PATH,
        {"designs": inputs.write_designs("ring-maze", 1000), "out": "tl.csv"},
    ),
    ("design", "a target of 321 points"): lambda inputs: (LOSSLESS_MAZE, {"target": inputs.target}),
    ("tube", "3,200 frequencies"): lambda inputs: (
        inputs.recording,
        {"tube": TUBE, "out": "tl.csv"},
    ),
    ("leaderboard", "100 records"): lambda inputs: (inputs.records, {"out": "output"}),
    ("submit", "4 entries, 100 test designs"): lambda inputs: (inputs.run, {}),
    ("verify", "the same"): lambda inputs: (inputs.submission, {"datasets": [inputs.dataset]}),
    ("reproduce", "the same"): lambda inputs: (
        inputs.submission,
        {"datasets": [inputs.dataset], "seed": 0},
    ),
}
FUNCTION_NAMES = {
    "dataset build": "build_dataset",
    "dataset sample": "sample_designs",
    "dataset info": "dataset_info",
    "dataset verify": "verify_dataset",
    "dataset export": "export_dataset",
    "dataset import": "import_dataset",
    "tube": "reduce_tube",
    "leaderboard": "build_leaderboard",
}


def iterate_flags(options):
    for name, value in options.items():
        if is_dataclass(value):
            yield from iterate_flags(asdict(value))
        elif value is not None:
            for item in value if isinstance(value, list) else [value]:
                yield f"--{name.removesuffix('s') if isinstance(value, list) else name} {item}"


@pytest.fixture(scope="module")
def scaled_inputs(tmp_path_factory):
    return [Inputs(tmp_path_factory.mktemp("inputs"), scale) for scale in (1, 10)]


@pytest.mark.parametrize(("command", "size"), CASES)
def test_time_and_memory_at_base_and_tenfold_size(
    command, size, scaled_inputs, run_command, tmp_path_factory
):
    def time_command(source, options):
        line = " ".join([command, str(source), *iterate_flags(options)])
        return run_command(line, tmp_path_factory.mktemp("command"))

    def time_call(source, options):
        with chdir(tmp_path_factory.mktemp("call")):
            start_time = time.perf_counter()
            getattr(acoubench, FUNCTION_NAMES.get(command, command))(source, **options)
            return time.perf_counter() - start_time

    arguments = [CASES[command, size](inputs) for inputs in scaled_inputs]
    seconds, megabytes = zip(*(time_command(*scaled) for scaled in arguments), strict=True)
    time_call(*arguments[0])  # imports what it needs
    call_seconds = [time_call(*scaled) for scaled in arguments]
    cells = [f"{small:.2g}, {large:.2g}" for small, large in (seconds, call_seconds)]
    memory = ", ".join(f"{peak:,.0f}" for peak in megabytes)
    print("\n|", " | ".join([f"`{command}`", size, *cells, memory]), "|")
