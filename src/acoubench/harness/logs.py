"""The logger `acoubench`, which reports progress and notices on standard error."""

import logging

from .terminal import print_text


class _StandardErrorHandler(logging.Handler):
    """Resolves `sys.stderr` for each record, because progress bars and notebooks replace it."""

    def emit(self, record: logging.LogRecord) -> None:
        print_text(self.format(record), err=True)


logger = logging.getLogger("acoubench")
logger.addHandler(_StandardErrorHandler())
logger.setLevel(logging.INFO)
logger.propagate = False
