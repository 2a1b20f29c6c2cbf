"""Raw text made ready for a model that finds MWEs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mwe_common.cutting import MAX_PARAGRAPH_BYTES, Piece
from mwe_common.errors import BulkError
from mwe_common.formats import OutputFormat
from mwe_common.requests import FileRequest
from mwe_common.results import Summary
from mwe_models.corpus.batch import Batch, Column
from mwe_models.corpus.limits import Limits
from mwe_models.corpus.text import SplitText
from mwe_models.corpus.text_writer import write_text
from mwe_models.jit import Bools, Ints
from mwe_models.pipeline.batching import Steps, TagGraphs
from mwe_models.pipeline.choice import Model
from mwe_models.pipeline.records import Record, json_lines, sentence_records, values_of
from mwe_models.pipeline.slices import Done
from mwe_models.polish import output
from mwe_models.polish.analysis import analyse_text
from mwe_models.polish.options import MorphOptions, Probabilities
from mwe_models.text.front_end import FrontEnd
from mwe_models.vocabulary import Vocabulary


@dataclass(frozen=True)
class RawText:
    piece: Piece
    # What the user gets back, and what the model reads.
    words: SplitText
    batch: Batch
    # Of the texts of records: what turns each word's offset in the piece into that in its own text.
    own_offsets: Ints | None = None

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
    def by_front_end(cls, piece: Piece, model: Model | None, limits: Limits, *, by_line: bool) -> Self:
        front_end = model.front_end if model else FrontEnd.unlearnt(None, Vocabulary.of(Column.of([])))
        text = _text_of(piece)
        tokens = front_end.splitter.split(text, by_line=by_line, first_line=piece.first_line)
        tokens.check(limits, text, piece.first_line)
        words, predicted = front_end.words_of(tokens)
        return cls(
            piece, words.placed_at(piece), replace(replace(words, tags={}).batch(), predicted=predicted)
        )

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

    @property
    def offsets(self) -> Ints:
        """What turns each word's offset in the piece into the one that the user gets."""
        if self.own_offsets is None:
            return np.full(len(self.words.begins), self.piece.first_offset)
        return self.own_offsets

    def line_of(self, sentence: int) -> int:
        if self.own_offsets is not None:
            return int(self.words.lines[sentence])
        begin = self.words.begins[self.words.starts[sentence]]
        return self.piece.first_line + self.piece.data.decode().count("\n", 0, begin)

    def as_segments(self, *, lines: bool) -> Done[list[Record]]:
        """With only the forms and their places."""
        return Done(replace(self, words=replace(self.words, tags={})).records(lines=lines), self._summary)

    @property
    def _summary(self) -> Summary:
        return Summary(sentences=self.batch.sentence_count, words=self.batch.word_count)

    def as_file(self, request: FileRequest) -> Done[bytes]:
        """With no MWEs."""
        if request.to_format == OutputFormat.JSONL:
            return Done(json_lines(self.as_segments(lines=True).body), self._summary)
        return Done(
            write_text(self.words, paragraphs=not request.by_line, first_offset=self.piece.first_offset),
            self._summary,
        )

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
