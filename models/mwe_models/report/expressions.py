"""Gathering MWEs into expressions. Memory grows with the distinct ones, not with the corpus."""

import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from mwe_models.corpus.batch import NO_VALUE, Column, Mwe
from mwe_models.corpus.codes import read_codes
from mwe_models.corpus.folding import composed
from mwe_models.corpus.spacing import glued_words
from mwe_models.corpus.table import Table
from mwe_models.text.dictionary import lemmatise

GAP = "…"
_CONTEXT_WORDS = 7


class Piece(NamedTuple):
    """A word with the space before it, if any."""

    space: str
    form: str
    in_mwe: bool


class Example(NamedTuple):
    place: str
    left: str
    # From the MWE's first word to its last.
    middle: list[Piece]
    right: str

    @property
    def marked(self) -> str:
        return "".join(space + (f"[{form}]" if in_mwe else form) for space, form, in_mwe in self.middle)


@dataclass
class Tallied:
    """All MWEs of one category with the same lemmas, in any order."""

    category: str
    orders: Counter[str] = field(default_factory=Counter)
    variants: Counter[str] = field(default_factory=Counter)
    # The first of each variant, and then others.
    examples: list[Example] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.orders.most_common(1)[0][0]

    @property
    def count(self) -> int:
        return self.orders.total()

    def listed_variants(self, most: int | None = None) -> str:
        shown = [f"{variant} ({count})" for variant, count in self.variants.most_common(most)]
        rest = len(self.variants) - len(shown)
        return "; ".join(shown) + f"; {rest} more" * (rest > 0)


@dataclass
class Tally:
    most_examples: int
    # Only these, if any.
    categories: Collection[str] = ()
    # simplemma's, for words that have no lemma. Without it, their forms stand in.
    dictionary: str | None = None
    words: int = 0
    annotated: bool = False
    seen_categories: set[str] = field(default_factory=set)
    _expressions: dict[tuple[str, ...], Tallied] = field(default_factory=dict)

    def add(self, table: Table, file: str) -> None:
        annotation, batch = read_codes(table, need_categories=False).checked(), table.batch
        self.seen_categories.update(mwe.category for mwe in annotation.mwes)
        self.words += batch.word_count
        self.annotated |= bool(annotation.annotated_words.any())
        glued, lines = glued_words(table).tolist(), table.word_line_numbers
        forms = Column(batch.form.ids, list(map(printable, batch.form.values))).strings()

        def example(mwe: Mwe, places: list[int]) -> Example:
            start, stop = batch.starts[mwe.sentence : mwe.sentence + 2].tolist()
            first, last, members = places[0], places[-1], set(places)
            shown = range(max(first - _CONTEXT_WORDS, start), min(last + 1 + _CONTEXT_WORDS, stop))
            pieces = [
                Piece(" " * (at > shown.start and not glued[at]), forms[at], at in members) for at in shown
            ]
            before, after = first - shown.start, last + 1 - shown.start
            left, right = (
                "".join(each.space + each.form for each in some) for some in (pieces[:before], pieces[after:])
            )
            return Example(printable(f"{file}:{lines[first]}"), left, pieces[before:after], right)

        for mwe in annotation.mwes:
            if self.categories and mwe.category not in self.categories:
                continue
            places = (batch.starts[mwe.sentence] + mwe.indexes).tolist()
            lemmas = [self._lemma(batch.lemma[at], batch.form[at]) for at in places]
            members = set(places)
            key = mwe.category, *sorted(lemmas)
            found = self._expressions.setdefault(key, Tallied(printable(mwe.category)))
            variant = " ".join(
                f"{GAP} " * (at > places[0] and at - 1 not in members) + forms[at] for at in places
            ).lower()
            rank = len(found.examples) if variant in found.variants else len(found.variants)
            if rank < self.most_examples:
                found.examples.insert(rank, example(mwe, places))
                del found.examples[self.most_examples :]
            found.orders[" ".join(lemmas)] += 1
            found.variants[variant] += 1

    def expressions(self, least_count: int = 1) -> list[Tallied]:
        """The commonest first."""
        common = (each for each in self._expressions.values() if each.count >= least_count)
        return sorted(common, key=lambda each: (-each.count, each.name, each.category))

    def _lemma(self, lemma: str, form: str) -> str:
        if lemma in NO_VALUE:
            lemma = lemmatise(Column.of([form]), self.dictionary)[0] if self.dictionary else form
        return printable(lemma).lower()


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
