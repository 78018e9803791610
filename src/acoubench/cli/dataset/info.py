import json
from typing import TYPE_CHECKING

import typer

from acoubench.cli.options import DatasetName, Json
from acoubench.harness.terminal import print_text

if TYPE_CHECKING:
    from acoubench.datasets.info import ParameterInfo

app = typer.Typer()


@app.command("info")
def info_command(dataset: DatasetName, as_json: Json = False) -> None:
    """Describe a dataset: its parameters, grid, splits and origin."""
    from acoubench.cli.output import print_table
    from acoubench.datasets.info import dataset_info

    info = dataset_info(dataset)
    if as_json:
        print_text(json.dumps(info, indent=2))
        return
    scalars = {name: value for name, value in info.items() if isinstance(value, str | int | float)}
    print_table(["", ""], ([name.replace("_", " "), value] for name, value in scalars.items()))
    if parameters := info.get("parameters"):
        print_text()
        header = ["parameter", "low", "high", "unit", "step", "levels"]
        print_table(header, map(_format_parameter_row, parameters))
    if splits := info.get("splits"):
        print_text()
        print_table(
            ["split", "train", "validation", "test"],
            ([name, *counts.values()] for name, counts in splits.items()),
        )


def _format_parameter_row(parameter: "ParameterInfo") -> list[object]:
    low, high = (f"{bound:g}" for bound in (parameter["low"], parameter["high"]))
    levels = ", ".join(f"{level:g}" for level in parameter["levels"])
    return [parameter["name"], low, high, parameter["unit"], parameter["step"], levels]
