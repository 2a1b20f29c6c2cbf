"""Where compiled kernels are kept. numba's own cache falls short in four ways.

It misses a change to a callee in another file, so ours is in a folder named after all the kernels' source.
It will not read a folder that it cannot write, as in a container, and it fails a call if the disk is full.
And processes that compile one function for different types at once can overwrite each other's code.
"""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import caching
from numba.core.runtime import rtsys


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _folder() -> Path:
    """Kernels are compiled with the constants that they import, so those modules count too."""
    package = Path(__file__).parent
    sources = {path: path.read_text(encoding="utf-8") for path in sorted(package.rglob("*.py"))}
    compiled = {path for path, source in sources.items() if "\n@kernel" in source or "\n@intrinsic" in source}
    compiled |= {
        package.joinpath(*module.split(".")).with_suffix(".py")
        for path in compiled
        for module in re.findall(r"\nfrom mwe_models\.(\S+) import", sources[path])
    }
    kernels = "".join(source for path, source in sources.items() if path in compiled).encode()
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("mwe-tagger")
    return Path(root, _digest(numba.__version__.encode() + kernels))


FOLDER = _folder()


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


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Results

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._select(signature, context.codegen())
        # numba would first import all that compiling needs, scipy too. Compiled code needs only its runtime.
        rtsys.initialize(context)
        with suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._select(signature, compiled.codegen)
        with suppress(OSError):
            super().save_overload(signature, compiled)

    def _select(self, signature: Any, codegen: Any) -> None:
        """Each signature, on each kind of processor, has an index to itself."""
        variant = _digest(repr((self._py_func.__module__, signature, codegen.magic_tuple())).encode())
        self._cache_file = caching.IndexDataCacheFile(
            str(FOLDER), f"{self._impl.filename_base}-{variant}", FOLDER.name
        )
