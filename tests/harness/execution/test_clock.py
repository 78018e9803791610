import time

import pytest

from acoubench.harness.execution import clock


def test_clock_excludes_runqueue_wait(tmp_path, monkeypatch):
    schedstat = tmp_path / "schedstat"
    monkeypatch.setattr(clock, "SCHEDSTAT_PATH", schedstat)
    monkeypatch.setattr(time, "perf_counter", lambda: 10.0)
    assert clock.get_time_excluding_runqueue_wait() == 10
    schedstat.write_text("4000000000 2500000000 17\n")
    assert clock.get_time_excluding_runqueue_wait() == pytest.approx(7.5)


def test_clock_excludes_a_wait_between_its_two_readings(tmp_path, monkeypatch):
    schedstat = tmp_path / "schedstat"
    schedstat.write_text("0 0 0")

    def read_counter_after_wait():
        schedstat.write_text("0 5000000000 1")
        return 5.0

    monkeypatch.setattr(clock, "SCHEDSTAT_PATH", schedstat)
    monkeypatch.setattr(clock.time, "perf_counter", read_counter_after_wait)
    assert clock.get_time_excluding_runqueue_wait() == 0
