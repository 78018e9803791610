"""Selecting the torch device of each protocol."""

import ctypes
import sys
from collections.abc import Collection
from dataclasses import replace

from acoubench.harness.contracts import ProtocolName
from acoubench.harness.errors import InputError, make_unknown_name_error
from acoubench.harness.execution.executor import Resources
from acoubench.harness.execution.job import Context, Output, to_json_object

DEVICES = ("auto", "cpu", "cuda")
# The other protocols have an allowance in CPU seconds, and models too small to gain from a GPU.
UNBUDGETED_PROTOCOL: ProtocolName = "paper"


def select_devices(
    device: str, protocols: Collection[ProtocolName], resources: Resources
) -> dict[ProtocolName, str]:
    """Return the device of each of `protocols`. `auto` selects CUDA only for `paper`."""
    if device not in DEVICES:
        raise make_unknown_name_error("device", device, DEVICES)
    if device == "cuda" and not _is_cuda_available(resources):
        raise InputError("PyTorch finds no CUDA device here. Use --device cpu.")
    devices = dict.fromkeys(protocols, "cuda" if device == "cuda" else "cpu")
    if device == "auto" and UNBUDGETED_PROTOCOL in protocols and _is_cuda_available(resources):
        devices[UNBUDGETED_PROTOCOL] = "cuda"
    return devices


def limit_cuda_workers(resources: Resources, devices: Collection[str]) -> Resources:
    """Default to one local worker if CUDA is used, because each worker opens its own context."""
    if "cuda" in devices and resources.jobs is None and not resources.scheduler:
        return replace(resources, jobs=1)
    return resources


def _is_cuda_available(resources: Resources) -> bool:
    """Ask a worker, which keeps torch out of this process."""
    if not resources.scheduler and not _has_cuda_driver():
        return False
    with resources.open() as executor:
        outcome = executor.submit(f"{__name__}:run_cuda_probe", Context({})).result()
    return bool(to_json_object(outcome.output.result).get("available"))


def _has_cuda_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def run_cuda_probe(context: Context) -> Output:
    import torch

    return Output({"available": torch.cuda.is_available()})
