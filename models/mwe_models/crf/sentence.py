"""One interface to the two CRFs that label each word of a sentence: over its tree, or over its sequence.

Either way a word's label l is scored given two others, x and y, which count as label 0 where there is no
such word. In a tree they are on the parent and the previous sibling. In a sequence, which is a DAG with
one path, they are two words back and one word back. A *cell* is one (x, y, l).

Several independent labellings, the *layers*, share one structure.
"""

from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.crf import dag, tree
from mwe_models.jit import Floats, Ints, kernel

Scores = Annotated[Floats, "layers words x y label"]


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
    sequence = Structure(is_tree, np.full(words, -1), np.full(words, -1), np.full(words, 0))
    for word in range(1, words):
        sequence.x_words[word], sequence.y_words[word], sequence.order[word] = word - 2, word - 1, word
    return sequence


@kernel
def marginals(structure: Structure, scores: Scores) -> tuple[Annotated[Floats, "layers"], Scores]:
    """Each layer's log partition, and the probability of each cell at each word."""
    layers, words, labels = scores.shape[:3]
    log_partitions = np.empty(layers)
    result = np.zeros((layers, words * labels**3))
    if structure.is_tree:
        shape = tree.Tree(structure.x_words, structure.y_words, structure.order)
        for layer in range(layers):
            log_partitions[layer], found = tree.marginals(shape, scores[layer])
            for at, probability in enumerate(found.ravel()):
                result[layer, at] = probability
    else:
        path, places = _path(words, labels)
        for layer in range(layers):
            log_partitions[layer], triples = dag.marginals(path, _gather(scores[layer].ravel(), places))
            for triple, at in enumerate(places):
                result[layer, at] = triples[triple]
    return log_partitions, result.reshape(scores.shape)


@kernel
def best_labelling(structure: Structure, scores: Scores) -> Annotated[Ints, "layers words"]:
    layers, words, labels = scores.shape[:3]
    result = np.empty((layers, words), np.int64)
    if structure.is_tree:
        shape = tree.Tree(structure.x_words, structure.y_words, structure.order)
        for layer in range(layers):
            for word, label in enumerate(tree.best_labelling(shape, scores[layer])):
                result[layer, word] = label
    else:
        path, places = _path(words, labels)
        for layer in range(layers):
            for word, reading in enumerate(dag.best_labelling(path, _gather(scores[layer].ravel(), places))):
                result[layer, word] = reading - word * labels
    return result


@kernel
def _path(words: int, labels: int) -> tuple[dag.Dag, Ints]:
    """A DAG with an edge per word and a reading per label, and each triple's place in a layer's scores."""
    nodes = np.empty(words + 1, np.int64)
    reading_starts = np.empty(words + 1, np.int64)
    for node in range(words + 1):
        nodes[node], reading_starts[node] = node, node * labels
    path = dag.from_edges(nodes[:-1], nodes[1:], reading_starts)
    # The DAG lists triples by their last reading, then by the one before, and then by the first.
    places, triple = np.empty(path.triple_starts[-1], np.int64), 0
    for word in range(words):
        for l in range(labels):
            for y in range(labels if word > 0 else 1):
                for x in range(labels if word > 1 else 1):
                    places[triple] = ((word * labels + x) * labels + y) * labels + l
                    triple += 1
    return path, places


@kernel
def _gather(values: Floats, places: Ints) -> Floats:
    result = np.empty(len(places))
    for at in range(np.uint64(len(places))):
        result[at] = values[np.uint64(places[at])]
    return result
