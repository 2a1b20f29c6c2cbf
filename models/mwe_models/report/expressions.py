"""Gathering MWEs into expressions. Memory grows with the distinct ones, not with the corpus."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import IO, NamedTuple

import msgspec

from mwe_models.corpus.batch import Mwe
from mwe_models.corpus.codes import read_codes, unannotated_words
from mwe_models.corpus.table import Table
from mwe_models.report.concordance import WHOLE_SENTENCE, Concordance, Example, printable
from mwe_models.report.headwords import Use, headword, usual_verb_place

_CONTEXT_WORDS = 7


@dataclass
class Expression:
    """All MWEs of one category with the same lemmas, in any order."""

    number: int
    category: str
    uses: Counter[Use] = field(default_factory=Counter)
    variants: Counter[str] = field(default_factory=Counter)
    files: Counter[str] = field(default_factory=Counter)
    # The first of each variant, and then others.
    examples: list[Example] = field(default_factory=list)
    # Its headword, once the whole corpus has been read.
    name: str = ""

    @property
    def count(self) -> int:
        return self.uses.total()

    def listed_variants(self, most: int | None = None) -> str:
        shown = [f"{variant} ({count})" for variant, count in self.variants.most_common(most)]
        rest = len(self.variants) - len(shown)
        return "; ".join(shown) + f"; {rest} more" * (rest > 0)


class Occurrence(NamedTuple):
    expression_number: int
    file: str
    line: int
    sentence_id: str
    # None if the file does not give one.
    confidence: float | None
    left: str
    # From the MWE's first word to its last; and its own words alone.
    match: str
    words: str
    right: str


@dataclass
class Tally:
    most_examples: int
    # Only these, if any.
    categories: Collection[str] = ()
    dictionary: str | None = None
    # If given, each occurrence waits here until its expression's headword is known.
    spool: IO[bytes] | None = None
    words: int = 0
    annotated: bool = False
    has_confidences: bool = False
    seen_categories: set[str] = field(default_factory=set)
    # By file, without the words that are marked as unannotated.
    tagged_words: Counter[str] = field(default_factory=Counter)
    _expressions: dict[tuple[str, ...], Expression] = field(default_factory=dict)

    def add(self, table: Table, file: str) -> None:
        annotation = read_codes(table, need_categories=False, confidences=bool(self.spool)).checked()
        concordance = Concordance(table, file, self.dictionary)
        self.seen_categories.update(mwe.category for mwe in annotation.mwes)
        self.words += table.batch.word_count
        self.tagged_words[concordance.file] += int((~unannotated_words(table, annotation)).sum())
        self.annotated |= bool(annotation.annotated_words.any())
        for mwe in annotation.mwes:
            if not self.categories or mwe.category in self.categories:
                self._add(mwe, concordance)

    def expressions(self, least_count: int = 1) -> list[Expression]:
        """The commonest first."""
        verb_place = usual_verb_place(each.uses for each in self._expressions.values())
        common = [each for each in self._expressions.values() if each.count >= least_count]
        for each in common:
            each.name = headword(each.uses, verb_place)
        return sorted(common, key=lambda each: (-each.count, each.name, each.category))

    def counts(self) -> Counter[tuple[str, str]]:
        """By file and category."""
        counts: Counter[tuple[str, str]] = Counter()
        for each in self._expressions.values():
            counts.update({(file, each.category): count for file, count in each.files.items()})
        return counts

    def occurrences(self) -> Iterator[Occurrence]:
        assert self.spool
        self.spool.seek(0)
        return map(msgspec.json.Decoder(Occurrence).decode, self.spool)

    def _add(self, mwe: Mwe, concordance: Concordance) -> None:
        use, words = concordance.use(mwe), concordance.variant(mwe)
        if (found := self._expressions.get(key := (mwe.category, *use.lemmas))) is None:
            found = self._expressions[key] = Expression(len(self._expressions), printable(mwe.category))
        variant = words.lower()
        rank = len(found.examples) if variant in found.variants else len(found.variants)
        if rank < self.most_examples:
            found.examples.insert(rank, concordance.example(mwe, _CONTEXT_WORDS))
            del found.examples[self.most_examples :]
        found.uses[use] += 1
        found.variants[variant] += 1
        found.files[concordance.file] += 1
        if self.spool:
            file, line, left, middle, right = concordance.example(mwe, WHOLE_SENTENCE)
            match = "".join(space + form for space, form, _ in middle).strip()
            self.has_confidences |= mwe.confidence >= 0
            place = found.number, file, line, concordance.sentence_ids[mwe.sentence]
            # NaN is written as null.
            self.spool.write(
                msgspec.json.encode(Occurrence(*place, mwe.confidence, left, match, words, right.strip()))
                + b"\n"
            )
