"""A package's public names, each imported when it is first used, so that importing the package is quick."""

from collections.abc import Callable, Collection, Mapping
from importlib import import_module
from typing import Any

# Those that the client and the library both have.
SHARED = {
    "mwe_common.errors": "InputError LimitError ModelError OutputError RequestError TaggerError"
    " UnavailableError UsageError",
    "mwe_common.results": "Edge Fault Lack ModelInfo Mwe Progress Reading Result Sentence Summary Word",
    "mwe_common.plan": "files_in",
}


def on_first_use(
    package: str, public: Collection[str], names_by_module: Mapping[str, str]
) -> Callable[[str], Any]:
    """A module's `__getattr__`."""
    modules = {
        name: module for module, names in (SHARED | dict(names_by_module)).items() for name in names.split()
    }

    def look_up(name: str) -> Any:
        if name not in public:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(modules[name]), name)

    return look_up
