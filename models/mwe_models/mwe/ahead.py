"""Compiles the kernel that takes longest, in a process of its own. See `kernel_cache.compile_ahead`."""

import gc
import os
import sys
import threading

import numpy as np

from mwe_models.crf.linear import Layout, Weights
from mwe_models.mwe.decoding import Sentences, find_groups


def compile_decoding() -> None:
    """By a call with no sentence."""
    numbers = np.zeros(1, np.int64)
    layout = Layout(1, 1, numbers, numbers, numbers, numbers, numbers, np.zeros((2, 1)))
    sentences = Sentences(False, numbers, numbers, np.zeros((0, 1), np.int32))
    biases, base = np.zeros((1, 1, 1, 1)), np.zeros((2, 1), np.float32)
    find_groups(sentences, layout, Weights.zeros(numbers, layout), biases, base, 0.0)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()
    compile_decoding()
    os._exit(0)
