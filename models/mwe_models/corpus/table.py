"""A CoNLL-U, cupt or parsemetsv file once it is read: its untouched lines, and columns on demand."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mwe_models.corpus import spans
from mwe_models.corpus.batch import HEAD_MISSING, HEAD_UNREADABLE, NO_VALUE, Batch, Column, link_words
from mwe_models.corpus.formats import Format
from mwe_models.jit import Ints

NUMBER = re.compile(r"[0-9]{1,18}")


@dataclass(frozen=True)
class Table:
    """Lines that share one set of columns.

    *Lines* are what is written back: comments, rows, and one empty line after each block of them.
    A *row* is a word, a range line or an empty node.
    """

    data: bytes
    format: Format
    names: tuple[str, ...]
    line_starts: Ints
    line_ends: Ints
    line_numbers: Ints
    row_lines: Ints
    row_bounds: Ints
    # How many words a row stands for, starting with the next: 0 for an empty node.
    row_covers: Ints
    word_rows: Ints
    word_ids: Ints
    sentence_starts: Ints
    # The words' columns that a companion file supplies.
    borrowed: dict[str, Column] = field(default_factory=dict)

    def field_spans(self, name: str) -> tuple[Ints, Ints]:
        position = self.names.index(name)
        return self.row_bounds[position], self.row_bounds[position + 1] - 1

    def has_comment(self, start: bytes) -> bool:
        """Whether a line starts so. Its third byte rules out most, far quicker than a search."""
        data, starts = spans.as_array(self.data), self.line_starts[self.line_ends > self.line_starts]
        comments = starts[data.take(starts) == start[0]]
        likely = comments[data.take(comments + 2, mode="clip") == start[2]]
        return any(self.data.startswith(start, at) for at in likely.tolist())

    def row_column(self, name: str) -> Column:
        if name in self.names:
            return spans.intern(self.data, *self.field_spans(name))
        ids = np.zeros(len(self.row_lines), np.int64)
        if name not in self.borrowed:
            return Column(ids, ["_"])
        ids[self.word_rows] = self.borrowed[name].ids + 1
        return Column(ids, ["_", *self.borrowed[name].values])

    def word_column(self, name: str) -> Column:
        if name in self.names:
            starts, ends = self.field_spans(name)
            rows = slice(None) if len(self.word_rows) == len(starts) else self.word_rows
            return spans.intern(self.data, starts[rows], ends[rows])
        column = self.row_column(name)
        return Column(column.ids[self.word_rows], column.values)

    @property
    def word_line_numbers(self) -> Ints:
        return self.line_numbers[self.row_lines[self.word_rows]]

    @property
    def sentence_line_numbers(self) -> Ints:
        """The line of each sentence's first word."""
        return self.word_line_numbers[self.sentence_starts[:-1]]

    @cached_property
    def batch(self) -> Batch:
        heads = self.word_column("HEAD").map(parse_head, np.int64)
        form, lemma, upos, deprel = map(self.word_column, ("FORM", "LEMMA", "UPOS", "DEPREL"))
        links = link_words(self.sentence_starts, self.word_ids, heads)
        return Batch(self.sentence_starts, form, lemma, upos, deprel, *links)


def parse_head(head: str) -> int:
    head = head.strip()
    if NUMBER.fullmatch(head):
        return int(head)
    return HEAD_MISSING if head in (*NO_VALUE, "-") else HEAD_UNREADABLE
