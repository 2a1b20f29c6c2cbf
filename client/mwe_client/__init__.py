"""The client of an mwe-tagger server."""

from mwe_client._client import Client
from mwe_client._errors import ClientError, InputError, ModelError, ServerError
from mwe_client._local import local
from mwe_client._results import Lack, ModelInfo, Mwe, Result, Sentence, Summary, Word

__all__ = [
    "Client",
    "ClientError",
    "InputError",
    "Lack",
    "ModelError",
    "ModelInfo",
    "Mwe",
    "Result",
    "Sentence",
    "ServerError",
    "Summary",
    "Word",
    "local",
]
