"""Where compiled kernels are kept. numba's own cache falls short in five ways.

It misses a change to a callee in another file, so ours is in a folder named after all the kernels' source.
It will not read a folder that it cannot write, as in a container, and it fails a call if the disk is full.
Processes that compile one function for different types at once can overwrite each other's code. And it
trusts its files, so one that a crash has damaged fails every later run.
"""

import hashlib
import os
import pickle
import re
import secrets
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching, serialize
from numba.core.runtime import rtsys

from mwe_common.cores import available_cores

_COMPILES = re.compile(r"\n@(?:leaf_)?kernel|\n@intrinsic")
_HELPER_SECONDS = 60


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _folder() -> Path:
    """Kernels are compiled with the constants that they import, so those modules count too."""
    package = Path(__file__).parent
    sources = {path: path.read_text(encoding="utf-8") for path in sorted(package.rglob("*.py"))}
    compiled = {path for path, source in sources.items() if _COMPILES.search(source)}
    compiled |= {
        package.joinpath(*module.split(".")).with_suffix(".py")
        for path in compiled
        for module in re.findall(r"\nfrom mwe_models\.(\S+) import", sources[path])
    }
    kernels = "".join(source for path, source in sources.items() if path in compiled).encode()
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("mwe-tagger")
    return Path(root, _digest(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode() + kernels))


FOLDER = _folder()
# By the name of the kernel that each compiles.
_helpers: dict[str, subprocess.Popen[bytes]] = {}


def compile_ahead(kernel: str, module: str) -> None:
    """Run a module that compiles this kernel on another core, unless the cache has it or cannot take it."""
    # In a frozen or embedded program, the executable is that program.
    if not Path(sys.executable or "").name.startswith("python"):
        return
    with suppress(OSError):
        FOLDER.mkdir(parents=True, exist_ok=True)
        if available_cores() > 1 and os.access(FOLDER, os.W_OK) and not any(FOLDER.glob(f"*.{kernel}-*")):
            # -P keeps Python files in the working folder from standing in for our modules.
            command, silent = [sys.executable, "-P", "-m", module], subprocess.DEVNULL
            _helpers[kernel] = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=silent, stderr=silent)
            threading.Thread(target=_helpers[kernel].wait, daemon=True).start()


class _Locator(caching.InTreeCacheLocator):  # type: ignore[misc]
    @classmethod
    def from_function(cls, function: Any, file: str) -> "_Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(FOLDER)

    def get_source_stamp(self) -> str:
        return FOLDER.name


class _Results(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _CheckedFile:
    """One compiled function after its digest, in place of numba's index and data files."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def load(self, key: object) -> object:
        """None, which has the function compiled and saved again, unless the file is whole."""
        digest, _, data = self._path.read_bytes().partition(b"\n")
        return pickle.loads(data) if digest == _digest(data).encode() else None

    def save(self, key: object, compiled: object) -> None:
        data, draft = serialize.dumps(compiled), self._path.with_name(f".{secrets.token_hex(8)}.part")
        try:
            draft.write_bytes(_digest(data).encode() + b"\n" + data)
            draft.replace(self._path)
        finally:
            draft.unlink(missing_ok=True)


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Results

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._select(signature, context.codegen())
        # numba would first import all that compiling needs, scipy too. Compiled code needs only its runtime.
        rtsys.initialize(context)
        if helper := _helpers.get(self._py_func.__name__):
            with suppress(subprocess.TimeoutExpired):
                helper.wait(_HELPER_SECONDS)
        with suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._select(signature, compiled.codegen)
        with suppress(OSError):
            super().save_overload(signature, compiled)

    def _select(self, signature: Any, codegen: Any) -> None:
        """Each signature, on each kind of processor, has a file to itself."""
        variant = _digest(repr((self._py_func.__module__, signature, codegen.magic_tuple())).encode())
        self._cache_file = _CheckedFile(FOLDER / f"{self._impl.filename_base}-{variant}.kernel")
