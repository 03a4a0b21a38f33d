"""Selection of the compute device."""

import os
import platform
import shutil
import subprocess
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, wraps

import numpy as np

from seqdemo.errors import Message, UserError

_MIN_INT8_HIDDEN_SIZE = 256  # in a narrower encoder, quantizing costs what the products gain
_MPS_LOCK = threading.RLock()
_CUDA_INSTALL_COMMAND = (
    "pip install --force-reinstall torch==2.13.0 --index-url https://download.pytorch.org/whl/cu130"
)


@dataclass(frozen=True)
class Device:
    """A compute device.

    Attributes:
        kind: The torch device type: "cpu", "cuda" or "mps".
        name: The display name.
        warning: Why a GPU of this machine is not used, with the remedy.
    """

    kind: str
    name: str = "CPU"
    warning: Message | None = None

    @property
    def description(self) -> str:
        """The device's name, with its inference engine and precision."""
        engine = "ONNX Runtime int8" if self.kind == "cpu" else "torch fp16"
        return f"{self.name} · {engine}"


@cache
def select_device() -> Device:
    """Return a usable GPU, or else the CPU. SEQDEMO_DEVICE=cpu forces the CPU.

    Raises:
        UserError: SEQDEMO_DEVICE is neither "auto" nor "cpu".
    """
    requested_device = os.environ.get("SEQDEMO_DEVICE", "auto").lower() or "auto"
    if requested_device not in ("auto", "cpu"):
        raise UserError("models.invalid_device", value=requested_device)
    # ZeroGPU always reports CUDA as available, but allocates a GPU only to short forked calls.
    if requested_device == "cpu" or os.environ.get("SPACES_ZERO_GPU"):
        return Device("cpu")
    gpu_name = _query_nvidia_gpu_name()
    is_apple_silicon = platform.system() == "Darwin" and platform.machine() == "arm64"
    if not gpu_name and not is_apple_silicon:
        return Device("cpu")  # avoids importing torch, which takes seconds
    import torch

    if gpu_name and torch.version.cuda is None:
        warning = Message("models.gpu_without_cuda", gpu=gpu_name, command=_CUDA_INSTALL_COMMAND)
        return Device("cpu", warning=warning)
    if gpu_name and not torch.cuda.is_available():
        warning = Message("models.gpu_unavailable", gpu=gpu_name, version=torch.version.cuda)
        # An empty or negative CUDA_VISIBLE_DEVICES hides the GPU on purpose.
        is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
        return Device("cpu", warning=None if is_hidden else warning)
    if not gpu_name and not torch.backends.mps.is_available():
        return Device("cpu")
    kind = "cuda" if gpu_name else "mps"
    try:
        _run_test_kernel(kind)
        return Device(kind, torch.cuda.get_device_name() if gpu_name else "Apple GPU")
    except RuntimeError as error:
        detail = str(error).partition("\n")[0]
        warning = Message("models.gpu_kernel_failed", gpu=gpu_name or "Apple GPU", detail=detail)
        return Device("cpu", warning=warning)


def _run_test_kernel(kind: str) -> None:
    """Raise RuntimeError if torch has no kernels for a GPU that it reports as available."""
    import torch

    with get_device_lock(kind):
        (torch.ones(1, device=kind) + 1).item()


def get_device_lock(kind: str) -> "threading.RLock":
    """Return the lock for work on a device of this `kind`.

    Two threads on MPS can abort the process, so all work on it shares one lock. On other devices,
    each caller gets a new lock.
    """
    return _MPS_LOCK if kind == "mps" else threading.RLock()


def hold_device_lock[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Decorate `function`, which uses the selected device outside an engine, to hold its lock."""

    @wraps(function)
    def call_with_lock(*args: P.args, **kwargs: P.kwargs) -> T:
        with get_device_lock(select_device().kind):
            return function(*args, **kwargs)

    return call_with_lock


def has_cpu_feature(feature: str) -> bool:
    """Return whether the CPU supports `feature`, as numpy names it (such as "AVX512VNNI")."""
    features = np._core._multiarray_umath.__cpu_features__  # type: ignore[attr-defined]
    return bool(features.get(feature))


def is_int8_training_faster(kind: str, hidden_size: int) -> bool:
    """Return whether int8 products speed up training on the device `kind`, at `hidden_size`."""
    return kind == "cpu" and hidden_size >= _MIN_INT8_HIDDEN_SIZE and has_cpu_feature("AVX2")


def _query_nvidia_gpu_name() -> str | None:
    if not (executable := shutil.which("nvidia-smi")):
        return None
    command = [executable, "--query-gpu=name", "--format=csv,noheader"]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    return process.stdout.strip().partition("\n")[0] if process.returncode == 0 else None
