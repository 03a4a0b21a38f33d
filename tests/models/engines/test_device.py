"""Device selection, with a mocked GPU."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from seqdemo.errors import UserError
from seqdemo.models.engines import device, torch_engine

select_uncached_device = device.select_device.__wrapped__


@pytest.fixture(autouse=True)
def mock_gpu(monkeypatch):
    monkeypatch.delenv("SEQDEMO_DEVICE", raising=False)
    monkeypatch.setattr(device, "_query_nvidia_gpu_name", lambda: "RTX 4090")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(device, "_run_test_kernel", lambda kind: None)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "RTX 4090")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)


def test_selects_available_gpu():
    assert select_uncached_device().description == "RTX 4090 · torch fp16"
    assert select_uncached_device().warning is None


def test_warns_about_gpu_with_cpu_only_torch(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", None)
    selected_device = select_uncached_device()
    assert selected_device.kind == "cpu"
    assert selected_device.warning.code == "models.gpu_without_cuda"
    assert "RTX 4090" in selected_device.warning
    assert "pip install" in selected_device.warning


def test_warns_about_gpu_with_old_driver(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    selected_device = select_uncached_device()
    assert (selected_device.kind, selected_device.warning.code) == ("cpu", "models.gpu_unavailable")


def test_falls_back_to_cpu_if_gpu_has_no_kernels(monkeypatch):
    def raise_kernel_error(kind):
        raise RuntimeError("CUDA error: no kernel image is available\nStack trace")

    monkeypatch.setattr(device, "_run_test_kernel", raise_kernel_error)
    selected_device = select_uncached_device()
    assert selected_device.kind == "cpu"
    assert "(CUDA error: no kernel image is available)" in selected_device.warning


def test_engines_and_training_share_one_mps_lock(monkeypatch):
    monkeypatch.setattr(device, "select_device", lambda: device.Device("mps"))
    monkeypatch.setattr(torch_engine, "collate", lambda inputs, kind: inputs)
    was_lock_free = []

    def use_device(batch=None):
        with ThreadPoolExecutor(1) as other_thread:
            acquisition = other_thread.submit(device.get_device_lock("mps").acquire, False)
        was_lock_free.append(acquisition.result())
        return torch.zeros(1, 2)

    list(torch_engine.TorchEngine(use_device, "mps").run([{"ids": [0]}]))
    device.hold_device_lock(use_device)()
    assert was_lock_free == [False, False]


@pytest.mark.parametrize(
    ("name", "value"), [("SEQDEMO_DEVICE", "cpu"), ("SPACES_ZERO_GPU", "true")]
)
def test_environment_variable_forces_cpu(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert select_uncached_device().description == "CPU · ONNX Runtime int8"


def test_rejects_invalid_device(monkeypatch):
    monkeypatch.setenv("SEQDEMO_DEVICE", "tpu")
    with pytest.raises(UserError, match="'tpu'") as raised:
        select_uncached_device()
    assert raised.value.code == "models.invalid_device"
