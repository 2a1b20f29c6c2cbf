"""From MWEs to one label a word, and back.

The paper gives an MWE's first word its category and the others CONT, and a CONT joins the latest MWE. The
`tracks` scheme also labels the words in a GAP, so that a CRF can insist that an MWE ends, and has a second
track for an MWE that lies in another's gap, crosses it or shares its words.

Inference runs on *states*, which know what a label leaves open: a CONT's category, or whether an unmarked
word is in a gap. Each state emits one label, and a labelling is one path of states at most.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Annotated, NamedTuple, Self

import numpy as np

from mwe_models.corpus.batch import Mwe
from mwe_models.jit import Bools, Ints
from mwe_models.neural.settings import Labels


class Role(StrEnum):
    OUTSIDE = "outside"
    BEGIN = "begin"
    INSIDE = "inside"
    GAP = "gap"
    # Before the first word, and after the last.
    BOUNDARY = "boundary"
    # In the paper's scheme, a CONT that comes before any category begins an MWE of the commonest.
    BEFORE_ANY = "before any"
    STRAY = "stray"


class Part(NamedTuple):
    """What a word is on one track."""

    role: Role
    category: str = ""


State = tuple[Part, ...]
_OUTSIDE = Part(Role.OUTSIDE)
_CONTINUES = (Role.INSIDE, Role.GAP)
_TRACKS = 2

# Roles as the kernels know them.
BEGINS, IS_INSIDE, IN_GAP, IN_NO_MWE, ROLES = range(5)
_CODED_ROLES = {Role.BEGIN: BEGINS, Role.STRAY: BEGINS, Role.INSIDE: IS_INSIDE, Role.GAP: IN_GAP}


@dataclass(frozen=True)
class LabelScheme:
    """State 0 is outside all MWEs, and emits label 0. The last state is the boundary, and emits none."""

    kind: Labels
    categories: list[str]
    one_word_categories: list[str]
    states: list[State]

    @classmethod
    def learn(cls, kind: Labels, mwes: list[Mwe]) -> Self:
        counts = Counter(mwe.category for mwe in mwes)
        categories = sorted(counts)
        parts = [_OUTSIDE, *(Part(role, name) for name in categories for role in (Role.BEGIN, *_CONTINUES))]
        if kind == Labels.PAPER:
            commonest = max(categories, key=counts.__getitem__)
            parts += [Part(Role.BEFORE_ANY), Part(Role.STRAY, commonest), Part(Role.BOUNDARY)]
            return cls(kind, categories, categories, [(part,) for part in parts])
        states: list[State] = [(part, _OUTSIDE) for part in parts]
        states += sorted(set(_lay_on_tracks(mwes).values()).difference(states))
        one_word = sorted({mwe.category for mwe in mwes if len(mwe.indexes) == 1})
        return cls(kind, categories, one_word, [*states, (Part(Role.BOUNDARY),) * _TRACKS])

    @cached_property
    def labels(self) -> list[tuple[str, ...]]:
        return list(dict.fromkeys(map(self._label_of, self.states[:-1])))

    @cached_property
    def emitted(self) -> Annotated[Ints, "states"]:
        """Each state's label. The boundary's is one past the last."""
        return np.array([*(self.labels.index(self._label_of(s)) for s in self.states[:-1]), len(self.labels)])

    @cached_property
    def allowed(self) -> Annotated[Bools, "previous next"]:
        return np.array([[all(map(self._may_follow, a, b)) for b in self.states] for a in self.states])

    @cached_property
    def allowed_labels(self) -> Annotated[Bools, "previous next"]:
        emits = np.eye(len(self.labels) + 1, dtype=bool)[self.emitted]
        return emits.T @ self.allowed @ emits

    @cached_property
    def members(self) -> Annotated[Bools, "states categories"]:
        """Whether a word in that state is in an MWE of that category."""
        return np.array(
            [
                [
                    any(part.category == name and part.role != Role.GAP for part in state)
                    for name in self.categories
                ]
                for state in self.states
            ]
        )

    def encode(self, starts: Ints, mwes: Iterable[Mwe]) -> Annotated[Ints, "words"]:
        """The labels of MWEs that the scheme was learnt from."""
        states = _first_codes(mwes) if self.kind == Labels.PAPER else _lay_on_tracks(mwes)
        numbers = dict(zip(self.states, self.emitted.tolist(), strict=True))
        labels = np.zeros(starts[-1], np.int64)
        for (sentence, index), state in states.items():
            labels[starts[sentence] + index] = numbers[state]
        return labels

    @cached_property
    def codes(self) -> Annotated[Ints, "tracks states"]:
        """What a state is on each track: ROLES times its category's number, plus one of the roles."""
        numbers = {name: number for number, name in enumerate(self.categories)}
        return np.array(
            [
                [
                    ROLES * numbers.get(category, 0) + _CODED_ROLES.get(role, IN_NO_MWE)
                    for role, category in track
                ]
                for track in zip(*self.states, strict=True)
            ]
        )

    def _label_of(self, state: State) -> tuple[str, ...]:
        names = {Role.INSIDE: "CONT", Role.STRAY: "CONT", Role.GAP: "GAP" * (self.kind == Labels.TRACKS)}
        return tuple(
            f"B-{category}" if role == Role.BEGIN else names.get(role, "") for role, category in state
        )

    def _may_follow(self, previous: Part, part: Part) -> bool:
        if part.role in _CONTINUES:
            return previous.category == part.category
        if previous.role == Role.GAP:
            return False
        if previous.role == Role.BEGIN and previous.category not in self.one_word_categories:
            return False
        if self.kind == Labels.PAPER and part.role in (Role.OUTSIDE, Role.BEFORE_ANY, Role.STRAY):
            return (previous.role in (Role.BOUNDARY, Role.BEFORE_ANY)) != (part.role == Role.OUTSIDE)
        return True


def _first_codes(mwes: Iterable[Mwe]) -> dict[tuple[int, int], State]:
    """By sentence and index. A word in several MWEs goes to the first."""
    states: dict[tuple[int, int], State] = {}
    for mwe in sorted(mwes):
        for index in mwe.indexes:
            role = Role.BEGIN if index == mwe.indexes[0] else Role.INSIDE
            states.setdefault((mwe.sentence, index), (Part(role, mwe.category),))
    return states


def _lay_on_tracks(mwes: Iterable[Mwe]) -> dict[tuple[int, int], State]:
    """By sentence and index. An MWE takes the first track that is free, and is lost if none is."""
    states: dict[tuple[int, int], list[Part]] = defaultdict(lambda: [_OUTSIDE] * _TRACKS)
    for sentence, indexes, category, *_ in sorted(set(mwes)):
        members = set(indexes)
        if _OUTSIDE in (first := states[sentence, indexes[0]]):
            track = first.index(_OUTSIDE)
            for index in range(indexes[0], indexes[-1] + 1):
                states[sentence, index][track] = Part(Role.INSIDE if index in members else Role.GAP, category)
            first[track] = Part(Role.BEGIN, category)
    return {place: tuple(parts) for place, parts in states.items()}
