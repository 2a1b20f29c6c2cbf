"""Which device tags a batch. Under `auto`, that is whichever will be done first."""

import threading
import warnings
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch

from mwe_common.choices import Device
from mwe_common.errors import DeviceLostError, UnavailableError
from mwe_models.corpus.batch import Batch, Column, offsets_of
from mwe_models.neural import devices
from mwe_models.neural.network import Network

# Work is tokens times the weights that each meets. A CPU does this much while a GPU's kernels are launched,
_LAUNCH_WORK = 3e7
# and this much while a GPU starts.
_START_WORK = 5e10


class Placement:
    """A network where it is. If it `may_use_gpu`, the first batch that is worth it starts a copy there."""

    def __init__(self, network: Network, *, may_use_gpu: bool = False) -> None:
        self.network, self._may_use_gpu = network.eval(), may_use_gpu
        self._on_gpu: Future[Network] | None = None
        self._lock = threading.Lock()
        self._weights = network.body.weights_per_token()
        self.room: int | None = None

    @classmethod
    def on(cls, device: Device, network: Network) -> "Placement":
        # Counting GPUs takes a tenth of the time of asking whether one works.
        placement = cls(network, may_use_gpu=device != Device.CPU and torch.cuda.device_count() > 0)
        if device == Device.CUDA:
            placement.network = placement._starting().result()
        return placement

    @property
    def device(self) -> str:
        """Of large batches."""
        return "cuda" if self._may_use_gpu else self.network.device.type

    def network_for(self, tokens: int) -> Network:
        """While the GPU starts the CPU goes on working, unless it would take longer than that."""
        work = tokens * self._weights
        if self._may_use_gpu and work >= _LAUNCH_WORK and (self._starting().done() or work >= _START_WORK):
            return self.started()
        return self.network

    def started(self) -> Network:
        """The network for large batches, once it is ready. A GPU that does not start is done without."""
        if self._may_use_gpu:
            try:
                on_gpu = self._starting().result()
            except (UnavailableError, DeviceLostError) as error:
                warnings.warn(f"going on without the GPU: {error}", stacklevel=1)
                self._may_use_gpu = False
                return self.network
            if self._weights >= _LAUNCH_WORK:
                # No batch is quicker on the CPU, and the copy there is large.
                self.network = on_gpu
            return on_gpu
        return self.network

    def _starting(self) -> Future[Network]:
        with self._lock:
            if self._on_gpu is None:
                starter = ThreadPoolExecutor(1)
                self._on_gpu = starter.submit(self._start)
                starter.shutdown(wait=False)
            return self._on_gpu

    def _start(self) -> Network:
        """CUDA loads each kernel and library when it is first used, so the copy scores a few sentences."""
        lengths = [100, 20, 20, 5] * 10
        words = Column.blank(sum(lengths), "a")
        tokens = self.network.body.read(Batch.without_trees(offsets_of(lengths), words, words, words))
        with devices.explaining_faults():
            on_gpu = self.network.copy_on(devices.choose(Device.CUDA))
            with torch.inference_mode():
                devices.to_host(on_gpu(tokens, np.arange(len(lengths)), sum(lengths)))
            self.room = devices.room_for_others()
        return on_gpu
