"""A CoNLL-U, cupt or parsemetsv file once it is read: its untouched lines, and columns on demand."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mwe_common.formats import Format
from mwe_models.corpus import spans
from mwe_models.corpus.batch import (
    HEAD_MISSING,
    HEAD_UNREADABLE,
    NO_VALUE,
    Batch,
    Column,
    link_words,
    offsets_of,
)
from mwe_models.jit import Ints

# A pattern finds it sooner than `bytes.find` does.
_CODE_IN_MISC = re.compile(b"MWE=")
# The comment on a sentence that was passed through, where the format has no other mark for that.
UNANNOTATED = "# unannotated ="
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
    # For each line that is a row, its sentence's number in the file, where bad sentences count too.
    line_sentences: Ints
    # The words' columns that its format lacks, and a companion file or a front end supplies.
    borrowed: dict[str, Column] = field(default_factory=dict)

    def field_spans(self, name: str) -> tuple[Ints, Ints]:
        position = self.names.index(name)
        return self.row_bounds[position], self.row_bounds[position + 1] - 1

    @cached_property
    def mentions_mwe(self) -> bool:
        """Whether MISC may have a code anywhere in these lines. Other tables may share `data`."""
        return _CODE_IN_MISC.search(self.data, *self._extent) is not None

    def comment_lines(self, start: str) -> Ints:
        """The lines that start so. Its third byte rules out most, far quicker than a search."""
        prefix, data, lines = start.encode(), spans.as_array(self.data), self._comment_lines
        likely = lines[data.take(self.line_starts[lines] + 2, mode="clip") == prefix[2]]
        return likely[[self.data.startswith(prefix, at) for at in self.line_starts[likely].tolist()]]

    def comment_values(self, name: str) -> dict[int, str]:
        """By sentence, the value of its comment `# name = value`."""
        pattern = re.compile(rb"#[ \t]*%s[ \t]*=([^\n]*)" % re.escape(name.encode()))
        # Most comments are ruled out by their second and third bytes.
        starts = self.line_starts[self._comment_lines]
        second, third = (spans.as_array(self.data).take(starts + step, mode="clip") for step in (1, 2))
        lines = self._comment_lines[(second == ord(name[0])) | np.isin(third, list(f"{name[0]} \t".encode()))]
        matches = (pattern.match(self.data, start) for start in self.line_starts[lines].tolist())
        found = zip(self.sentences_at(lines).tolist(), matches, strict=True)
        return {sentence: match[1].decode().strip() for sentence, match in found if match and sentence >= 0}

    def sentence_ids(self) -> list[str]:
        """Each one's `sent_id`, or else the id in its `source_sent_id`, or else its number in the file."""
        sources = {
            at: value.split()[-1] for at, value in self.comment_values("source_sent_id").items() if value
        }
        own = self.comment_values("sent_id")
        numbers = enumerate(self.sentence_numbers.tolist())
        return [own.get(at) or sources.get(at) or str(number) for at, number in numbers]

    def sentences_at(self, lines: Ints) -> Ints:
        """The sentence that each line is part of, or -1 in a block that has no words."""
        by_block = np.full(len(self.line_starts), -1)
        by_block[self._line_blocks[self._first_word_lines]] = np.arange(len(self._first_word_lines))
        return by_block[self._line_blocks[lines]]

    @property
    def first_row_lines(self) -> Ints:
        """The line of each sentence's first row, which may be a range or an empty node."""
        blocks = self._line_blocks
        return self.row_lines[np.searchsorted(blocks[self.row_lines], blocks[self._first_word_lines])]

    @property
    def sentence_numbers(self) -> Ints:
        return self.line_sentences[self._first_word_lines]

    @cached_property
    def _first_word_lines(self) -> Ints:
        return self.row_lines[self.word_rows[self.sentence_starts[:-1]]]

    @cached_property
    def _line_blocks(self) -> Ints:
        return offsets_of(self.line_starts == self.line_ends)[:-1]

    @cached_property
    def _comment_lines(self) -> Ints:
        is_comment = self.line_ends > self.line_starts
        is_comment[self.row_lines] = False
        return np.flatnonzero(is_comment)

    @cached_property
    def _extent(self) -> tuple[int, int]:
        return (int(self.line_starts[0]), int(self.line_ends.max())) if len(self.line_starts) else (0, 0)

    def with_cells(self, name: str, words: Ints, cells: Column) -> "Table":
        """With other values in a column, for some of the words."""
        if name not in self.names:
            whole = Column.concatenate([self.word_column(name), cells])
            whole.ids[words] = whole.ids[len(self.word_rows) :]
            return replace(
                self, borrowed=self.borrowed | {name: Column(whole.ids[: len(self.word_rows)], whole.values)}
            )
        rows = self.word_rows[words]
        lines, cut_starts, cut_ends = self.row_lines[rows], self.line_ends.copy(), self.line_ends.copy()
        cut_starts[lines], cut_ends[lines] = (each[rows] for each in self.field_spans(name))
        fills = Column(np.zeros(len(cut_starts), np.int64), ["", *cells.values])
        fills.ids[lines] = cells.ids + 1
        growth = fills.map(lambda cell: len(cell.encode()), np.int64) - (cut_ends - cut_starts)
        starts = offsets_of(self.line_ends - self.line_starts + growth + 1)
        bounds = self.row_bounds + (starts[:-1] - self.line_starts)[self.row_lines]
        bounds[self.names.index(name) + 1 :] += growth[self.row_lines]
        data = spans.splice(self.data, self.line_starts, self.line_ends, cut_starts, cut_ends, fills)
        return replace(self, data=data, line_starts=starts[:-1], line_ends=starts[1:] - 1, row_bounds=bounds)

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
        return self.line_numbers[self._first_word_lines]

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
