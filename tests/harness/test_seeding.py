import os

import torch

from acoubench.harness.seeding import reset_process


def get_determinism_settings():
    return (
        torch.are_deterministic_algorithms_enabled(),
        not torch.backends.cuda.mem_efficient_sdp_enabled(),
        not torch.backends.cuda.flash_sdp_enabled(),
    )


def test_deterministic_algorithms_are_enabled_for_cuda_jobs_only(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    try:
        reset_process(0, 1, "cuda")
        assert get_determinism_settings() == (True, True, True)
        assert (torch.backends.cudnn.deterministic, torch.backends.cudnn.benchmark) == (True, False)
        assert os.environ["CUBLAS_WORKSPACE_CONFIG"] == ":4096:8"
    finally:
        reset_process(0, 1, "cpu")
    assert get_determinism_settings() == (False, False, False)
