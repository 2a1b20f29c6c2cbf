"""Where a network runs, and in what precision."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from mwe_common.choices import Device
from mwe_common.errors import DeviceLostError, UnavailableError

# Only torch's allocator raises OutOfMemoryError. The driver and the libraries allocate for themselves too.
_OUT_OF_MEMORY = re.compile(r"CUDA( driver)? error: out of memory|_STATUS_\w*ALLOC(ATION)?_FAILED")
_GPU_FAULT = re.compile(
    r"(CUDA( driver)?|cuDNN( Frontend)?|cuBLAS|cuSPARSE) error|CU(BLAS|DNN)_STATUS_", re.IGNORECASE
)
# What a process takes beside its weights: CUDA's context and libraries, and a full batch.
_WORKING_BYTES = 2 * 2**30


def choose(device: Device) -> torch.device:
    if device != Device.CPU and torch.cuda.is_available():
        # cuDNN's attention plans each new shape, and batches of sentences have many: it is nine times slower.
        torch.backends.cuda.enable_cudnn_sdp(False)
        return torch.device("cuda")
    if device == Device.CUDA:
        cause = "it finds no GPU" if torch.version.cuda else "it was built without CUDA"
        raise UnavailableError(
            f"cuda was asked for, but torch cannot use it: {cause}. Give --device cpu or auto"
        )
    return torch.device("cpu")


def room_for_others() -> int:
    """For how many further processes like this one the GPU has memory."""
    free, _ = torch.cuda.mem_get_info()
    return free // (torch.cuda.memory_reserved() + _WORKING_BYTES)


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """From pinned memory a copy need not wait for the GPU's work, so the host can prepare what comes next."""
    tensor = torch.from_numpy(array)
    return tensor if device.type == "cpu" else tensor.pin_memory().to(device, non_blocking=True)


def to_host(tensor: Tensor) -> np.ndarray:
    """It waits for the device."""
    return tensor.numpy(force=True)


def is_out_of_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or _OUT_OF_MEMORY.search(str(error)) is not None


@contextmanager
def explaining_faults() -> Iterator[None]:
    """Turns a GPU's faults into our errors. What a smaller batch can help is caught before this."""
    try:
        yield
    except RuntimeError as error:
        if is_out_of_memory(error):
            message = "the GPU has no room for the model; free some memory, or give --device cpu"
            raise UnavailableError(message) from None
        # CUDA does not say which of its faults spoil the context, so any is taken to.
        if isinstance(error, torch.AcceleratorError) or _GPU_FAULT.search(str(error)):
            cause = str(error).partition("\n")[0]
            raise DeviceLostError(f"the GPU failed: {cause}") from None
        raise


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
