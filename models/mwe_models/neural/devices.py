"""Where a network runs, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from mwe_models.errors import UnavailableError
from mwe_models.neural.settings import Device


def choose(device: Device) -> torch.device:
    if device != Device.CPU and torch.cuda.is_available():
        return torch.device("cuda")
    if device == Device.CUDA:
        cause = "it finds no GPU" if torch.version.cuda else "it was built without CUDA"
        raise UnavailableError(
            f"cuda was asked for, but torch cannot use it: {cause}. Give --device cpu or auto"
        )
    return torch.device("cpu")


@contextmanager
def needing_memory() -> Iterator[None]:
    """For what no smaller batch can help: weights, and the optimiser's state."""
    try:
        yield
    except torch.OutOfMemoryError:
        raise UnavailableError(
            "the GPU has no room for the model; free some memory, or give --device cpu"
        ) from None


def autocast(device: torch.device, *, also_on_cpu: bool) -> torch.autocast:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    if device.type == "cuda":
        enabled = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        capabilities = torch.cpu.get_capabilities()
        enabled = also_on_cpu and any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)
