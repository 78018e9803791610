import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest


@pytest.fixture
def run_command(tmp_path):
    """Run a command with an empty cache. Returns its wall time, and its processes' peak MB."""
    environment = os.environ | {"ACOUBENCH_HOME": str(tmp_path / "home")}

    def run_command(arguments, directory=tmp_path):
        start_time, peak_bytes = time.perf_counter(), 0
        command = [sys.executable, "-m", "acoubench", *arguments.split()]
        process = psutil.Popen(command, cwd=directory, env=environment, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                processes = [process, *process.children(recursive=True)]
                peak_bytes = max(peak_bytes, sum(member.memory_info().rss for member in processes))
            time.sleep(0.01 if time.perf_counter() - start_time < 2 else 0.1)
        assert process.returncode == 0
        return time.perf_counter() - start_time, peak_bytes / 2**20

    return run_command
