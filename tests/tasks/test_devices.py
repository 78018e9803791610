import pytest

from acoubench import InputError
from acoubench.harness.execution.executor import Resources
from acoubench.tasks import devices

PROTOCOLS = ("quick", "standard", "paper")


@pytest.mark.parametrize(
    ("device", "has_cuda", "expected"),
    [
        ("auto", True, ["cpu", "cpu", "cuda"]),
        ("auto", False, ["cpu"] * 3),
        ("cpu", True, ["cpu"] * 3),
        ("cuda", True, ["cuda"] * 3),
    ],
)
def test_budgeted_protocols_use_cuda_only_on_request(monkeypatch, device, has_cuda, expected):
    monkeypatch.setattr(devices, "_is_cuda_available", lambda resources: has_cuda)
    assert list(devices.select_devices(device, PROTOCOLS, Resources()).values()) == expected


def test_budgeted_protocols_do_not_probe_for_cuda(monkeypatch):
    monkeypatch.delattr(devices, "_is_cuda_available")
    assert devices.select_devices("auto", ["quick"], Resources()) == {"quick": "cpu"}


@pytest.mark.parametrize(("device", "message"), [("cuda", "no CUDA device"), ("gpu", "Unknown")])
def test_unusable_device_is_rejected(monkeypatch, device, message):
    monkeypatch.setattr(devices, "_is_cuda_available", lambda resources: False)
    with pytest.raises(InputError, match=message):
        devices.select_devices(device, PROTOCOLS, Resources())


@pytest.mark.parametrize(
    ("jobs", "used", "expected"),
    [(None, ["cpu", "cuda"], 1), (4, ["cuda"], 4), (None, ["cpu"], None)],
)
def test_cuda_run_defaults_to_one_worker(jobs, used, expected):
    assert devices.limit_cuda_workers(Resources(jobs), used).jobs == expected
