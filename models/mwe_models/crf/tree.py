"""The shape of a dependency tree, as the tree CRF sees it."""

from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.jit import Ints, kernel


class Tree(NamedTuple):
    """Each word's parent and previous sibling, or -1, and an order that has both before the word."""

    parents: Annotated[Ints, "words"]
    siblings: Annotated[Ints, "words"]
    order: Annotated[Ints, "words"]


@kernel
def from_parents(parents: Ints) -> Tree:
    """`parents` must have no cycle."""
    words = len(parents)
    # The extra last place, which index -1 reaches, is the dummy root's.
    first_child = np.full(words + 1, -1)
    next_sibling = np.full(words, -1)
    siblings = np.full(words, -1)
    for word in range(words - 1, -1, -1):
        next_sibling[word] = first_child[parents[word]]
        first_child[parents[word]] = word
        if next_sibling[word] >= 0:
            siblings[next_sibling[word]] = word
    order = np.empty(words, np.int64)
    count = 0
    for visit in range(-1, words):
        child = first_child[order[visit] if visit >= 0 else -1]
        while child >= 0:
            order[count] = child
            count += 1
            child = next_sibling[child]
    return Tree(parents, siblings, order)
