"""The client of an mwe-tagger server."""

from typing import TYPE_CHECKING

from mwe_common.errors import (
    InputError,
    LimitError,
    ModelError,
    OutputError,
    RequestError,
    ServerError,
    TaggerError,
    UnavailableError,
    UsageError,
)
from mwe_common.errors import TaggerError as ClientError
from mwe_common.exports import on_first_use

if TYPE_CHECKING:
    from mwe_client._async_client import AsyncClient
    from mwe_client._client import Client
    from mwe_client._local import local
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

__all__ = [
    "AsyncClient",
    "Client",
    "ClientError",
    "Edge",
    "Fault",
    "InputError",
    "Lack",
    "LimitError",
    "ModelError",
    "ModelInfo",
    "Mwe",
    "OutputError",
    "Progress",
    "Reading",
    "RequestError",
    "Result",
    "Sentence",
    "ServerError",
    "Summary",
    "TaggerError",
    "UnavailableError",
    "UsageError",
    "Word",
    "files_in",
    "local",
]

__getattr__ = on_first_use(
    __name__,
    __all__,
    {"mwe_client._async_client": "AsyncClient", "mwe_client._client": "Client", "mwe_client._local": "local"},
)


def __dir__() -> list[str]:
    return __all__
