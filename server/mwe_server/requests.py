"""The JSON of the HTTP API's requests. msgspec stops at the first fault, so no body can take much memory."""

import re
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from mwe_models.polish.options import Strategy
from mwe_server.errors import RequestError

MIN_CONFIDENCE = "Keep the MWEs that are at least this probable."

_FAULT = re.compile(r"(?P<cause>.*?)(?: - at `(?:key` in `)?\$\.?(?P<place>[^`]*)`)?", re.DOTALL)
_FIELD = re.compile(r"Object (?P<verb>missing required|contains unknown) field `(?P<name>.*)`", re.DOTALL)


# A misspelt `lemma` must not quietly cost accuracy, so no request may have an unknown field.
class GivenWord(Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True, gc=False):
    """A word with its CoNLL-U columns. Only `form` is required."""

    id: Annotated[int | None, Meta(description="The word's position in its sentence, from 1.")] = None
    form: Annotated[str, Meta(min_length=1)]
    lemma: str | None = None
    upos: str | None = None
    xpos: str | None = None
    feats: str | None = None
    head: Annotated[int | None, Meta(description="The position of the word's head, or 0 for a root.")] = None
    deprel: str | None = None
    deps: str | None = None
    misc: str | None = None


class GivenSentence(Struct, forbid_unknown_fields=True, gc=False):
    words: Annotated[list[GivenWord], Meta(min_length=1)]


class _Input(Struct, forbid_unknown_fields=True):
    model: str | None = None
    text: Annotated[str | None, Meta(description="Blank lines part paragraphs.")] = None
    dag: Annotated[str | None, Meta(description="In Concraft-pl's format.")] = None
    by_line: Annotated[bool, Meta(description="Each line of `text` is one sentence.")] = False

    def __post_init__(self) -> None:
        inputs = [name for name in ("sentences", "text", "dag") if name in self.__struct_fields__]
        if sum(getattr(self, name) is not None for name in inputs) != 1:
            raise ValueError(f"expected exactly one of {', '.join(inputs)}")


class TagRequest(_Input):
    """With no `model`, text and sentences go to the MWE model that fits, and a DAG to the Polish tagger."""

    sentences: list[GivenSentence] | None = None
    min_confidence: Annotated[float, Meta(ge=0, le=1, description=MIN_CONFIDENCE)] | None = None
    lexicon: Annotated[
        dict[str, str],
        Meta(
            description="Further expressions to look for: lemmas, and their category.",
            examples=[{"take walk": "LVC.full"}],
        ),
    ] = {}


class SegmentRequest(_Input):
    strategy: Strategy = Strategy.CRF


REQUESTS: dict[str, type[TagRequest | SegmentRequest]] = {
    "tag": TagRequest,
    "marginals": TagRequest,
    "segment": SegmentRequest,
}


def read_request(verb: str, body: bytes) -> TagRequest | SegmentRequest:
    try:
        return msgspec.json.decode(body, type=REQUESTS[verb], strict=False)
    except msgspec.ValidationError as error:
        raise RequestError("invalid_request", describe_fault(error)) from None
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        message = f"body: Invalid JSON: {error}. A file goes to /v1/{verb}/file"
        raise RequestError("invalid_request", message) from None


def describe_fault(error: msgspec.ValidationError) -> str:
    """Its place, as in `sentences[0].words[2].form`, and then its cause."""
    fault = _FAULT.fullmatch(str(error))
    assert fault
    place, cause = fault["place"] or "", fault["cause"]
    if field := _FIELD.fullmatch(cause):
        place = f"{place}.{field['name'][:40]}".removeprefix(".")
        cause = "Field required" if field["verb"] == "missing required" else "Extra inputs are not permitted"
    return f"{place or 'body'}: {cause[:200]}"
