"""Inference in a CRF over a dependency tree (Waszczuk, 2018: TRAVERSAL), in O(words * labels**3).

scores[w, p, s, l] scores label l on word w under label p on its parent and label s on its previous
sibling: the sum of w's node, parent and sibling factors. An absent parent or sibling counts as label 0,
so several roots are siblings under a dummy root. A score of -inf forbids.

Both recurrences run a chain over each word's children, conditioned on that word's label:

    rest[w, p, s] = sum over l of  exp(scores[w, p, s, l]) * below[w, l] * after[w, p, l]
    below[w, l]   = rest[first child of w, l, 0]     or 1
    after[w, p, l] = rest[next sibling of w, p, l]   or 1

rest[w, p, s] is the weight of all labellings of w, its later siblings and their descendants.
"""

from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.crf.logspace import normalise
from mwe_models.jit import Floats, Ints, kernel

Scores = Annotated[Floats, "words parent_label sibling_label label"]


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


@kernel
def marginals(tree: Tree, scores: Scores) -> tuple[float, Scores]:
    """The log partition, and the probability of each (p, s, l) at each word, by inside-outside."""
    words, labels = scores.shape[0], scores.shape[3]
    below = np.zeros((words + 1, labels))
    after = np.zeros((words, labels, labels))
    flat = np.empty(scores.size)
    result = flat.reshape(scores.shape)

    # Inside, in logs. It leaves P(l | p, s) in `result`.
    for visit in range(words - 1, -1, -1):
        w = tree.order[visit]
        parent, sibling = tree.parents[w], tree.siblings[w]
        for p in range(labels):
            for s in range(labels):
                possible = (p == 0 or parent >= 0) and (s == 0 or sibling >= 0)
                for l in range(labels):
                    result[w, p, s, l] = scores[w, p, s, l] + below[w, l] + after[w, p, l] if possible else 0
                if possible:
                    start = ((w * labels + p) * labels + s) * labels
                    rest = normalise(flat, start, start + labels)
                    if sibling >= 0:
                        after[sibling, p, s] = rest
                    else:
                        below[parent, p] = rest

    # Outside: P(p, s, l) = P(p, s) * P(l | p, s), and an earlier word has P(p, s).
    with_parent = np.zeros((words, labels, labels))
    alone = np.zeros((words + 1, labels))
    alone[-1, 0] = 1
    for w in tree.order:
        parent, sibling = tree.parents[w], tree.siblings[w]
        for p in range(labels):
            for s in range(labels):
                context = with_parent[sibling, p, s] if sibling >= 0 else alone[parent, p] * (s == 0)
                for l in range(labels):
                    result[w, p, s, l] *= context
                    with_parent[w, p, l] += result[w, p, s, l]
                    alone[w, l] += result[w, p, s, l]
    return below[-1, 0], result


@kernel
def best_labelling(tree: Tree, scores: Scores) -> Annotated[Ints, "words"]:
    """The same recurrence with max for sum. Ties go to the lower label."""
    words, labels = scores.shape[0], scores.shape[3]
    below = np.zeros((words + 1, labels))
    after = np.zeros((words, labels, labels))
    choice = np.empty((words, labels, labels), np.int64)
    for visit in range(words - 1, -1, -1):
        w = tree.order[visit]
        parent, sibling = tree.parents[w], tree.siblings[w]
        for p in range(labels):
            for s in range(labels if sibling >= 0 else 1):
                rest, best = -np.inf, 0
                for l in range(labels):
                    score = scores[w, p, s, l] + below[w, l] + after[w, p, l]
                    if score > rest:
                        rest, best = score, l
                choice[w, p, s] = best
                if sibling >= 0:
                    after[sibling, p, s] = rest
                else:
                    below[parent, p] = rest

    labelling = np.zeros(words + 1, np.int64)
    for w in tree.order:
        labelling[w] = choice[w, labelling[tree.parents[w]], labelling[tree.siblings[w]]]
    return labelling[:words]
