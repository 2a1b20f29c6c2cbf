"""The client of an mwe-tagger server."""

from mwe_client._client import Client, FileOptions
from mwe_client._errors import ClientError, InputError, ModelError, ServerError
from mwe_client._local import local
from mwe_client._results import Edge, Lack, ModelInfo, Mwe, Reading, Result, Sentence, Summary, Word

__all__ = [
    "Client",
    "ClientError",
    "Edge",
    "FileOptions",
    "InputError",
    "Lack",
    "ModelError",
    "ModelInfo",
    "Mwe",
    "Reading",
    "Result",
    "Sentence",
    "ServerError",
    "Summary",
    "Word",
    "local",
]
