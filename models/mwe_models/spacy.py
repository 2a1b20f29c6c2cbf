"""The spaCy component `mwe_tagger`, which sets `doc._.mwes`.

spaCy imports this module whenever it starts, so the models are imported only when a component is made.
"""

import shutil
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, Self
from zipfile import ZipFile

from spacy.language import Language
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc, Span, SpanGroup, Token
from spacy.util import raise_error

import mwe_models
from mwe_common.errors import InputError, ModelError, quote
from mwe_common.files import model_folder_of
from mwe_common.options import TagOptions

ErrorHandler = Callable[[str, Any, list[Doc], Exception], object]

# The MWEs are kept in this group of `doc.spans`, which DocBin stores without being asked.
SPAN_KEY = "mwes"


@dataclass(frozen=True)
class DocMwe:
    category: str
    tokens: list[Token]
    confidence: float


def _mwes_of(doc: Doc) -> list[DocMwe] | None:
    """None if the document has not been tagged. Words are kept as offsets, to outlast merged tokens."""
    if SPAN_KEY not in doc.spans or "mwes" not in doc.spans[SPAN_KEY].attrs:
        return None
    mwes = []
    for mwe in doc.spans[SPAN_KEY].attrs["mwes"]:
        words = (doc.char_span(start, end, alignment_mode="expand") for start, end in mwe["words"])
        tokens = list(dict.fromkeys(token for word in words for token in word or ()))
        mwes.append(DocMwe(mwe["category"], tokens, mwe["confidence"]))
    return mwes


Doc.set_extension("mwes", getter=_mwes_of, force=True)


@Language.factory(
    "mwe_tagger",
    default_config={"model": None, "min_confidence": None, "lexicon": {}, "device": None},
    assigns=["doc._.mwes", "doc.spans"],
)
def make_mwe_tagger(
    nlp: Language,
    name: str,
    model: str | None,
    min_confidence: float | None,
    lexicon: dict[str, str],
    device: str | None,
) -> "MweTagger":
    """`model` is a name or a folder, and by default the language of `nlp`."""
    return MweTagger(
        name, model or str(nlp.lang), device, {"min_confidence": min_confidence, "lexicon": lexicon}
    )


class MweTagger:
    def __init__(self, name: str, model: str, device: str | None, options: TagOptions) -> None:
        self.name = name
        self._model: str | Path = model
        self._device, self._options, self._sentencizer = device, options, Sentencizer()
        self._error_handler: ErrorHandler = raise_error
        folder = model_folder_of(model)
        if folder and folder.name == model:
            # Wherever the saved pipeline is loaded, that would have to be a bundled model's name.
            raise ModelError(f"name the folder {model} as a path: ./{model}")
        # A folder that is not there may yet come from `from_disk`.
        if folder is None or folder.exists():
            self._pipeline.tag([], **options)

    def __call__(self, doc: Doc) -> Doc:
        self._tag([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        rest = iter(docs)
        while batch := list(islice(rest, batch_size)):
            try:
                self._tag(batch)
            except InputError:
                yield from self._one_by_one(batch)
            else:
                yield from batch

    def get_error_handler(self) -> ErrorHandler:
        return self._error_handler

    def set_error_handler(self, handler: ErrorHandler) -> None:
        self._error_handler = handler

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with TemporaryDirectory() as scratch:
            self.to_disk(Path(scratch, "part"))
            return Path(shutil.make_archive(f"{scratch}/all", "zip", scratch, "part")).read_bytes()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        scratch = mkdtemp()
        weakref.finalize(self, shutil.rmtree, scratch)
        ZipFile(BytesIO(data)).extractall(scratch)
        return self.from_disk(Path(scratch, "part"))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """A user's own model goes with it, so that the saved pipeline works on another machine."""
        model, folder = self._pipeline.model, self._pipeline.folder
        assert model
        assert folder
        if folder.parent != Path(path).resolve():
            if Path(path).exists():
                shutil.rmtree(path)
            Path(path).mkdir()
            if not model.bundled:
                shutil.copytree(folder, Path(path, model.name))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        for manifest in Path(path).glob("*/model.json"):
            self._model = manifest.parent.resolve()
            vars(self).pop("_pipeline", None)
        return self

    @cached_property
    def _pipeline(self) -> "mwe_models.Pipeline":
        pipeline = mwe_models.load(self._model, device=self._device)
        if pipeline.model and pipeline.model.task != "mwe":
            raise ModelError(f"{pipeline.model.name} finds no MWEs; name a model that does")
        return pipeline

    def _one_by_one(self, docs: list[Doc]) -> Iterator[Doc]:
        """So that a bad document takes no other with it."""
        for doc in docs:
            try:
                self._tag([doc])
            except InputError as error:
                error.message = f"the document {quote(doc.text)}: {error.message}"
                self._error_handler(self.name, self, [doc], error)
            else:
                yield doc

    def _tag(self, docs: list[Doc]) -> None:
        sentences = [self._sentences_of(doc) for doc in docs]
        given = [list(map(_word_of, tokens)) for of_doc in sentences for tokens in of_doc]
        tagged = iter(self._pipeline.tag(given, **self._options).sentences)
        for doc, of_doc in zip(docs, sentences, strict=True):
            mwes = [
                DocMwe(mwe.category, [tokens[word_id - 1] for word_id in mwe.word_ids], mwe.confidence)
                for tokens in of_doc
                for mwe in next(tagged).mwes
            ]
            doc.spans[SPAN_KEY] = _group_of(doc, mwes)

    def _sentences_of(self, doc: Doc) -> list[list[Token]]:
        """As an earlier component has set them, or else by marks and blank lines. A space is no word."""
        if doc.has_annotation("SENT_START"):
            starts = [bool(token.is_sent_start) for token in doc]
        else:
            [by_marks] = self._sentencizer.predict([doc])
            starts = [start or token.text.count("\n") > 1 for token, start in zip(doc, by_marks, strict=True)]
        sentences: list[list[Token]] = [[]]
        for token, start in zip(doc, starts, strict=True):
            if start:
                sentences.append([])
            if not token.is_space:
                sentences[-1].append(token)
        return list(filter(None, sentences))


def _word_of(token: Token) -> dict[str, Any]:
    """Without its head: few of spaCy's parsers follow Universal Dependencies, as our models' trees do."""
    return {"form": token.text, "lemma": token.lemma_ or None, "upos": token.pos_ or None}


def _group_of(doc: Doc, mwes: list[DocMwe]) -> SpanGroup:
    """A span reaches from an MWE's first token to its last, over any gap."""
    described = [
        {
            "category": mwe.category,
            "confidence": mwe.confidence,
            "words": [[token.idx, token.idx + len(token)] for token in mwe.tokens],
        }
        for mwe in mwes
    ]
    spans = [Span(doc, mwe.tokens[0].i, mwe.tokens[-1].i + 1, mwe.category) for mwe in mwes]
    return SpanGroup(doc, name=SPAN_KEY, attrs={"mwes": described}, spans=spans)
