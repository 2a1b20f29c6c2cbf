"""The decorator for compiled functions, and the array types that they take."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from mwe_models.kernel_cache import KernelCache

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Keys = NDArray[np.uint64]

Function = TypeVar("Function", bound=Callable[..., Any])


class _CompileNotice(event.Listener):  # type: ignore[misc]
    given = False

    def on_start(self, _: object) -> None:
        if not self.given:
            self.given = True
            print(
                "Compiling for this machine. That can take half a minute; later runs reuse it.",
                file=sys.stderr,
            )

    def on_end(self, _: object) -> None:
        pass


@cache
def announce_compiling() -> None:
    """Say why there is a pause, if anything is not in the cache."""
    event.register("numba:compile", _CompileNotice())


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code for later runs."""
    compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    compiled._cache = KernelCache(function)
    return compiled
