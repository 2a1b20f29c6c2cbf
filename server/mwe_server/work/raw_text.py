"""Raw text made ready for a model that finds MWEs."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from mwe_models.corpus.batch import NO_VALUE, Batch, Column
from mwe_models.corpus.limits import Limits
from mwe_models.corpus.table import Table
from mwe_models.corpus.text import TextSentence, TextWord, check_limits, table_of
from mwe_models.polish import output
from mwe_models.polish.analysis import analyse_text
from mwe_models.polish.options import Options, Probabilities
from mwe_models.text.dictionary import dictionary_for, lemmatise
from mwe_models.text.splitting import split_text
from mwe_server.jobs import Upload
from mwe_server.work.merging import Steps, TagGraphs
from mwe_server.work.mwe_jobs import Part
from mwe_server.work.records import Record
from mwe_server.work.registry import Model

_TAGS = "lemma", "upos", "xpos", "feats"


@dataclass(frozen=True)
class SplitText:
    sentences: list[TextSentence]
    first_offset: int
    # What the user gets back, and what the model reads.
    table: Table
    batch: Batch
    splitter: str | None = None

    @classmethod
    def empty(cls) -> Self:
        table = table_of([], paragraphs=False, first_offset=0)
        return cls([], 0, table, table.batch)

    @classmethod
    def by_morph_tagger(cls, upload: Upload, model: Model, limits: Limits, *, by_line: bool) -> Steps[Self]:
        tagger, options = model.morph_tagger, Options(Probabilities.NONE, split_sentences=not by_line)
        text = analyse_text(
            _text_of(upload), tagger.analyser, limits, by_line=by_line, first_line=upload.first_line
        )
        tagging = yield TagGraphs(model.name, tagger, options), text.lattice
        sentences = output.text_sentences(text.lattice, tagging, text.lines, (text.begins, text.ends))
        check_limits(sentences, limits, text.text, upload.first_line)
        table = table_of(sentences, paragraphs=not by_line, first_offset=upload.first_offset)
        return cls(sentences, upload.first_offset, table, table.batch, model.name)

    @classmethod
    def by_simplemma(cls, upload: Upload, model: Model, limits: Limits, *, by_line: bool) -> Self:
        text, dictionary = _text_of(upload), dictionary_for(model.language)
        sentences = split_text(
            text, dictionary, model.vocabulary, by_line=by_line, first_line=upload.first_line
        )
        check_limits(sentences, limits, text, upload.first_line)
        if dictionary:
            forms = Column.of(word.form for sentence in sentences for word in sentence.words)
            lemmas = iter(lemmatise(forms, dictionary).strings())
            for sentence in sentences:
                sentence.words[:] = [word._replace(lemma=next(lemmas)) for word in sentence.words]
        table = table_of(sentences, paragraphs=not by_line, first_offset=upload.first_offset)
        # A model knows its own corpus's lemmas better than the dictionary does.
        batch = replace(table.batch, lemma=Column.blank(table.batch.word_count))
        return cls(sentences, upload.first_offset, table, batch)

    def part(self, *, lines: bool) -> Part:
        return Part(self.batch, partial(self._records, lines=lines), True, self.splitter)

    def _records(self, *, lines: bool) -> list[Record]:
        return [
            ({"line": line} if lines else {}) | {"words": self._words(words)}
            for line, _, words in self.sentences
        ]

    def _words(self, words: list[TextWord]) -> list[Record]:
        return [
            {"id": position, "form": form, "start": self.first_offset + start, "end": self.first_offset + end}
            | {name: value for name, value in zip(_TAGS, tags, strict=True) if value not in NO_VALUE}
            for position, (form, start, end, *tags, _) in enumerate(words, 1)
        ]


def _text_of(upload: Upload) -> str:
    """Invisible spaces count as spaces, which keeps every offset."""
    return upload.data.decode().replace("\N{ZERO WIDTH SPACE}", " ").replace("\ufeff", " ")
