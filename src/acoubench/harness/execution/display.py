"""Progress bars and notices, on standard error."""

import sys
import time
from typing import Self

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)

from acoubench.harness.logs import logger
from acoubench.harness.terminal import escape_control_characters

LOG_INTERVAL_SECONDS = 10


class Display:
    """An overall progress bar with a time estimate, and a bar for each job that reports progress.

    If standard error is no terminal, a line is logged every `LOG_INTERVAL_SECONDS` instead.
    """

    def __init__(self, title: str, total: int) -> None:
        self._title, self._total, self._finished_count = title, total, 0
        self._start_time = self._last_log_time = time.monotonic()
        # A notebook's kernel sets FORCE_COLOR, and rich's bars there would need ipywidgets.
        console = Console(stderr=True, force_jupyter=False, force_terminal=sys.stderr.isatty())
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            console=console,
            transient=True,
            disable=not console.is_terminal,
            redirect_stdout=False,
            speed_estimate_period=600,
        )
        self._overall_bar = self._bars.add_task(escape_control_characters(title), total=total)
        self._job_bars: dict[str, TaskID] = {}
        self._logged_notices: set[str] = set()

    def __enter__(self) -> Self:
        if not self._bars.disable:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bars.disable:
            self._bars.stop()

    def log_once(self, text: str) -> None:
        if text not in self._logged_notices:
            self._logged_notices.add(text)
            logger.info(f"{self._title}: {text}")

    def progress(self, key: str, label: str, fraction: float) -> None:
        if key not in self._job_bars:
            self._job_bars[key] = self._bars.add_task(
                f"  {escape_control_characters(label)}", total=1
            )
        self._bars.update(self._job_bars[key], completed=fraction)

    def finish(self, key: str) -> None:
        if key in self._job_bars:
            self._bars.remove_task(self._job_bars.pop(key))
        self._bars.advance(self._overall_bar)
        self._finished_count += 1
        now = time.monotonic()
        if self._bars.disable and now - self._last_log_time > LOG_INTERVAL_SECONDS:
            self._last_log_time = now
            remaining = (now - self._start_time) * (self._total / self._finished_count - 1)
            estimate = f"{remaining / 60:.0f} min" if remaining > 90 else f"{remaining:.0f} s"
            logger.info(
                f"{self._title}: {self._finished_count} of {self._total} jobs done, "
                f"about {estimate} left"
            )
