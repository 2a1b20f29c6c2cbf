"""Inference in the CRFs that label each word of a sentence, in O(words * labels**3).

A word's label l is scored given two others, x and y, which count as label 0 where there is no such word. A
*cell* is one (x, y, l), and a score of -inf forbids it. In a tree (Waszczuk, 2018: TRAVERSAL), x and y are
on the parent and the previous sibling, so several roots are siblings under a dummy root. The recurrence
runs a chain over each word's children, conditioned on that word's label:

    rest[w, x, y]  = sum over l of  exp(scores[w, x, y, l]) * below[w, l] * after[w, x, l]
    below[w, l]    = rest[first child of w, l, 0]     or 1
    after[w, x, l] = rest[next sibling of w, x, l]    or 1

rest[w, x, y] is the weight of all labellings of w, its later siblings and their descendants. In a sequence,
x and y are two words back and one word back. That is one such chain with nothing below it, in which a word
hands on its y in place of its x.
"""

from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.crf import tree
from mwe_models.crf.logspace import normalise
from mwe_models.jit import Floats, Ints, kernel

Scores = Annotated[Floats, "words x y label"]


class Structure(NamedTuple):
    """`x_words` and `y_words` are where x and y are read, or -1. `order` has both before the word."""

    is_tree: bool
    x_words: Ints
    y_words: Ints
    order: Ints


@kernel
def structure_of(is_tree: bool, parents: Ints) -> Structure:
    if is_tree:
        parents, siblings, order = tree.from_parents(parents)
        return Structure(is_tree, parents, siblings, order)
    words = len(parents)
    x_words, y_words, order = np.empty(words, np.int64), np.empty(words, np.int64), np.empty(words, np.int64)
    for word in range(words):
        x_words[word], y_words[word], order[word] = max(word - 2, -1), word - 1, word
    return Structure(is_tree, x_words, y_words, order)


@kernel
def marginals(structure: Structure, scores: Scores) -> tuple[float, Scores]:
    """The log partition, and the probability of each cell at each word, by inside-outside."""
    is_tree, x_words, y_words, order = structure
    words, labels = scores.shape[0], scores.shape[3]
    below = np.zeros((words + 1, labels))
    after = np.zeros((words, labels, labels))
    flat = np.zeros(scores.size)
    result = flat.reshape(scores.shape)

    # Inside, in logs. It leaves P(l | x, y) in `result`.
    for visit in range(words - 1, -1, -1):
        w = np.uint64(order[visit])
        x_word, y_word = x_words[w], y_words[w]
        for x in range(labels if x_word >= 0 else 1):
            for y in range(labels if y_word >= 0 else 1):
                handed_on = np.uint64(x if is_tree else y)
                for l in range(labels):
                    result[w, x, y, l] = scores[w, x, y, l] + below[w, l] + after[w, handed_on, l]
                start = ((order[visit] * labels + x) * labels + y) * labels
                rest = normalise(flat, start, start + labels)
                if y_word >= 0:
                    after[y_word, x, y] = rest
                else:
                    below[x_word, x] = rest

    # Outside: P(x, y, l) = P(x, y) * P(l | x, y), and an earlier word has P(x, y).
    pairs = np.zeros((words, labels, labels))
    alone = np.zeros((words + 1, labels))
    alone[-1, 0] = 1
    for visit in range(words):
        w = np.uint64(order[visit])
        x_word, y_word = x_words[w], y_words[w]
        for x in range(labels if x_word >= 0 else 1):
            for y in range(labels if y_word >= 0 else 1):
                context = pairs[y_word, x, y] if y_word >= 0 else alone[x_word, x]
                handed_on = np.uint64(x if is_tree else y)
                for l in range(labels):
                    result[w, x, y, l] = joint = result[w, x, y, l] * context
                    pairs[w, handed_on, l] += joint
                    alone[w, l] += joint
    return below[-1, 0], result


@kernel
def best_labelling(
    structure: Structure, scores: Scores, bias: Annotated[Floats, "x y label"]
) -> Annotated[Ints, "words"]:
    """The same recurrence with max for sum, and `bias` added at every word. Ties go to the lower label."""
    is_tree, x_words, y_words, order = structure
    words, labels = scores.shape[0], scores.shape[3]
    below = np.zeros((words + 1, labels))
    after = np.zeros((words, labels, labels))
    choice = np.empty((words, labels, labels), np.int64)
    for visit in range(words - 1, -1, -1):
        w = np.uint64(order[visit])
        x_word, y_word = x_words[w], y_words[w]
        for x in range(labels if x_word >= 0 else 1):
            for y in range(labels if y_word >= 0 else 1):
                rest, best, handed_on = -np.inf, 0, np.uint64(x if is_tree else y)
                for l in range(labels):
                    score = scores[w, x, y, l] + bias[x, y, l] + below[w, l] + after[w, handed_on, l]
                    best = l if score > rest else best
                    rest = score if score > rest else rest
                choice[w, x, y] = best
                if y_word >= 0:
                    after[y_word, x, y] = rest
                else:
                    below[x_word, x] = rest

    # The extra last place, which index -1 reaches, is label 0.
    labelling = np.zeros(words + 1, np.int64)
    for word in order:
        labelling[word] = choice[word, labelling[x_words[word]], labelling[y_words[word]]]
    return labelling[:words]
