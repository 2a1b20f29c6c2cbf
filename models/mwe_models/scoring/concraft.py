"""Concraft-pl's `eval`, with its flags, over character spans."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from mwe_models.corpus.tagset import Tagset
from mwe_models.scoring.segments import Pair, Segment, count


@dataclass(frozen=True)
class Comparison:
    tagset: Tagset
    only_unknown: bool = False
    only_ambiguous: bool = False
    only_ends: bool = False
    heed_ends: bool = False
    ignore_tags: bool = False
    weak: bool = False
    expand_tags: bool = False

    def compared(self, pairs: list[Pair]) -> Iterator[Pair]:
        for pair in pairs:
            is_end = self.heed_ends and (pair.gold.ends_sentence or pair.predicted.ends_sentence)
            if (
                pair.unknown >= self.only_unknown
                and pair.ambiguous >= self.only_ambiguous
                and is_end >= self.only_ends
            ):
                yield pair

    def agree(self, gold: Segment, predicted: Segment) -> bool:
        theirs, ours = self._choice(gold), self._choice(predicted)
        return bool(theirs & ours) if self.weak else theirs == ours

    def rates(self, pairs: list[Pair]) -> dict[str, float]:
        """An edge that neither file chose counts towards accuracy."""
        pairs = list(self.compared(pairs))
        score = count(pairs, self.agree)
        rejected = sum(not pair.gold.tags and not pair.predicted.tags for pair in pairs)
        fractions = {
            "Precision": (score.correct, score.predicted),
            "Recall": (score.correct, score.gold),
            "Accuracy": (score.correct + rejected, len(pairs)),
        }
        return {name: part / whole if whole else math.nan for name, (part, whole) in fractions.items()}

    def _choice(self, segment: Segment) -> set[tuple[str, bool]]:
        tags = set().union(*map(self.tagset.expand, segment.tags)) if self.expand_tags else segment.tags
        return {("" if self.ignore_tags else tag, self.heed_ends and segment.ends_sentence) for tag in tags}
