"""What may be asked of a pipeline, in a program or over HTTP.

msgspec checks a request, and stops at its first fault, so that no body can take much memory.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from mwe_common.choices import OnError, Strategy, Verb
from mwe_common.cutting import Chunk, Cutter, Piece
from mwe_common.errors import RequestError
from mwe_common.formats import CONLLU_COLUMNS, Format, InputFormat, OutputFormat
from mwe_common.options import SegmentOptions, Sentences, TagOptions, refuse_unknown
from mwe_common.record_cutting import RecordCutter
from mwe_common.results import Word

Request = TypeVar("Request", bound=Struct)

# For DAGs and for segmenting when no model is named, and for splitting Polish text.
MORPH_MODEL = "pl-morph"

MIN_CONFIDENCE = "Keep the MWEs that are at least this probable."
CHOSEN = "`model`, or its lack, was chosen by earlier text, so other languages are left unannotated."

_WORD_FIELDS = [column.lower() for column in CONLLU_COLUMNS]
_FAULT = re.compile(r"(?P<cause>.*?)(?: - at `(?:key` in `)?\$\.?(?P<place>[^`]*)`)?", re.DOTALL)
_FIELD = re.compile(r"Object (?P<verb>missing required|contains unknown) field `(?P<name>.*)`", re.DOTALL)

_MinConfidence = Annotated[float, Meta(ge=0, le=1, description=MIN_CONFIDENCE)] | None
_ByLine = Annotated[bool, Meta(description="Each line of text is one sentence.")]
_Lexicon = Annotated[
    dict[str, str],
    Meta(
        description="Further expressions to look for: lemmas, and their category.",
        examples=[{"take walk": "LVC.full"}],
    ),
]


# A misspelt `lemma` must not quietly cost accuracy, so no request may have an unknown field.
class _Strict(Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class GivenWord(_Strict, kw_only=True, gc=False):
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


class GivenSentence(_Strict, gc=False):
    words: Annotated[list[GivenWord], Meta(min_length=1)]


class _OneInput(_Strict):
    model: str | None = None
    text: Annotated[str | None, Meta(description="Blank lines part paragraphs.")] = None
    dag: Annotated[str | None, Meta(description="In Concraft-pl's format.")] = None
    by_line: _ByLine = False

    def __post_init__(self) -> None:
        inputs = [name for name in ("sentences", "text", "dag") if name in self.__struct_fields__]
        if sum(getattr(self, name) is not None for name in inputs) != 1:
            raise ValueError(f"expected exactly one of {', '.join(inputs)}")


class TagRequest(_OneInput):
    """With no `model`, text and sentences go to the MWE model that fits, and a DAG to the Polish tagger."""

    sentences: list[GivenSentence] | None = None
    min_confidence: _MinConfidence = None
    lexicon: _Lexicon = {}


class SegmentRequest(_OneInput):
    strategy: Strategy = Strategy.CRF


class TextsRequest(_Strict):
    """With no `model`, one is chosen for all the texts."""

    texts: list[str]
    model: str | None = None
    chosen: Annotated[bool, Meta(description=CHOSEN)] = False
    first_index: Annotated[int, Meta(ge=0, description="What a message calls the first text.")] = 0
    by_line: _ByLine = False
    min_confidence: _MinConfidence = None
    lexicon: _Lexicon = {}


class FileRequest(Struct, forbid_unknown_fields=True, omit_defaults=True, frozen=True):
    """A file, or a chunk of one. Over HTTP, all but the chunk and the lexicon is the query."""

    verb: Verb = Verb.TAG
    chunk: Chunk = Chunk(Piece(b""))
    lexicon: bytes = b""
    from_format: InputFormat = msgspec.field(default=InputFormat.CONLLU, name="from")
    to_format: OutputFormat | None = msgspec.field(default=None, name="to")
    encoding: str = "utf-8"
    by_line: bool = False
    text_field: str | None = None
    model: str | None = None
    chosen: bool = False
    strategy: Strategy = Strategy.CRF
    min_confidence: _MinConfidence = None
    keep_mwes: bool = False
    confidences: bool = False
    on_error: OnError = OnError.STOP

    @property
    def cutter(self) -> Cutter:
        if self.from_format.has_records:
            writes_table = bool(self.to_format and self.to_format.is_table)
            return RecordCutter(self.from_format, text_field=self.text_field, writes_table=writes_table)
        return Cutter(self.from_format, self.by_line)

    def record_fault(self) -> str | None:
        """Why its options do not suit records, or suit only them."""
        given, wanted = self.from_format, self.to_format
        if not given.has_records:
            if self.text_field is not None:
                return f"only csv, tsv and jsonl have a text field, and this is read as {given}; give --from"
            is_for_records = wanted in (OutputFormat.CSV, OutputFormat.TSV)
            return f"only records that came as {wanted} are written so" if is_for_records else None
        if self.verb not in (Verb.TAG, Verb.CHOOSE):
            return f"records are only tagged; {self.verb} reads the other formats"
        if wanted and wanted not in (given, *Format, OutputFormat.VERTICAL):
            return f"these records come back as {given}, or as a table of words such as cupt; not as {wanted}"
        return None

    def query(self) -> dict[str, Any]:
        """The options that are not the defaults."""
        bare = msgspec.structs.replace(self, chunk=Chunk(Piece(b"")), lexicon=b"")
        options = msgspec.to_builtins(bare) | {"from": self.from_format.value}
        return {name: value for name, value in options.items() if name not in ("verb", "chunk", "lexicon")}


def tag_request(sentences: Sentences | None, options: TagOptions) -> TagRequest:
    refuse_unknown(options, TagOptions)
    given = None if sentences is None else [{"words": _fields_of(words)} for words in sentences]
    return request_of({**options, "sentences": given}, TagRequest)


def segment_request(text: str | None, options: SegmentOptions) -> SegmentRequest:
    refuse_unknown(options, SegmentOptions)
    return request_of({"text": text, **options}, SegmentRequest)


def request_of(fields: Mapping[str, object], kind: type[Request]) -> Request:
    """A field that is None has its default."""
    given = {name: value for name, value in fields.items() if value is not None}
    try:
        return msgspec.convert(msgspec.to_builtins(given, enc_hook=plain_value), kind, strict=False)
    except msgspec.ValidationError as error:
        raise RequestError(_described(error)) from None


def plain_value(value: Any) -> Any:
    """Of the likes of numpy's numbers and lxml's strings."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "item"):
        return value.item()
    raise RequestError(f"expected text or a number, but found a {type(value).__name__}")


def read_request(body: bytes, kind: type[Request]) -> Request:
    try:
        return msgspec.json.decode(body, type=kind, strict=False)
    except msgspec.ValidationError as error:
        raise RequestError(_described(error)) from None
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        raise RequestError(
            f"body: Invalid JSON: {error}. A file goes to a route such as /v1/tag/file"
        ) from None


@contextmanager
def refusing_surrogates(place: str = "the input") -> Iterator[None]:
    """A string of Python may hold a lone surrogate, such as an undecodable byte leaves."""
    try:
        yield
    except UnicodeEncodeError as error:
        raise RequestError(f"{place} has {error.object[error.start]!a}, which is no character") from None


def _fields_of(words: Sequence[Word | Mapping[str, Any] | str]) -> list[Mapping[str, Any]]:
    if isinstance(words, str | Mapping):
        raise TypeError("expected a list of sentences, each a list of words")
    fields: list[Mapping[str, Any]] = []
    for word in words:
        if isinstance(word, str):
            fields.append({"form": word})
        elif isinstance(word, Word):
            fields.append({name: getattr(word, name) for name in _WORD_FIELDS})
        elif isinstance(word, Mapping) and {"id", "text"} <= word.keys() and "form" not in word:
            fields += _from_stanza(word)
        else:
            fields.append(word)
    return fields


def _from_stanza(entry: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The word, or none for a multiword token or an empty node, whose id is two numbers."""
    ids = entry["id"] if isinstance(entry["id"], list | tuple) else [entry["id"]]
    columns = {name: entry[name] for name in _WORD_FIELDS if name in entry}
    return [columns | {"id": ids[0], "form": entry["text"]}] if len(ids) == 1 else []


def _described(error: msgspec.ValidationError) -> str:
    """Its place, as in `sentences[0].words[2].form`, and then its cause."""
    fault = _FAULT.fullmatch(str(error))
    assert fault
    place, cause = fault["place"] or "", fault["cause"]
    if field := _FIELD.fullmatch(cause):
        place = f"{place}.{field['name'][:40]}".removeprefix(".")
        cause = "Field required" if field["verb"] == "missing required" else "Extra inputs are not permitted"
    return f"{place or 'body'}: {cause[:200]}"
