"""A long table of 3 million rows to a netCDF file, against pandas and xarray doing the same.

    pytest benchmarks/test_import.py -s

Each case runs in a new process, and prints that process's CPU seconds and peak memory. The peer
is given the layout and validates nothing. The target is at most 1.2 times its CPU time.
"""

import os
import subprocess
import sys

import numpy as np
import pytest

DESIGNS, FREQUENCIES = 3000, 1000

PROGRAMS = {
    "acoubench": "import acoubench; acoubench.import_dataset('sweep.csv', out='acoubench.nc')",
    "pandas": """
import pandas, xarray
table = pandas.read_csv('sweep.csv')
wide = table.pivot(index=list(table.columns[:-2]), columns='frequency_hz', values='tl_db')
x, tl = wide.index.to_frame().to_numpy(), wide.to_numpy('f4')
xarray.Dataset({'x': (('d', 'p'), x), 'tl': (('d', 'f'), tl)}).to_netcdf('pandas.nc')
""",
}


@pytest.fixture(scope="module", params=[(3, 16), (29, 1)], ids=["3 parameters", "29 parameters"])
def input_directory(request, tmp_path_factory):
    """Three parameters in full precision, or as many as the plate stack has, on 0.1 mm steps."""
    parameters, decimals = request.param
    generator, input_directory = np.random.default_rng(0), tmp_path_factory.mktemp("import")
    row_templates = [f",{frequency},%.9g\n" for frequency in range(1, FREQUENCIES + 1)]
    with (input_directory / "sweep.csv").open("w") as file:
        file.write("".join(f"a{j}," for j in range(parameters)) + "frequency_hz,tl_db\n")
        for design in generator.uniform(1, 30, (DESIGNS, parameters)).round(decimals).tolist():
            prefix = ",".join(map(str, design))
            file.write(
                (prefix + prefix.join(row_templates)) % tuple(generator.uniform(0, 60, FREQUENCIES))
            )
    yield input_directory
    (input_directory / "sweep.csv").unlink()


@pytest.mark.benchmark(group="import of 3 million rows")
@pytest.mark.parametrize("name", PROGRAMS)
def test_long_table(benchmark, input_directory, name):
    def run_program():
        environment = os.environ | {"ACOUBENCH_HOME": str(input_directory), "OMP_NUM_THREADS": "1"}
        child = subprocess.Popen(
            [sys.executable, "-c", PROGRAMS[name]], cwd=input_directory, env=environment
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        assert child.returncode == 0
        return usage

    usage = benchmark.pedantic(run_program, rounds=1)

    metrics = {"cpu_seconds": usage.ru_utime + usage.ru_stime, "peak_mb": usage.ru_maxrss / 1024}
    benchmark.extra_info.update(metrics)
    print(f"\n{name}: {metrics['cpu_seconds']:.1f} CPU seconds, {metrics['peak_mb']:.0f} MB")
