"""The client of an mwe-tagger server."""

from mwe_client._async_client import AsyncClient
from mwe_client._client import Client
from mwe_client._errors import ClientError, InputError, ModelError, OutputError, ServerError, UsageError
from mwe_client._local import local
from mwe_client._plan import files_in
from mwe_client._results import (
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
    "ModelError",
    "ModelInfo",
    "Mwe",
    "OutputError",
    "Progress",
    "Reading",
    "Result",
    "Sentence",
    "ServerError",
    "Summary",
    "UsageError",
    "Word",
    "files_in",
    "local",
]
