"""mwe-tagger as a library: `load("en").tag(text="She never gives up.")`."""

from typing import TYPE_CHECKING

from mwe_common.exports import on_first_use

if TYPE_CHECKING:
    from mwe_common.choices import Device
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

__getattr__ = on_first_use(
    __name__,
    __all__,
    {
        "mwe_models.corpus.limits": "Limits",
        "mwe_common.choices": "Device",
        "mwe_models.pipeline.library": "Pipeline load",
    },
)


def __dir__() -> list[str]:
    return __all__
