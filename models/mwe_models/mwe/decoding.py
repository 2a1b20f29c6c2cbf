"""The compiled loops that take many sentences from features to MWEs and marginals."""

from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.crf import sentence
from mwe_models.crf.linear import Features, Layout, Weights, cell_scores
from mwe_models.jit import Floats, Ints, kernel
from mwe_models.mwe import confidence
from mwe_models.mwe.labels import BEGIN, GAP, INSIDE, OUTSIDE, group_words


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
    biases: Annotated[Floats, "biases cells"],
    least: float,
) -> tuple[
    Annotated[Ints, "biases layers words"],
    Annotated[Floats, "biases layers words"],
    Annotated[Floats, "words"],
]:
    """The MWEs of the best labelling under each bias: for each word, the word that starts its MWE, or -1.

    A bias has what is added to the score of each cell. The biases fall, and `layout` has the first.
    Each MWE's words also get its probability, with no bias. MWEs under `least` are left out.
    Last comes each word's marginal, summed over the layers in which some word of its sentence is marked.
    """
    starts = sentences.starts
    groups = np.full((len(biases), layout.layers, starts[-1]), -1, np.int32)
    probabilities = np.empty(groups.shape)
    members = np.zeros(starts[-1])
    for index in range(len(starts) - 1):
        start, stop = starts[index], starts[index + 1]
        structure = sentence.structure_of(sentences.is_tree, sentences.parents[start:stop])
        scores = cell_scores(layout, weights, sentences.features[start:stop])
        for layer, labelling in enumerate(sentence.best_labelling(structure, scores)):
            # What marks no word under one bias marks none under a lower. Most layers end here.
            if not _marks_any(labelling):
                continue
            layer_scores = scores[layer : layer + 1]
            _shift(layer_scores, biases[0], -1)
            marginals = sentence.marginals(structure, layer_scores)[1][0]
            _add_members(marginals, members[start:stop])
            for attempt in range(len(biases)):
                if attempt:
                    _shift(layer_scores, biases[attempt], 1)
                    labelling = sentence.best_labelling(structure, layer_scores)[0]
                    _shift(layer_scores, biases[attempt], -1)
                    if not _marks_any(labelling):
                        break
                found = group_words(structure, labelling)
                if sentences.is_tree:
                    chances = confidence.on_tree(structure, marginals, found)
                else:
                    chances = confidence.in_sequence(marginals, labelling, found)
                for word, first in enumerate(found):
                    if first >= 0 and labelling[word] != GAP and chances[first] >= least:
                        groups[attempt, layer, start + word] = start + first
                        probabilities[attempt, layer, start + word] = chances[first]
    return groups, probabilities, members


@kernel
def word_marginals(
    sentences: Sentences, layout: Layout, weights: Weights
) -> Annotated[Floats, "layers words"]:
    """The probability that each word is in an MWE of each layer's category."""
    starts = sentences.starts
    result = np.zeros((layout.layers, starts[-1]))
    for index in range(len(starts) - 1):
        start, stop = starts[index], starts[index + 1]
        structure = sentence.structure_of(sentences.is_tree, sentences.parents[start:stop])
        scores = cell_scores(layout, weights, sentences.features[start:stop])
        cells = sentence.marginals(structure, scores)[1]
        for layer in range(layout.layers):
            _add_members(cells[layer], result[layer, start:stop])
    return result


@kernel
def _add_members(marginals: confidence.Marginals, totals: Annotated[Floats, "words"]) -> None:
    labels = marginals.shape[3]
    for word in range(len(totals)):
        cells = marginals[word].ravel()
        for label in range(INSIDE, min(BEGIN + 1, labels)):
            for cell in range(label, len(cells), labels):
                totals[word] += cells[cell]


@kernel
def _marks_any(labelling: Ints) -> bool:
    highest = OUTSIDE
    for label in labelling:
        highest = max(highest, label)
    return highest != OUTSIDE


@kernel
def _shift(scores: sentence.Scores, bias: Annotated[Floats, "cells"], sign: int) -> None:
    by_word = scores.reshape((-1, len(bias)))
    for word in range(len(by_word)):
        for cell in range(len(bias)):
            by_word[word, cell] += sign * bias[cell]
