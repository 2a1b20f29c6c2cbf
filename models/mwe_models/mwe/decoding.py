"""The compiled loops that take many sentences from features to MWEs and marginals."""

from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.crf import sentence
from mwe_models.crf.linear import Features, Layout, Weights, best_scores, cell_scores, slot_scores
from mwe_models.jit import Floats, Ints, kernel, leaf_kernel
from mwe_models.mwe import confidence
from mwe_models.mwe.labels import group_words
from mwe_models.mwe.scheme import BEGIN, GAP, INSIDE, OUTSIDE


class Sentences(NamedTuple):
    is_tree: bool
    starts: Ints
    parents: Annotated[Ints, "words"]
    features: Features


@kernel
def find_groups(
    sentences: Sentences,
    layout: Layout,
    weights: Weights,
    biases: Annotated[Floats, "biases x y label"],
    biased_base: Annotated[Floats, "2 cells"],
    least: float,
) -> tuple[Ints, Ints, Ints, Floats, Annotated[Floats, "words"]]:
    """The MWEs of the best labelling under each of some falling biases, but for those under `least`.

    Each of their words gets a number for its MWE, its own place, its layer, and the MWE's probability with
    no bias. Last comes each word's marginal, summed over the layers that mark some word of its sentence.
    `biased_base` is the layout's with the first bias.
    """
    is_tree, starts, parents, features = sentences
    room, count, first_name = len(biases) * layout.layers * starts[-1], 0, 0
    names, words, layers = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    probabilities, members = np.empty(room), np.zeros(starts[-1])
    # Under a lower bias, a labelling loses at least what its first marked word does, whose x and y are 0.
    losses = np.full(len(biases), np.inf)
    for attempt in range(len(biases)):
        for label in range(1, layout.labels):
            if layout.base[0, label] == 0:
                losses[attempt] = min(losses[attempt], biases[0, 0, 0, label] - biases[attempt, 0, 0, label])
    for index in range(len(starts) - 1):
        start, stop = starts[index], starts[index + 1]
        structure = sentence.structure_of(is_tree, parents[start:stop])
        slots = slot_scores(layout, weights, features[start:stop])
        gains = best_scores(structure, layout, slots, biased_base)
        for layer in range(layout.layers):
            # To mark no word scores 0. Most layers end here.
            if gains[layer] <= 0:
                continue
            scores = cell_scores(layout, slots, stop - start, layer)
            marginals = sentence.marginals(structure, scores)[1]
            _add_members(marginals, members[start:stop])
            for attempt in range(len(biases)):
                if gains[layer] < losses[attempt]:
                    break
                labelling = sentence.best_labelling(structure, scores, biases[attempt])
                # What marks no word under one bias marks none under a lower.
                if not _marks_any(labelling):
                    break
                found = group_words(structure, labelling)
                if is_tree:
                    chances = confidence.on_tree(structure, marginals, found)
                else:
                    chances = confidence.in_sequence(marginals, labelling, found)
                for word in range(stop - start):
                    if found[word] >= 0 and labelling[word] != GAP and chances[found[word]] >= least:
                        names[count], words[count] = first_name + found[word], start + word
                        layers[count], probabilities[count] = layer, chances[found[word]]
                        count += 1
                first_name += stop - start
    return names[:count], words[:count], layers[:count], probabilities[:count], members


@kernel
def word_marginals(
    sentences: Sentences, layout: Layout, weights: Weights
) -> Annotated[Floats, "layers words"]:
    """The probability that each word is in an MWE of each layer's category."""
    is_tree, starts, parents, features = sentences
    result = np.zeros((layout.layers, starts[-1]))
    for index in range(len(starts) - 1):
        start, stop = starts[index], starts[index + 1]
        structure = sentence.structure_of(is_tree, parents[start:stop])
        slots = slot_scores(layout, weights, features[start:stop])
        for layer in range(layout.layers):
            marginals = sentence.marginals(structure, cell_scores(layout, slots, stop - start, layer))[1]
            _add_members(marginals, result[layer, start:stop])
    return result


@leaf_kernel
def _add_members(marginals: confidence.Marginals, totals: Annotated[Floats, "words"]) -> None:
    labels = marginals.shape[3]
    for word in range(len(totals)):
        total = totals[word]
        for label in range(INSIDE, min(BEGIN + 1, labels)):
            for x in range(labels):
                for y in range(labels):
                    total += marginals[word, x, y, label]
        totals[word] = total


@leaf_kernel
def _marks_any(labelling: Ints) -> bool:
    highest = OUTSIDE
    for label in labelling:
        highest = max(highest, label)
    return highest != OUTSIDE
