"""The single COMSOL client of a worker process, and the translation of its exceptions."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from acoubench.harness.errors import InputError, UnavailableError
from acoubench.harness.logs import logger

MAX_MESSAGE_LENGTH = 300
# COMSOL's messages are in the language of its user interface.
LICENCE_PATTERN = re.compile(r"licen[cs]|lizenz|licenza|flexnet|许可证|ライセンス", re.IGNORECASE)


@contextmanager
def load_model(path: Path, cores: int | None, classkit: bool | None) -> Iterator[Any]:
    """Yield a new in-memory copy of the model at `path`, which is never saved."""
    client = _start_client(cores, classkit)
    try:
        with translate_errors(UnavailableError, f"COMSOL cannot load {path}"):
            model = client.load(path)
            # A solution saved in the file would be mistaken for that of every design.
            model.clear()
        yield model
    finally:
        _unload_models(client)


@contextmanager
def translate_errors(error_type: type[InputError], prefix: str) -> Iterator[None]:
    """Raise MPh's exceptions as `error_type`, and licence errors as `UnavailableError`."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        # The exceptions come from Java, and only their message identifies the cause.
        message = " ".join(f"{error} {error.__cause__ or ''}".split())
        excerpt = message[:MAX_MESSAGE_LENGTH].rstrip(".")
        if LICENCE_PATTERN.search(message):
            raise UnavailableError(
                f"COMSOL has no licence: {excerpt}. Free a seat, use fewer --jobs, "
                "or for a class-kit licence set classkit = true."
            ) from error
        raise error_type(f"{prefix}: {excerpt}.") from error


@cache
def _start_client(cores: int | None, classkit: bool | None) -> Any:
    # A worker's thread limit is meant for NumPy. COMSOL's limit is `cores`.
    for variable in ("OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.pop(variable, None)
    with translate_errors(UnavailableError, "COMSOL did not start"):
        import mph  # optional, and only a worker may import it

        if classkit is not None:  # otherwise the value in the user's MPh.ini applies
            mph.option("classkit", classkit)
        return mph.start(cores=cores) if cores else mph.start()


def _unload_models(client: Any) -> None:
    try:
        client.clear()
    except Exception as error:
        # The server has crashed, and MPh cannot start a second client in this process. Exiting
        # makes the pool retry the design in a new worker.
        logger.warning(f"Lost the connection to COMSOL: {error}")
        os._exit(1)
