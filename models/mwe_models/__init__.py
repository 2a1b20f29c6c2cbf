"""mwe-tagger as a library: `load("en").tag(text="She never gives up.")`.

Each name is imported when it is first used, so that importing the package is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mwe_common.errors import (
        InputError,
        LimitError,
        ModelError,
        OutputError,
        RequestError,
        TaggerError,
        UnavailableError,
        UsageError,
    )
    from mwe_common.plan import files_in
    from mwe_common.results import (
        Edge,
        Fault,
        Lack,
        ModelInfo,
        Mwe,
        Progress,
        Reading,
        Result,
        Sentence,
        Summary,
        Word,
    )
    from mwe_models.corpus.limits import Limits
    from mwe_models.neural.settings import Device
    from mwe_models.pipeline.library import Pipeline, load

__all__ = [
    "Device",
    "Edge",
    "Fault",
    "InputError",
    "Lack",
    "LimitError",
    "Limits",
    "ModelError",
    "ModelInfo",
    "Mwe",
    "OutputError",
    "Pipeline",
    "Progress",
    "Reading",
    "RequestError",
    "Result",
    "Sentence",
    "Summary",
    "TaggerError",
    "UnavailableError",
    "UsageError",
    "Word",
    "files_in",
    "load",
]
# The lightest first.
_MODULES = (
    "mwe_common.errors",
    "mwe_common.results",
    "mwe_models.corpus.limits",
    "mwe_models.neural.settings",
    "mwe_common.plan",
    "mwe_models.pipeline.library",
)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = map(import_module, _MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def __dir__() -> list[str]:
    return __all__
