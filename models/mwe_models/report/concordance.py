"""MWEs in their sentences, as text that is safe to show."""

import unicodedata
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from mwe_models.corpus.batch import NO_VALUE, Column, Mwe, offsets_of
from mwe_models.corpus.files import Corpus
from mwe_models.corpus.folding import composed
from mwe_models.corpus.spacing import glued_words
from mwe_models.corpus.table import Table
from mwe_models.report.headwords import Use, cited_lemma
from mwe_models.text.dictionary import lemmatise

GAP = "…"
# On either side. Few sentences are longer.
WHOLE_SENTENCE = 60


class Piece(NamedTuple):
    """A word with the space before it, if any."""

    space: str
    form: str
    in_mwe: bool


class Example(NamedTuple):
    file: str
    line: int
    left: str
    # From the MWE's first word to its last.
    middle: list[Piece]
    right: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def marked(self) -> str:
        """With the MWE's words in brackets."""
        middle = (space + (f"[{form}]" if in_mwe else form) for space, form, in_mwe in self.middle)
        return self.left + "".join(middle) + self.right


class Concordance:
    """Of one table. `dictionary` is simplemma's, for words that have no lemma; without it, forms stand in."""

    def __init__(self, table: Table, file: str, dictionary: str | None = None) -> None:
        self._table, self._batch, self.file, self._dictionary = (
            table,
            table.batch,
            printable(file),
            dictionary,
        )
        self._glued, self._lines = glued_words(table).tolist(), table.word_line_numbers
        self._forms = Column(self._batch.form.ids, list(map(printable, self._batch.form.values))).strings()

    @cached_property
    def sentence_ids(self) -> list[str]:
        return list(map(printable, self._table.sentence_ids()))

    def example(self, mwe: Mwe, context_words: int) -> Example:
        start, stop = self._batch.starts[mwe.sentence : mwe.sentence + 2].tolist()
        members = {start + index for index in mwe.indexes}
        first, last = min(members), max(members)
        shown = range(max(first - context_words, start), min(last + 1 + context_words, stop))
        pieces = [
            Piece(" " * (at > shown.start and not self._glued[at]), self._forms[at], at in members)
            for at in shown
        ]
        before, after = first - shown.start, last + 1 - shown.start
        left, right = (
            "".join(each.space + each.form for each in some) for some in (pieces[:before], pieces[after:])
        )
        return Example(self.file, int(self._lines[first]), left, pieces[before:after], right)

    def variant(self, mwe: Mwe) -> str:
        """Its forms in order, with a mark for each gap."""
        start, members = self._batch.starts[mwe.sentence], set(mwe.indexes)
        return " ".join(
            f"{GAP} " * (index > mwe.indexes[0] and index - 1 not in members) + self._forms[start + index]
            for index in mwe.indexes
        )

    def use(self, mwe: Mwe) -> Use:
        places, upos = (self._batch.starts[mwe.sentence] + mwe.indexes).tolist(), self._batch.upos
        last_gap = range(places[-2] + 1, places[-1]) if len(places) > 1 else range(0)
        forms, tags = list(map(self._cased, places)), [upos[at] for at in places]
        lemmas = list(map(cited_lemma, map(self._lemma, places), forms, tags, [*tags[1:], ""]))
        return Use.of(
            lemmas, forms, tags, [(self._forms[at].lower(), upos[at]) for at in last_gap], mwe.category
        )

    def _cased(self, word: int) -> str:
        """With a capital only if it is a name's, or a German noun's."""
        keeps_case = self._batch.upos[word] == "PROPN" or self._batch.lemma[word].istitle()
        return self._forms[word] if keeps_case else self._forms[word].lower()

    def _lemma(self, word: int) -> str:
        lemma, form = self._batch.lemma[word], self._batch.form[word]
        if lemma in NO_VALUE:
            lemma = lemmatise(Column.of([form]), self._dictionary)[0] if self._dictionary else form
        return printable(lemma).lower()


def locator(corpus: Corpus) -> Callable[[Mwe], tuple[Concordance, Mwe]]:
    """For an MWE of the corpus: its table's concordance, and the MWE as that table numbers it."""
    starts = offsets_of([table.batch.sentence_count for table in corpus.tables])

    @cache
    def concordance_of(number: int) -> Concordance:
        return Concordance(corpus.tables[number], str(corpus.paths[corpus.sentence_files[starts[number]]]))

    def locate(mwe: Mwe) -> tuple[Concordance, Mwe]:
        number = int(np.searchsorted(starts, mwe.sentence, "right")) - 1
        return concordance_of(number), mwe._replace(sentence=mwe.sentence - int(starts[number]))

    return locate


def printable(text: str) -> str:
    """With nothing that would steer a terminal, end a line, or turn the text after it around."""
    text = composed(text).strip()
    if text.isprintable():
        return text
    return "".join("\N{REPLACEMENT CHARACTER}" if _steers(character) else character for character in text)


def _steers(character: str) -> bool:
    overrides = "LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"
    return (
        unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(character) in overrides
    )
