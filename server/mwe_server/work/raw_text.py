"""Raw text made ready for a model that finds MWEs."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from mwe_models.corpus.batch import Batch, Column
from mwe_models.corpus.limits import Limits
from mwe_models.corpus.text import SplitText
from mwe_models.polish import output
from mwe_models.polish.analysis import analyse_text
from mwe_models.polish.options import Options, Probabilities
from mwe_models.text.dictionary import dictionary_for, lemmatise
from mwe_models.text.splitting import split_text
from mwe_models.vocabulary import Vocabulary
from mwe_server.jobs import Upload
from mwe_server.work import records
from mwe_server.work.merging import Steps, TagGraphs
from mwe_server.work.mwe_jobs import Part
from mwe_server.work.records import Record
from mwe_server.work.registry import Model


@dataclass(frozen=True)
class RawText:
    # What the user gets back, and what the model reads.
    words: SplitText
    batch: Batch
    first_offset: int
    splitter: str | None = None

    @classmethod
    def empty(cls) -> Self:
        words = split_text("", None, Vocabulary.of(Column.of([])))
        return cls(words, words.batch(), 0)

    @classmethod
    def by_morph_tagger(cls, upload: Upload, model: Model, limits: Limits, *, by_line: bool) -> Steps[Self]:
        tagger, options = model.morph_tagger, Options(Probabilities.NONE, split_sentences=not by_line)
        text = analyse_text(
            _text_of(upload), tagger.analyser, limits, by_line=by_line, first_line=upload.first_line
        )
        tagging = yield TagGraphs(model.name, tagger, options), text.lattice
        words = output.words_of(text.lattice, tagging, text.lines, (text.begins, text.ends))
        words.check(limits, text.text, upload.first_line)
        return cls(words, words.batch(), upload.first_offset, model.name)

    @classmethod
    def by_simplemma(cls, upload: Upload, model: Model, limits: Limits, *, by_line: bool) -> Self:
        text, dictionary = _text_of(upload), dictionary_for(model.language)
        words = split_text(text, dictionary, model.vocabulary, by_line=by_line, first_line=upload.first_line)
        words.check(limits, text, upload.first_line)
        lemmatised = (
            replace(words, tags={"lemma": lemmatise(words.form, dictionary)}) if dictionary else words
        )
        # A model knows its own corpus's lemmas better than the dictionary does.
        return cls(lemmatised, words.batch(), upload.first_offset)

    def part(self, *, lines: bool) -> Part:
        return Part(self.batch, partial(self._records, lines=lines), True, self.splitter)

    def _records(self, *, lines: bool) -> list[Record]:
        words = self.words
        columns = {
            "form": words.form.strings(),
            "start": (words.begins + self.first_offset).tolist(),
            "end": (words.ends + self.first_offset).tolist(),
        } | {name: records.values_of(column) for name, column in words.tags.items()}
        return records.sentence_records(words.starts, columns, words.lines if lines else None)


def _text_of(upload: Upload) -> str:
    """Invisible spaces count as spaces, which keeps every offset."""
    return upload.data.decode().replace("\N{ZERO WIDTH SPACE}", " ").replace("\ufeff", " ")
