"""Which candidate MWEs are tagged: those above a threshold that no more probable one rules out."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mwe_models.corpus.batch import Mwe
from mwe_models.corpus.expressions import Expression

LEAST_CANDIDATE_PROBABILITY = 0.01


class MweOptions(NamedTuple):
    """What a user may ask of a tagger."""

    # In place of the model's own threshold.
    min_confidence: float | None = None
    # Further expressions to look for. Only the combined identifier can.
    lexicon: tuple[Expression, ...] = ()

    def threshold(self, usual: float) -> float:
        return usual if self.min_confidence is None else max(self.min_confidence, LEAST_CANDIDATE_PROBABILITY)


DEFAULT_OPTIONS = MweOptions()


def by_probability(candidates: Iterable[Mwe]) -> list[Mwe]:
    return sorted(candidates, key=lambda mwe: (mwe.sentence, -mwe.confidence, mwe))


def most_probable(candidates: Iterable[Mwe]) -> list[Mwe]:
    """The candidates that no more probable one rules out."""
    kept: dict[tuple[int, int], list[Mwe]] = defaultdict(list)
    result = []
    for mwe in by_probability(candidates):
        sharing = {id(other): other for index in mwe.indexes for other in kept[mwe.sentence, index]}
        # In *śmiał się i cieszył się*, the first *się* and the second verb are both spoken for.
        taken = all(
            any(other.category == mwe.category for other in kept[mwe.sentence, index])
            for index in mwe.indexes
        )
        if not taken and not any(_rules_out(other, mwe) for other in sharing.values()):
            result.append(mwe)
            for index in mwe.indexes:
                kept[mwe.sentence, index].append(mwe)
    return sorted(result)


def added_to(kept: Sequence[Mwe], rejected: Sequence[Mwe], found: Iterable[Mwe]) -> list[Mwe]:
    """Those found that are no other reading of a kept MWE, and have no word of a rejected candidate.

    They may share a word with a kept one: *take* a walk and a nap.
    """
    barred = {(mwe.sentence, index) for mwe in rejected for index in mwe.indexes}
    found = (mwe for mwe in found if barred.isdisjoint((mwe.sentence, index) for index in mwe.indexes))
    others: dict[tuple[int, int], list[set[int]]] = defaultdict(list)
    for mwe in kept:
        words = set(mwe.indexes)
        for index in words:
            others[mwe.sentence, index].append(words)
    return [
        mwe
        for mwe in found
        if not any(
            len(other.intersection(mwe.indexes)) >= min(2, len(other), len(mwe.indexes))
            for index in mwe.indexes
            for other in others[mwe.sentence, index]
        )
    ]


def _rules_out(stronger: Mwe, weaker: Mwe) -> bool:
    """For two MWEs that share a word. One may lie inside another, but a weak one there is mostly its echo."""
    if stronger.indexes == weaker.indexes:
        return True
    ours, theirs = set(stronger.indexes), set(weaker.indexes)
    nested = ours < theirs or theirs < ours
    if stronger.category == weaker.category:
        # Two readings of one MWE cannot both be more likely than not.
        return nested or weaker.confidence <= 0.5
    return nested and weaker.confidence < stronger.confidence / 2
