"""The decorator for compiled functions, and the array types that they take."""

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.core.registry import CPUDispatcher
from numpy.typing import NDArray

from mwe_models.kernel_cache import KernelCache, compile_ahead

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Keys = NDArray[np.uint64]

Function = TypeVar("Function", bound=Callable[..., Any])


class _AtFirstCompile(event.Listener):  # type: ignore[misc]
    def __init__(self, action: Callable[[], None]) -> None:
        self._action = cache(action)

    def on_start(self, compiling: Any) -> None:
        # The program around the library may have kernels of its own.
        if compiling.data["dispatcher"].py_func.__module__.startswith(__package__):
            self._action()

    def on_end(self, _: object) -> None:
        pass


@cache
def announce_compiling() -> None:
    """Say why there is a pause, if anything is not in the cache."""
    notice = "Compiling for this machine. That can take half a minute; later runs reuse it."
    event.register("numba:compile", _AtFirstCompile(lambda: print(notice, file=sys.stderr)))


@cache
def share_compiling(kernel: str, module: str) -> None:
    """If anything is not in the cache, have that module compile that kernel meanwhile."""
    event.register("numba:compile", _AtFirstCompile(partial(compile_ahead, kernel, module)))


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """Another kernel calls its twin, which compiles sooner for having no wrapper for Python."""

    twin: CPUDispatcher

    @property
    def _numba_type_(self) -> Any:
        return numba.types.Dispatcher(self.twin)


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code for later runs."""
    return _compiled(function, counts_references=True)


def leaf_kernel(function: Function) -> Function:
    """A kernel that makes and returns no array. It counts no references, so it compiles and runs faster."""
    return _compiled(function, counts_references=False)


def _compiled(function: Function, *, counts_references: bool) -> Function:
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": counts_references}
    compiled = numba.njit(function, **options)
    compiled.__class__ = _Kernel
    compiled.twin = numba.njit(function, no_cpython_wrapper=True, **options)
    compiled._cache = KernelCache(function)
    return compiled
