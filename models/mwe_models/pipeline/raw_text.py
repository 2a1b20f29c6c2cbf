"""Raw text made ready for a model that finds MWEs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mwe_common.cutting import MAX_PARAGRAPH_BYTES, Piece
from mwe_common.errors import BulkError
from mwe_models.corpus.batch import Batch, Column
from mwe_models.corpus.limits import Limits
from mwe_models.corpus.text import SplitText
from mwe_models.jit import Bools, Ints
from mwe_models.pipeline.batching import Steps, TagGraphs
from mwe_models.pipeline.choice import Model
from mwe_models.pipeline.records import Record, sentence_records, values_of
from mwe_models.polish import output
from mwe_models.polish.analysis import analyse_text
from mwe_models.polish.options import MorphOptions, Probabilities
from mwe_models.text.dictionary import dictionary_for, lemmatise
from mwe_models.text.splitting import split_text
from mwe_models.vocabulary import Vocabulary


@dataclass(frozen=True)
class RawText:
    piece: Piece
    # What the user gets back, and what the model reads.
    words: SplitText
    batch: Batch

    @classmethod
    def by_morph_tagger(cls, piece: Piece, model: Model, limits: Limits, *, by_line: bool) -> Steps[Self]:
        tagger, options = model.morph_tagger, MorphOptions(Probabilities.NONE, split_sentences=not by_line)
        text = analyse_text(
            _text_of(piece), tagger.analyser, limits, by_line=by_line, first_line=piece.first_line
        )
        limits.check_readings(tagger.count_readings(text.lattice))
        tagging = yield TagGraphs(model.name, tagger, options), text.lattice
        words = output.words_of(text.lattice, text.as_laid_out(tagging), text.lines, (text.begins, text.ends))
        words.check(limits, piece.data.decode(), piece.first_line)
        return cls(piece, words.placed_at(piece), words.batch())

    @classmethod
    def by_simplemma(cls, piece: Piece, model: Model | None, limits: Limits, *, by_line: bool) -> Self:
        text, dictionary = _text_of(piece), dictionary_for(model.language if model else None)
        known = model.vocabulary if model else Vocabulary.of(Column.of([]))
        words = split_text(text, dictionary, known, by_line=by_line, first_line=piece.first_line)
        words.check(limits, text, piece.first_line)
        lemmatised = (
            replace(words, tags={"lemma": lemmatise(words.form, dictionary)}) if dictionary else words
        )
        # A model knows its own corpus's lemmas better than the dictionary does.
        return cls(piece, lemmatised.placed_at(piece), words.batch())

    def without_tags(self, sentences: Bools) -> Self:
        """Lemmas and tags of one language say nothing true of another."""
        return replace(self, words=self.words.without_tags(sentences)) if sentences.any() else self

    def read_words(self) -> Ints | None:
        """Those that a model should read, unless that is all: a mark of emphasis would part `_gave_ _up_`."""
        words = self.words
        is_mark = words.form.map(lambda form: not form.strip("_*"), np.bool_)
        if not is_mark.any():
            return None
        tight = words.ends[:-1] == words.begins[1:]
        is_emphasis = is_mark & (np.append(tight, False) | np.append(False, tight))
        return np.flatnonzero(
            ~(is_emphasis & self.batch.any_word(~is_emphasis).repeat(np.diff(words.starts)))
        )

    def line_of(self, sentence: int) -> int:
        begin = self.words.begins[self.words.starts[sentence]]
        return self.piece.first_line + self.piece.data.decode().count("\n", 0, begin)

    def records(self, *, lines: bool) -> list[Record]:
        words = self.words
        columns = {
            "form": words.form.strings(),
            "start": (words.begins + self.piece.first_offset).tolist(),
            "end": (words.ends + self.piece.first_offset).tolist(),
        } | {name: values_of(column) for name, column in words.tags.items()}
        return sentence_records(words.starts, columns, words.lines if lines else None)


def check_length(piece: Piece, limits: Limits) -> None:
    """The cutter leaves a longer one only if it is one word, or one line that is to be a sentence."""
    if len(piece.data) > MAX_PARAGRAPH_BYTES and len(piece.data.strip()) > MAX_PARAGRAPH_BYTES:
        raise BulkError(
            f"this word or line is over the limit of {MAX_PARAGRAPH_BYTES:,} bytes. The limits"
            f" max_word_characters and max_sentence_words are {limits.max_word_characters:,} and"
            f" {limits.max_sentence_words:,}"
        )


def _text_of(piece: Piece) -> str:
    """Invisible spaces count as spaces, which keeps every offset."""
    return piece.data.decode().replace("\N{ZERO WIDTH SPACE}", " ").replace("\ufeff", " ")
