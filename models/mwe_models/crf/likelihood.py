"""Maximum-likelihood training of the sentence CRFs."""

from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.crf import sentence, sgd
from mwe_models.crf.linear import Features, Layout, Slots, Weights, cell_scores, slot_gradients
from mwe_models.jit import Ints, kernel


class Examples(NamedTuple):
    """Sentence s has the words starts[s]:starts[s + 1]."""

    is_tree: bool
    starts: Ints
    parents: Annotated[Ints, "words"]
    features: Features
    labels: Annotated[Ints, "words layers"]


@kernel
def loss_and_gradient(
    examples: Examples, index: int, layout: Layout, weights: Weights
) -> tuple[float, Slots]:
    """One sentence's negative log-likelihood, and its gradient: the marginals less the gold cells."""
    start, stop = examples.starts[index], examples.starts[index + 1]
    structure = sentence.structure_of(examples.is_tree, examples.parents[start:stop])
    scores = cell_scores(layout, weights, examples.features[start:stop])
    log_partitions, gradient = sentence.marginals(structure, scores)
    gold = examples.labels[start:stop]
    loss = 0.0
    for layer, log_partition in enumerate(log_partitions):
        loss += log_partition
        for word in range(stop - start):
            x_word, y_word = structure.x_words[word], structure.y_words[word]
            x = gold[x_word, layer] if x_word >= 0 else 0
            y = gold[y_word, layer] if y_word >= 0 else 0
            loss -= scores[layer, word, x, y, gold[word, layer]]
            gradient[layer, word, x, y, gold[word, layer]] -= 1
    return loss, slot_gradients(layout, gradient)


@kernel
def run_epoch(examples: Examples, order: Ints, layout: Layout, optimiser: sgd.Sgd) -> float:
    """Take a step for each sentence in `order`, and return their summed loss."""
    total = 0.0
    gradient_starts = layout.first_slots.copy()
    for template in range(len(gradient_starts)):
        gradient_starts[template] *= layout.layers
    for step, index in enumerate(order):
        features = examples.features[examples.starts[index] : examples.starts[index + 1]]
        sgd.advance(optimiser, features.ravel(), step)
        loss, gradients = loss_and_gradient(examples, index, layout, optimiser.weights)
        sgd.advance(optimiser, features.ravel(), step + 1)
        for word in range(len(features)):
            sgd.descend(optimiser, features[word], gradient_starts, gradients[word])
        total += loss
    every_feature = np.empty(len(optimiser.steps_done), np.int32)
    for feature in range(len(every_feature)):
        every_feature[feature] = feature
    sgd.advance(optimiser, every_feature, len(order))
    return total
