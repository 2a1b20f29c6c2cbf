"""What a GPU may do to us. Stand-ins raise the errors as torch words them, so no GPU is needed."""

import os
import subprocess
import sys

import httpx
import pytest
import torch

from mwe_common.choices import Device
from mwe_common.errors import DeviceLostError
from mwe_models.neural import devices
from mwe_models.neural.batching import Budget
from support import ROOT, Server, eventually

# Once the file `fault` exists, the next worker to tag is spoilt for good. While `gone` does, none starts.
SPOILER = """
import pathlib, sys
if sys.orig_argv[-1] == "mwe_server.work":
    import torch
    from mwe_models.neural import network
    folder, forward, spoilt = pathlib.Path(__file__).parent, network.Network.forward, []
    if (folder / "gone").exists():
        sys.exit(1)
    def failing(*arguments):
        if (folder / "fault").exists():
            (folder / "fault").unlink()
            spoilt.append(True)
        if spoilt:
            raise torch.AcceleratorError("CUDA error: an illegal memory access was encountered")
        return forward(*arguments)
    network.Network.forward = failing
"""


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory."),
        torch.AcceleratorError("CUDA error: out of memory"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        RuntimeError("cuDNN error: CUDNN_STATUS_ALLOC_FAILED"),
        RuntimeError("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"),
    ],
)
def test_running_out_of_memory_anywhere_halves_the_batch(error):
    def work(max_tokens):
        if max_tokens > 300:
            raise error
        return max_tokens

    with devices.explaining_faults():
        assert Budget(1024).run(work) == 256


@pytest.mark.parametrize(
    ("error", "raised"),
    [
        (torch.AcceleratorError("device-side assert triggered"), DeviceLostError),
        (
            RuntimeError("CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling `cublasSgemm`"),
            DeviceLostError,
        ),
        (RuntimeError("cuDNN error: CUDNN_STATUS_EXECUTION_FAILED"), DeviceLostError),
        (RuntimeError("shapes cannot be multiplied"), RuntimeError),
    ],
)
def test_any_other_fault_of_the_gpu_loses_the_device(error, raised):
    with pytest.raises(raised), devices.explaining_faults():
        raise error


def test_a_spoilt_worker_is_replaced_and_the_server_is_not_ready_while_none_starts(neural_model, file):
    folder = file("stand-in/sitecustomize.py", SPOILER).parent
    options = "--model-folder", neural_model, "--preload", neural_model.name, "--workers", 1
    server = Server(*options, env=os.environ | {"PYTHONPATH": str(folder)})
    try:
        with httpx.Client(base_url=server.url, timeout=200, trust_env=False) as http:

            def tag():
                return http.post(
                    "/v1/tag", json={"model": neural_model.name, "text": "ólo zubas lez kato fóg"}
                )

            healthy = tag().json()
            (folder / "fault").touch()
            assert (tag().json(), server.metric("mwe_workers_lost_total")) == (healthy, 1)
            assert "illegal memory access" in server.log

            (folder / "fault").touch()
            (folder / "gone").touch()
            assert (tag().status_code, http.get("/health/ready").status_code) == (500, 503)
            (folder / "gone").unlink()
            eventually(lambda: http.get("/health/ready").is_success)
            assert tag().json() == healthy
    finally:
        server.terminate()
        server.wait()


def test_on_a_gpu_attention_does_without_cudnn(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    torch.backends.cuda.enable_cudnn_sdp(True)

    assert devices.choose(Device.AUTO).type == "cuda"
    assert not torch.backends.cuda.cudnn_sdp_enabled()


def test_torch_needs_no_compiler():
    pytest.importorskip("torch._native.common_utils", reason="this torch builds no kernels")
    code = "import mwe_models.neural, torch._native.common_utils as c; assert c.check_native_jit_disabled()"
    environment = {name: value for name, value in os.environ.items() if name != "TORCH_DISABLE_NATIVE_JIT"}

    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert "TORCH_DISABLE_NATIVE_JIT=1" in (ROOT / "Dockerfile").read_text().partition("AS gpu")[2]
