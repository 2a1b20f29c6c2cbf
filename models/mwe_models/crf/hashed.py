"""Linear models whose features are hashed straight to weights, and trained by AdaGrad.

Each *item* has some *candidates*. A feature joins one observation of the item with one *part* of the
candidate, such as its case. With a million words there are too many such features to keep their keys, so
they share the slots of one table. Slot 0 stands for a feature that is not there, and stays 0.
"""

from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.crf.hashing import ABSENT, GOLDEN
from mwe_models.crf.logspace import normalise
from mwe_models.jit import Bools, Floats, Ints, Keys, kernel

Slots = Annotated[Ints, "rows templates"]

_NEGLIGIBLE_GRADIENT = 1e-3


class Choices(NamedTuple):
    """Item i has the candidates starts[i]:starts[i + 1], and candidate c the parts parts[rows[c]]."""

    observations: Annotated[Keys, "items templates"]
    template_parts: Annotated[Ints, "templates"]
    starts: Ints
    rows: Ints
    parts: Annotated[Keys, "rows parts"]


class AdaGrad(NamedTuple):
    """`squares` has each weight's summed squared gradients, and a start that softens the first steps."""

    weights: Floats
    squares: Floats
    rate: float


@kernel
def slot_of(key: np.uint64, size: int) -> int:
    """`size` is a power of 2, up to 2**24. Stored models depend on this."""
    return np.int64((key * GOLDEN) >> np.uint64(40)) & (size - 1)  # type: ignore[return-value]


@kernel
def candidate_slots(choices: Choices, first: int, stop: int, size: int) -> Slots:
    """For the candidates of the items first:stop."""
    observations, template_parts, starts, rows, parts = choices
    slots = np.empty((starts[stop] - starts[first], len(template_parts)), np.uint32)
    for item in range(first, stop):
        for candidate in range(starts[item], starts[item + 1]):
            seen, own, out = observations[item], parts[rows[candidate]], slots[candidate - starts[first]]
            for template in range(len(template_parts)):
                part = own[np.uint64(template_parts[template])]
                present = (seen[template] != ABSENT) & (part != ABSENT)
                out[template] = slot_of(seen[template] ^ part, size) * present
    return slots


@kernel
def total(weights: Floats, slots: Slots) -> Annotated[Floats, "rows"]:
    scores = np.empty(len(slots))
    for row in range(len(slots)):
        score = np.float32(0)
        for template in range(slots.shape[1]):
            score += weights[slots[row, template]]
        scores[row] = score
    return scores


@kernel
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
def probabilities(choices: Choices, weights: Floats) -> Annotated[Floats, "candidates"]:
    """A softmax over each item's candidates."""
    starts = choices.starts
    result = np.ones(starts[-1])
    for item in range(len(starts) - 1):
        if starts[item + 1] - starts[item] > 1:
            scores = total(weights, candidate_slots(choices, item, item + 1, len(weights)))
            normalise(scores, 0, len(scores))
            for offset, probability in enumerate(scores):
                result[starts[item] + offset] = probability
    return result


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
            slots = candidate_slots(choices, item, item + 1, len(optimiser.weights))
            gradients = total(optimiser.weights, slots)
            normalise(gradients, 0, len(gradients))
            gradients[right] -= 1
            descend(optimiser, slots, gradients)
