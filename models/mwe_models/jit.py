"""The decorator for compiled functions, and the array types that they take."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
import platformdirs
from numba.core import event
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Keys = NDArray[np.uint64]

Function = TypeVar("Function", bound=Callable[..., Any])


def _cache_folder() -> Path | None:
    """A writable folder named after all the kernels' source, if there is one.

    numba alone would miss a change to a callee in another file.
    """
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    digest = hashlib.sha256(b"".join(source for source in sources if b"\n@kernel" in source))
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("mwe-tagger")
    folder = Path(root, digest.hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


CACHE_FOLDER = _cache_folder()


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


def announce_compiling() -> None:
    """Say why there is a pause, if anything is not in the cache."""
    event.register("numba:compile", _CompileNotice())


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code for later runs."""
    # numba reads the setting here and now. Other users of numba in this process keep theirs.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CACHE_FOLDER)
    try:
        return numba.njit(
            function, nogil=True, cache=CACHE_FOLDER is not None, error_model="numpy", no_cfunc_wrapper=True
        )
    finally:
        numba.config.CACHE_DIR = theirs
