"""The client of an mwe-tagger server."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mwe_client._local import local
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

if TYPE_CHECKING:
    from mwe_client._async_client import AsyncClient
    from mwe_client._client import Client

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

_MODULES = {"AsyncClient": "._async_client", "Client": "._client"}


def __getattr__(name: str) -> Any:
    """httpx and asyncio are imported when they are needed, which keeps the command's start short."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
