"""Seeds, thread counts and deterministic algorithms, so that a job's results repeat."""

import os
import random
import sys

import numpy as np
from threadpoolctl import threadpool_limits


def seed_everything(seed: int) -> None:
    """Seed the global random generators. Call it after the model's module is imported."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (models may draw from the global generator)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def reset_process(seed: int, threads: int, device: str = "cpu") -> None:
    """Reset the global state that an earlier job in this worker may have changed."""
    threadpool_limits(threads)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(threads)
        torch.set_default_dtype(torch.float32)
        torch.set_grad_enabled(True)
    _configure_deterministic_algorithms(device)
    seed_everything(seed)


def _configure_deterministic_algorithms(device: str) -> None:
    """Enable them on CUDA only: CPU kernels repeat without them, and run slower with them."""
    uses_cuda = device.startswith("cuda")
    if uses_cuda:
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch = sys.modules.get("torch")
    if torch is None:
        return
    if uses_cuda != torch.are_deterministic_algorithms_enabled():  # the setter is slow to import
        # An operation with no deterministic kernel warns, so a third party's model still runs.
        torch.use_deterministic_algorithms(uses_cuda, warn_only=uses_cuda)
        # With `warn_only`, the fused attention kernels keep their nondeterministic gradients.
        torch.backends.cuda.enable_flash_sdp(not uses_cuda)
        torch.backends.cuda.enable_mem_efficient_sdp(not uses_cuda)
        torch.backends.cuda.enable_cudnn_sdp(not uses_cuda)
    if uses_cuda:
        torch.backends.cudnn.deterministic = True
        torch.backends.cudnn.benchmark = False
