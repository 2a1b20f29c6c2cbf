"""The labels of a word, and which may come together. `labels` says what they mean."""

from enum import StrEnum

OUTSIDE, INSIDE, BEGIN, GAP = range(4)


class Scheme(StrEnum):
    ADJACENT = "adjacent"
    # As ADJACENT, but a group with several verbs is split.
    VERBS = "verbs"
    IOB = "iob"
    SEQUENCE = "sequence"

    @property
    def is_tree(self) -> bool:
        return self != Scheme.SEQUENCE

    @property
    def labels(self) -> int:
        return {Scheme.IOB: 3, Scheme.SEQUENCE: 4}.get(self, 2)

    def allows(self, x: int, y: int, l: int) -> bool:
        """Whether label l may come with the labels x and y of `crf.sentence`."""
        if self == Scheme.SEQUENCE:
            return _may_follow(x, y) and _may_follow(y, l)
        return self != Scheme.IOB or (x, y, l) != (OUTSIDE, OUTSIDE, INSIDE)


def _may_follow(previous: int, label: int) -> bool:
    return previous != OUTSIDE if label in (INSIDE, GAP) else previous != GAP
