"""Linear models whose features are hashed straight to weights, and trained by AdaGrad.

Each *item* has some *candidates*. A feature joins one observation of the item with one *part* of the
candidate, such as its case. With a million words there are too many such features to keep their keys, so
they share the slots of one table. Slot 0 stands for a feature that is not there, and stays 0.
"""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mwe_models.crf.lanes import prefetch
from mwe_models.crf.logspace import normalise
from mwe_models.features.hashing import ABSENT, GOLDEN
from mwe_models.jit import Bools, Floats, Ints, Keys, kernel, leaf_kernel

Slots = Annotated[Ints, "rows templates"]

_NEGLIGIBLE_GRADIENT = 1e-3
_ITEMS_AT_ONCE = 32


class Choices(NamedTuple):
    """Item i has the candidates starts[i]:starts[i + 1], and candidate c the parts parts[rows[c]].

    Its observations are the row observed[i]. That may be -1 if there is no choice, which spares much work.
    """

    observations: Annotated[Keys, "observed templates"]
    observed: Annotated[Ints, "items"]
    template_parts: Annotated[Ints, "templates"]
    starts: Ints
    rows: Ints
    parts: Annotated[Keys, "rows parts"]

    def of_items(self, items: Ints) -> tuple[Ints, "Choices"]:
        """The places of their candidates, and those items alone."""
        counts = self.starts[items + 1] - self.starts[items]
        starts = np.append(0, counts.cumsum())
        places = (self.starts[items] - starts[:-1]).repeat(counts) + np.arange(starts[-1])
        observed = self.observed[items]
        return places, self._replace(
            observations=self.observations[observed[observed >= 0]],
            observed=places_among(observed >= 0),
            starts=starts,
            rows=self.rows[places],
        )


def places_among(marked: Bools) -> Ints:
    """The place of each marked item among them all, and -1 for the others."""
    return np.where(marked, marked.cumsum() - 1, -1)


class HashedWeights(NamedTuple):
    """Slot s has the weight steps[s] * step. A stored model's steps are bytes, which miss the cache less."""

    steps: NDArray[Any]
    step: float = 1.0

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "HashedWeights":
        if arrays["steps"].size.bit_count() != 1:
            raise ValueError("it has a wrong number of weights")
        return cls(arrays["steps"].ravel(), float(arrays["step"][0]))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """A byte a weight."""
        weights = self.steps * np.float32(self.step)
        step = max(float(np.abs(weights).max()), 1e-6) / 127
        return {"steps": np.rint(weights / step).astype(np.int8), "step": np.array([step])}


class AdaGrad(NamedTuple):
    """`squares` has each weight's summed squared gradients, and a start that softens the first steps."""

    weights: Floats
    squares: Floats
    rate: float


@leaf_kernel
def slot_of(key: np.uint64, size: int) -> int:
    """`size` is a power of 2, up to 2**24. Stored models depend on this."""
    return np.int64((key * GOLDEN) >> np.uint64(40)) & (size - 1)  # type: ignore[return-value]


@leaf_kernel
def _slot(observation: np.uint64, part: np.uint64, size: int) -> int:
    return slot_of(observation ^ part, size) * int((observation != ABSENT) & (part != ABSENT))


@kernel
def candidate_slots(choices: Choices, first: int, stop: int, steps: NDArray[Any]) -> Slots:
    """For the candidates of the items first:stop. Their weights are fetched while the rest are found."""
    observations, observed, template_parts, starts, rows, parts = choices
    slots = np.zeros((starts[stop] - starts[first], len(template_parts)), np.uint32)
    for item in range(first, stop):
        if observed[item] < 0:
            continue
        for candidate in range(starts[item], starts[item + 1]):
            row, out = np.uint64(rows[candidate]), np.uint64(candidate - starts[first])
            for template in range(len(template_parts)):
                seen, part = (
                    observations[np.uint64(observed[item]), template],
                    parts[row, np.uint64(template_parts[template])],
                )
                slots[out, template] = slot = _slot(seen, part, len(steps))
                prefetch(steps, slot)
    return slots


@kernel
def total(weights: HashedWeights, slots: Slots) -> Annotated[Floats, "rows"]:
    steps, scores = weights.steps, np.empty(len(slots))
    for row in range(len(slots)):
        # An integer, for a stored model: those are added several times as fast.
        score = 0 * steps[0]
        for template in range(slots.shape[1]):
            score += steps[slots[row, template]]
        scores[row] = score * weights.step
    return scores


@leaf_kernel
def descend(optimiser: AdaGrad, slots: Slots, gradients: Annotated[Floats, "rows"]) -> None:
    weights, squares, rate = optimiser
    for row, gradient in enumerate(gradients):
        if abs(gradient) > _NEGLIGIBLE_GRADIENT:
            for template in range(slots.shape[1]):
                slot = slots[row, template]
                if slot:
                    squares[slot] += gradient * gradient
                    weights[slot] -= rate * gradient / np.sqrt(squares[slot])


@kernel
def probabilities(choices: Choices, weights: HashedWeights) -> Annotated[Floats, "candidates"]:
    """A softmax over each item's candidates."""
    starts, first = choices.starts, 0
    result = np.ones(starts[-1])
    while first < len(starts) - 1:
        # A run of items that have a choice, but few enough for their weights to stay in the cache.
        stop = first
        while stop < min(len(starts) - 1, first + _ITEMS_AT_ONCE) and starts[stop + 1] - starts[stop] > 1:
            stop += 1
        if stop > first:
            for offset, score in enumerate(
                total(weights, candidate_slots(choices, first, stop, weights.steps))
            ):
                result[starts[first] + offset] = score
        for item in range(first, stop):
            normalise(result, starts[item], starts[item + 1])
        first = max(stop, first + 1)
    return result


@kernel
def likeliest(probabilities: Floats, starts: Ints, kept_starts: Ints) -> Ints:
    """The best candidates of each item, in order: as many as lie between its `kept_starts`, at least one."""
    kept = np.empty(kept_starts[-1], np.int64)
    for item in range(len(starts) - 1):
        first, last = kept_starts[item], kept_starts[item + 1] - 1
        for candidate in range(starts[item], starts[item + 1]):
            place = min(first + candidate - starts[item], last + 1)
            while place > first and probabilities[kept[place - 1]] < probabilities[candidate]:
                if place <= last:
                    kept[place] = kept[place - 1]
                place -= 1
            if place <= last:
                kept[place] = candidate
    return kept


@kernel
def learn_choices(
    choices: Choices, gold: Annotated[Bools, "candidates"], order: Ints, optimiser: AdaGrad
) -> None:
    """A step of softmax regression for each item in `order` that has a gold candidate and another."""
    starts = choices.starts
    for item in order:
        right = -1
        for candidate in range(starts[item], starts[item + 1]):
            if gold[candidate] and right < 0:
                right = candidate - starts[item]
        if right >= 0 and starts[item + 1] - starts[item] > 1:
            slots = candidate_slots(choices, item, item + 1, optimiser.weights)
            gradients = total(HashedWeights(optimiser.weights, 1.0), slots)
            normalise(gradients, 0, len(gradients))
            gradients[right] -= 1
            descend(optimiser, slots, gradients)
