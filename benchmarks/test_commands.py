"""Whole commands, start-up included, with the memory of all their processes.

    pytest benchmarks/test_commands.py -s

Times are wall-clock, so use an idle machine.
"""

from statistics import median

import pytest


@pytest.fixture
def measure_command(run_command):
    def measure_command(arguments, rounds=1):
        seconds, megabytes = zip(*(run_command(arguments) for _ in range(rounds)), strict=True)
        print(f"\nacoubench {arguments}: {median(seconds):.2f} s, {max(megabytes):,.0f} MB")

    return measure_command


@pytest.mark.parametrize("arguments", ["--help", "list", "simulate ring-maze"])
def test_short_command_time(measure_command, arguments):
    measure_command(arguments, rounds=5)


def test_quick_suite_time_uncached_and_cached(measure_command):
    measure_command("run quick")
    measure_command("run quick", rounds=5)


def test_plugin_new_and_check_time(measure_command):
    measure_command("plugin new my-silencer --kind structure")
    measure_command("plugin check mlp")


def test_plate_stack_build_time(measure_command):
    measure_command("dataset build plate-stack")
