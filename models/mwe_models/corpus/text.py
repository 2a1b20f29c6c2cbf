"""Raw text once it is split, and as CoNLL-U."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from mwe_common.cutting import Piece
from mwe_models.corpus import spans
from mwe_models.corpus.batch import HEAD_MISSING, Batch, Column, link_words, offsets_of
from mwe_models.corpus.formats import Format
from mwe_models.corpus.lattice import owners_of, starts_of_runs
from mwe_models.corpus.limits import Limits
from mwe_models.corpus.reader import read_tables
from mwe_models.corpus.spacing import GUESSED, NO_SPACE
from mwe_models.corpus.table import Table
from mwe_models.errors import LimitError
from mwe_models.jit import Bools, Ints

TAGS = "lemma", "upos", "xpos", "feats"


@dataclass(frozen=True)
class SplitText:
    """Sentence s has the words starts[s]:starts[s + 1], and its paragraph starts at lines[s].

    Word w is text[begins[w]:ends[w]]. With no text at hand, the two tell only where a space lies.
    """

    starts: Ints
    lines: Ints
    form: Column
    begins: Ints
    ends: Ints
    guessed: Bools
    # Those of TAGS that are known.
    tags: dict[str, Column] = field(default_factory=dict)
    # If the text goes on in a line that was cut: that line, and the offset of the cut, for ids of their own.
    resumed: tuple[int, int] | None = None

    def tag(self, name: str) -> Column:
        return self.tags.get(name) or Column.blank(len(self.begins))

    def placed_at(self, piece: Piece) -> "SplitText":
        return replace(self, resumed=(piece.first_line, piece.first_offset)) if piece.mid_line else self

    def without_tags(self, sentences: Bools) -> "SplitText":
        """With those sentences' tags blank."""
        words = sentences.repeat(np.diff(self.starts))
        tags = {
            name: Column(np.where(words, len(column.values), column.ids), [*column.values, "_"])
            for name, column in self.tags.items()
        }
        return replace(self, tags=tags, guessed=self.guessed & ~words)

    def batch(self) -> Batch:
        no_heads = np.full(len(self.begins), HEAD_MISSING)
        links = link_words(self.starts, no_heads, no_heads)
        return Batch(self.starts, self.form, self.tag("lemma"), self.tag("upos"), self.tag("deprel"), *links)

    def check(self, limits: Limits, text: str, first_line: int) -> None:
        def refusal(message: str, word: int) -> LimitError:
            return LimitError(message, line=first_line + text.count("\n", 0, self.begins[word]))

        sizes, lengths = np.diff(self.starts), self.ends - self.begins
        for sentence in np.flatnonzero(sizes > limits.max_sentence_words):
            raise refusal(limits.too_many_words(sizes[sentence]), self.starts[sentence])
        for word in np.flatnonzero(lengths > limits.max_word_characters).tolist():
            raise refusal(limits.too_many_characters(lengths[word]), word)

    def table(self, *, paragraphs: bool, first_offset: int) -> Table:
        """Each of its lines counts as the one at which its paragraph starts in the text."""
        [table] = read_tables(self.conllu(paragraphs=paragraphs, first_offset=first_offset), Format.CONLLU)
        blank = table.line_starts == table.line_ends
        return replace(table, line_numbers=self.lines[np.cumsum(blank) - blank])

    def conllu(self, *, paragraphs: bool, first_offset: int | None = None) -> bytes:
        """Given the text's offset in its file, each word gets its own, in MISC."""
        if not (count := len(self.begins)):
            return b""
        tight = self.ends == np.append(self.begins[1:], -1)
        # Letters that meet with no space are one written word, as in *Dostali|śmy*, and get a range line.
        joins_next = tight & self.form.map(lambda form: form[-1].isalpha(), np.bool_)
        joins_next &= np.roll(self.form.map(lambda form: form[0].isalpha(), np.bool_), -1)
        joins_next[self.starts[1:] - 1] = False
        in_range = joins_next | np.roll(joins_next, 1)
        firsts, lasts = (
            np.flatnonzero(joins_next & ~np.roll(joins_next, 1)),
            np.flatnonzero(in_range & ~joins_next),
        )

        forms, word_ids = self.form.strings(), np.arange(count) - self.starts[owners_of(self.starts)] + 1
        ranges = zip(word_ids[firsts].tolist(), word_ids[lasts].tolist(), strict=True)
        misc = Column(
            2 * self.guessed + (tight & ~in_range), ["", NO_SPACE, GUESSED, f"{GUESSED}|{NO_SPACE}"]
        )
        if first_offset is not None:
            items = Column(misc.ids, [f"{each}|" if each else "" for each in misc.values]).strings()
            places = (self.begins + first_offset).tolist(), (self.ends + first_offset).tolist()
            misc = Column(np.arange(count), list(map("{}TokenRange={}:{}".format, items, *places)))

        def rows(of_words: Column, of_ranges: list[str] | None = None) -> Column:
            values = [value or "_" for value in of_words.values]
            more = np.arange(len(firsts)) if of_ranges else 0
            return Column(np.insert(of_words.ids, firsts, len(values) + more), values + (of_ranges or ["_"]))

        row_starts = self.starts + np.searchsorted(firsts, self.starts)
        ids = rows(
            Column(word_ids, list(map(str, range(word_ids.max() + 1)))), [f"{a}-{b}" for a, b in ranges]
        )
        surfaces = ["".join(forms[first : last + 1]) for first, last in zip(firsts, lasts, strict=True)]
        misc = rows(misc, [NO_SPACE if each else "_" for each in tight[lasts]])
        return spans.join_rows(
            [
                _around(ids, row_starts[:-1], self._comments(tight, paragraphs), ""),
                rows(self.form, surfaces),
                *(rows(self.tag(name)) for name in TAGS),
                Column.blank(count + len(firsts), "_\t_\t_"),
                _around(misc, row_starts[1:] - 1, [""] * len(self.lines), "\n"),
            ]
        )

    def _comments(self, tight: Bools, paragraphs: bool) -> list[str]:
        values = self.form.values
        spaced = Column(
            self.form.ids + len(values) * ~tight, values + [f"{form} " for form in values]
        ).strings()
        runs = starts_of_runs(self.lines)
        numbers = np.arange(len(self.lines)) - runs[owners_of(runs)] + 1
        names = {self.resumed[0]: "{}.{}".format(*self.resumed)} if self.resumed else {}
        return [
            "# newpar\n" * (paragraphs and number == 1)
            + f"# sent_id = {names.get(line, line)}-{number}\n"
            + f"# text = {''.join(spaced[start:stop]).strip()}\n"
            for line, number, (start, stop) in zip(
                self.lines.tolist(), numbers.tolist(), pairwise(self.starts.tolist()), strict=True
            )
        ]


def begins_of(text: str, lengths: Ints) -> Ints:
    """Where each of some pieces starts, which in order hold all the text but its white space."""
    characters = np.frombuffer(text.encode("utf-32-le"), "<U1")
    return np.flatnonzero(~np.strings.isspace(characters))[offsets_of(lengths)[:-1]]


def _around(column: Column, rows: Ints, before: list[str], after: str) -> Column:
    ids = column.ids.copy()
    ids[rows] = len(column.values) + np.arange(len(rows))
    cells = Column(column.ids[rows], column.values).strings()
    return Column(ids, column.values + [f"{a}{cell}{after}" for a, cell in zip(before, cells, strict=True)])
