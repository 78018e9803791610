"""Checks of the entries that are TOML files: dataset recipes and suites."""

from acoubench.datasets.registered import RegisteredDataset, is_file_name
from acoubench.harness import loading
from acoubench.tasks.suites import read_suite

from .base import Check, Checks


def check_dataset(name: str) -> Checks:
    yield Check("recipe", "Correct the recipe's TOML file, and include it in the package.")
    registered = RegisteredDataset.find(name)
    registered.recipe.get_space(registered.simulator.structure)


def check_suite(name: str) -> Checks:
    yield Check("tables", "Correct the suite's TOML file, and include it in the package.")
    for task in read_suite(name, {}):
        if not is_file_name(task.dataset):
            loading.check_name("dataset", task.dataset)
        for kind, entry in task.get_named_entries():
            loading.check_name(kind, loading.register_entry(kind, entry))
