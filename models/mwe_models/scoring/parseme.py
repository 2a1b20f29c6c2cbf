"""The measures of the PARSEME shared tasks, with the counts of the official scorer."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate

from mwe_common.errors import InputError, quote
from mwe_models.corpus.batch import NO_VALUE, Batch, Column, Mwe
from mwe_models.corpus.files import Corpus
from mwe_models.scoring.pairing import most_shared_words

# Of the rolling hash of forms. The prime is so large that no two spans will ever share one by chance.
_BASE, _PRIME = 0x9E3779B97F4A7C15, 2**127 - 1


@dataclass(frozen=True)
class Score:
    correct: int
    predicted: int
    gold: int

    @property
    def precision(self) -> float:
        return self.correct / (self.predicted or 1)

    @property
    def recall(self) -> float:
        return self.correct / (self.gold or 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.predicted + self.gold or 1)

    def rates(self) -> dict[str, float]:
        return {
            "precision": round(self.precision, 4),
            "recall": round(self.recall, 4),
            "f1": round(self.f1, 4),
        }

    def __add__(self, other: "Score") -> "Score":
        return Score(self.correct + other.correct, self.predicted + other.predicted, self.gold + other.gold)


@dataclass(frozen=True)
class Line:
    """The scores of the MWEs that pass one filter. `whole` scores those of which they are a part."""

    section: str
    name: str
    mwe_based: Score
    token_based: Score | None
    whole: Score

    def proportions(self) -> tuple[float, float]:
        """This part's share of the predicted MWEs, and of the gold ones."""
        return self.mwe_based.predicted / (self.whole.predicted or 1), self.mwe_based.gold / (
            self.whole.gold or 1
        )


def mwe_based(gold: Iterable[Mwe], predicted: Iterable[Mwe]) -> Score:
    """A prediction is right if it has a gold MWE's words. Categories are ignored; equal sets count once."""
    ours, theirs = ({(mwe.sentence, mwe.indexes) for mwe in mwes} for mwes in (predicted, gold))
    return Score(len(ours & theirs), len(ours), len(theirs))


def token_based(gold: Iterable[Mwe], predicted: Iterable[Mwe]) -> Score:
    """Pair gold and predicted MWEs one to one, so that they share the most words."""
    sentences: dict[int, tuple[set[frozenset[int]], set[frozenset[int]]]] = defaultdict(
        lambda: (set(), set())
    )
    for side, mwes in enumerate((predicted, gold)):
        for mwe in mwes:
            sentences[mwe.sentence][side].add(frozenset(mwe.indexes))
    total = Score(0, 0, 0)
    for ours, theirs in sentences.values():
        total += Score(most_shared_words(ours, theirs), sum(map(len, ours)), sum(map(len, theirs)))
    return total


def is_continuous(mwe: Mwe) -> bool:
    return mwe.indexes[-1] - mwe.indexes[0] + 1 == len(mwe.indexes)


def evaluate(gold: Corpus, predicted: Corpus, train: Corpus | None = None) -> list[Line]:
    """Every line of the official report. Sentences that the gold file leaves unannotated are not scored."""
    _check_same_words(gold, predicted)
    if not gold.annotated_words.any():
        raise InputError("no word has an MWE code or `*`: nothing to score against", file=str(gold.paths[0]))
    scored = gold.batch.any_word(gold.annotated_words)
    return report(gold.batch, gold.mwes, [mwe for mwe in predicted.mwes if scored[mwe.sentence]], train)


def report(batch: Batch, gold: list[Mwe], predicted: list[Mwe], train: Corpus | None = None) -> list[Line]:
    everything = mwe_based(gold, predicted)
    lines = [Line("global", "Global", everything, token_based(gold, predicted), everything)]

    def add(section: str, name: str, keep: Callable[[Mwe], bool], whole: Score = everything) -> Score:
        sides = list(filter(keep, gold)), list(filter(keep, predicted))
        tokens = token_based(*sides) if section == "category" else None
        lines.append(Line(section, name, mwe_based(*sides), tokens, whole))
        return lines[-1].mwe_based

    for category in sorted({mwe.category for mwe in gold + predicted}):
        add("category", category, lambda mwe: mwe.category == category)  # noqa: B023
    add("continuity", "Continuous", is_continuous)
    add("continuity", "Discontinuous", lambda mwe: not is_continuous(mwe))
    add("length", "Multi-token", lambda mwe: len(mwe.indexes) > 1)
    add("length", "Single-token", lambda mwe: len(mwe.indexes) == 1)
    if train is not None:
        ours, theirs = _Text(batch), _Text(train.batch)
        lemma_sets, spans = set(map(theirs.lemmas, train.mwes)), set(map(theirs.span, train.mwes))
        seen = {mwe for mwe in gold + predicted if ours.lemmas(mwe) in lemma_sets}
        identical = {mwe for mwe in seen if ours.span(mwe) in spans}
        all_seen = add("seen", "Seen-in-train", lambda mwe: mwe in seen)
        add("seen", "Unseen-in-train", lambda mwe: mwe not in seen)
        add("variation", "Variant-of-train", lambda mwe: mwe in seen and mwe not in identical, all_seen)
        add("variation", "Identical-to-train", lambda mwe: mwe in identical, all_seen)
    return lines


class _Text:
    def __init__(self, batch: Batch) -> None:
        self._starts = batch.starts.tolist()
        self._forms = _composed(batch.form)
        self._prefixes: dict[int, list[int]] = {}
        pairs = zip(_composed(batch.lemma), self._forms, strict=True)
        self._lemmas = [form if lemma in NO_VALUE else lemma for lemma, form in pairs]

    def lemmas(self, mwe: Mwe) -> tuple[str, ...]:
        return tuple(sorted(self._lemmas[self._starts[mwe.sentence] + index] for index in mwe.indexes))

    def span(self, mwe: Mwe) -> int:
        """A hash of the forms from the first word to the last, gaps included, in constant time."""
        if mwe.sentence not in self._prefixes:
            forms = self._forms[self._starts[mwe.sentence] : self._starts[mwe.sentence + 1]]
            prefixes = accumulate(
                map(hash, forms), lambda key, form: (key * _BASE + form + 1) % _PRIME, initial=0
            )
            self._prefixes[mwe.sentence] = list(prefixes)
        keys, first, stop = self._prefixes[mwe.sentence], mwe.indexes[0], mwe.indexes[-1] + 1
        return (keys[stop] - keys[first] * pow(_BASE, stop - first, _PRIME)) % _PRIME


def _composed(column: Column) -> list[str]:
    return Column(column.ids, [unicodedata.normalize("NFC", value) for value in column.values]).strings()


def _check_same_words(gold: Corpus, predicted: Corpus) -> None:
    theirs, ours = _composed(gold.batch.form), _composed(predicted.batch.form)
    their_starts, our_starts = set(gold.batch.starts.tolist()), set(predicted.batch.starts.tolist())
    for word, (expected, found) in enumerate(zip(theirs, ours, strict=False)):
        if expected != found or (word in their_starts) != (word in our_starts):
            place = f"{gold.paths[0]}:{gold.word_line_numbers[word]}"
            if expected != found:
                raise predicted.error_at(
                    word, f"the word is {quote(found)}, but {quote(expected)} at {place}"
                )
            here, there = ("starts", "does not") if word in our_starts else ("does not start", "does")
            raise predicted.error_at(word, f"{quote(found)} {here} a sentence, but it {there} at {place}")
    if len(theirs) != len(ours):
        longer, shorter = (gold, predicted) if len(theirs) > len(ours) else (predicted, gold)
        raise longer.error_at(shorter.batch.word_count, f"{shorter.paths[0]} ends before this word")
