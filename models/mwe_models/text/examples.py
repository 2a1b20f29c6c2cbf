"""A corpus as a front end will meet it: runs of characters, the tokens in those, and the words of each."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Self

import numpy as np

from mwe_models.corpus.batch import NO_VALUE, Batch, Column, offsets_of, run_places
from mwe_models.corpus.spacing import glued_words, marks_no_space, paragraph_openers
from mwe_models.corpus.table import Table
from mwe_models.jit import Bools, Ints
from mwe_models.text.design import UD_TAGS

# With more, they are fine tags, and their first letters are the parts of speech.
_MOST_TAGS = 60
_UD2_TAGS = {"CONJ": "CCONJ"}
_LEAST_UD_SHARE = 0.9
_FEWEST_OF_A_HABIT = 30


@dataclass(frozen=True)
class Examples:
    batch: Batch
    # Of each sentence: whether its file says where the spaces were, and whether that or range lines say which
    # tokens are several words.
    has_spaces: Bools
    is_written: Bools
    opens_paragraph: Bools
    is_lesser: Bools
    # Of each word. `surface` is the token that it opens, if it opens one.
    opens_run: Bools
    opens_token: Bools
    surface: Column
    is_typo: Bools

    @classmethod
    def of(
        cls, own: Sequence[Table], treebanks: Sequence[Table] = (), secondary: Container[int] = ()
    ) -> Self:
        """Of an MWE model's own files, but the `secondary`, and the treebanks, the larger set the habits."""
        tables = [*own, *treebanks]
        counts = [table.batch.sentence_count for table in tables]
        main = [table for number, table in enumerate(own) if number not in secondary]
        is_own_lesser = _words_in(main) < _words_in(treebanks)
        glued = [glued_words(table) for table in tables]
        opens_token, surfaces = zip(*map(_tokens_of, tables, glued), strict=True)
        batch, opens_run = Batch.concatenate([table.batch for table in tables]), ~np.concatenate(glued)
        opens_run[batch.starts[:-1]] = True
        # A word with a space in it is no run's.
        is_spaced = batch.any_word(batch.form.map(lambda form: len(form.split()) != 1, np.bool_))
        return cls(
            batch,
            np.repeat([marks_no_space(table).any() for table in tables], counts) & ~is_spaced,
            np.repeat([some.any() for some in glued], counts) & ~is_spaced,
            np.concatenate([paragraph_openers(table) for table in tables]),
            np.repeat([is_own_lesser] * len(own) + [not is_own_lesser] * len(treebanks), counts),
            opens_run,
            np.concatenate(opens_token),
            Column.concatenate(surfaces),
            np.concatenate(list(map(_are_typos, tables))),
        )

    def words_of(self, sentences: Bools) -> Bools:
        return sentences.repeat(np.diff(self.batch.starts))

    @cached_property
    def tagset(self) -> list[str]:
        """The main source's. With no tags at all, there is the one tag `_`."""
        main = self._tags.select(np.flatnonzero(self.words_of(~self.is_lesser) & self._tags.filled()))
        main = main if len(main.ids) else self._tags.select(np.flatnonzero(self._tags.filled()))
        is_ud = main.map(UD_TAGS.__contains__, np.bool_)
        if len(is_ud) and is_ud.mean() >= _LEAST_UD_SHARE:
            return sorted(UD_TAGS.intersection(self._tags.values))
        return sorted(tag for tag, _ in Counter(main.strings()).most_common(_MOST_TAGS)) or [NO_VALUE[0]]

    @cached_property
    def tags(self) -> Ints:
        """Each word's place in the tagset, or -1."""
        return self._tags.map(lambda tag: self.tagset.index(tag) if tag in self.tagset else -1, np.int64)

    @cached_property
    def _tags(self) -> Column:
        tags = self.batch.upos
        is_fine = len(tags.values) > _MOST_TAGS
        plain = (_UD2_TAGS.get(tag, tag) or NO_VALUE[0] for tag in map(str.strip, tags.values))
        renamed = Column.of(tag[0] if is_fine and tag not in UD_TAGS else tag for tag in plain)
        return Column(renamed.ids[tags.ids], renamed.values)

    def tokens(self, sentences: Ints) -> tuple[Ints, Column, Ints]:
        """Where the sentences start among their tokens, those, and the first word of each."""
        words = run_places(self.batch.starts, sentences)
        firsts = words[self.opens_token[words]]
        counts = np.add.reduceat(self.opens_token.astype(np.int64), self.batch.starts[:-1])[sentences]
        return offsets_of(counts), self.surface.select(firsts), firsts

    def words_from(self, firsts: Ints) -> list[tuple[str, ...]]:
        """The forms of the tokens that these words open."""
        bounds = np.flatnonzero(np.append(self.opens_token, True))
        stops = bounds[np.searchsorted(bounds, firsts, "right")]
        return [
            tuple(self._forms[first:stop])
            for first, stop in zip(firsts.tolist(), stops.tolist(), strict=True)
        ]

    def runs(self, sentences: Ints) -> tuple[Ints, list[tuple[str, ...]]]:
        """Where the sentences start among their runs, and the tokens of each of those."""
        starts, tokens, firsts = self.tokens(sentences)
        bounds = np.flatnonzero(np.append(self.opens_run[firsts], True))
        # Text that is put together from such a corpus has the hyphen after all.
        parts = [
            words if words[0].endswith("-") else (token,)
            for token, words in zip(tokens.strings(), self.words_from(firsts), strict=True)
        ]
        return np.searchsorted(bounds, starts), [
            tuple(chain.from_iterable(parts[start:stop])) for start, stop in pairwise(bounds.tolist())
        ]

    @cached_property
    def _forms(self) -> list[str]:
        return self.batch.form.strings()


def _words_in(tables: Sequence[Table]) -> int:
    return sum(table.batch.word_count for table in tables)


def _are_typos(table: Table) -> Bools:
    """A letter that abbreviates a word, as *b* did *billion*, says as little as a typo does."""
    feats, is_letter = table.word_column("FEATS"), table.batch.form.map(len, np.int64) == 1
    return feats.map(lambda each: "Typo=Yes" in each, np.bool_) | (
        is_letter & feats.map(lambda each: "Abbr=Yes" in each, np.bool_)
    )


def _tokens_of(table: Table, glued: Bools) -> tuple[Bools, Column]:
    """Which words open a token, and the tokens as they were written.

    Words that meet at a mark are tokens of their own, as in *John|'s*, unless they are spelt otherwise.
    """
    form, written = table.batch.form, table.row_column("FORM")
    forms, rows = form.strings(), np.flatnonzero(table.row_covers > 1)
    meets = glued & _in_letters(form)
    # Where range lines mark the multiword tokens, other words that meet have only lost a space.
    opens = ~meets | (len(rows) >= _FEWEST_OF_A_HABIT)
    rewritten = {}
    for row, first in zip(rows.tolist(), np.searchsorted(table.word_rows, rows).tolist(), strict=True):
        stop = first + table.row_covers[row]
        opens[first + 1 : stop] = ~meets[first + 1 : stop]
        if "".join(forms[first:stop]) != written[row] and stop <= len(forms):
            opens[first:stop], opens[first], opens[stop : stop + 1] = False, True, True
            rewritten[first] = written[row]
    for host in _marked_hosts(form).tolist():
        opens[host + 1], forms[host] = False, forms[host].removesuffix("-")
    opens[table.sentence_starts[:-1]] = True
    for first, stop in pairwise(np.flatnonzero(np.append(opens, True)).tolist()):
        if stop > first + 1:
            forms[first] = rewritten.get(first) or "".join(forms[first:stop])
    return opens, Column.of(forms)


def _in_letters(form: Column) -> Bools:
    """Which words start with a letter, after one that ends in one."""
    ends_in_letter = form.map(lambda each: each[-1:].isalpha(), np.bool_)
    return np.roll(ends_in_letter, 1) & form.map(lambda each: each[:1].isalpha(), np.bool_)


def _marked_hosts(form: Column) -> Ints:
    """The words before clitics, if the corpus ends each with a hyphen that text lacks: *far-* and *si*."""
    hosts = np.flatnonzero(form.map(lambda each: each[-1:] == "-" and each[:-1].isalpha(), np.bool_)[:-1])
    clitics = form.select(hosts + 1)
    counts, is_word = np.bincount(clitics.ids), clitics.map(str.isalpha, np.bool_)
    # After the first half of a compound comes any word, or else one and the same: *in- and export*.
    has_habit = len(hosts) >= max(_FEWEST_OF_A_HABIT, 4 * len(counts)) and counts.max() < 2 / 3 * len(hosts)
    return hosts[is_word & has_habit]
