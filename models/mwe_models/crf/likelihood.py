"""Maximum-likelihood training of the sentence CRFs."""

from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.crf import sentence, sgd
from mwe_models.crf.linear import (
    Features,
    Layout,
    SlotScores,
    Weights,
    add_slot_gradients,
    cell_scores,
    slot_scores,
)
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
) -> tuple[float, SlotScores]:
    """One sentence's negative log-likelihood, and its gradient: the marginals less the gold cells."""
    start, stop = examples.starts[index], examples.starts[index + 1]
    structure = sentence.structure_of(examples.is_tree, examples.parents[start:stop])
    slots, gold = slot_scores(layout, weights, examples.features[start:stop]), examples.labels[start:stop]
    loss, slot_gradients = 0.0, np.zeros(len(slots), np.float32)
    for layer in range(layout.layers):
        scores = cell_scores(layout, slots, stop - start, layer)
        log_partition, gradient = sentence.marginals(structure, scores)
        loss += log_partition
        for word in range(stop - start):
            x_word, y_word = structure.x_words[word], structure.y_words[word]
            x = gold[x_word, layer] if x_word >= 0 else 0
            y = gold[y_word, layer] if y_word >= 0 else 0
            loss -= scores[word, x, y, gold[word, layer]]
            gradient[word, x, y, gold[word, layer]] -= 1
        add_slot_gradients(layout, gradient, layer, slot_gradients)
    return loss, slot_gradients


@kernel
def run_epoch(examples: Examples, order: Ints, layout: Layout, optimiser: sgd.Sgd) -> float:
    """Take a step for each sentence in `order`, and return their summed loss."""
    total = 0.0
    gradient_starts, size = np.empty(len(layout.templates), np.int64), layout.slot_starts[-1] * layout.layers
    for factor in range(len(layout.slot_starts) - 1):
        for template in layout.templates[layout.template_starts[factor] : layout.template_starts[factor + 1]]:
            gradient_starts[template] = layout.slot_starts[factor] * layout.layers
    for step, index in enumerate(order):
        features = examples.features[examples.starts[index] : examples.starts[index + 1]]
        sgd.advance(optimiser, features.ravel(), step)
        loss, gradients = loss_and_gradient(examples, index, layout, optimiser.weights)
        sgd.advance(optimiser, features.ravel(), step + 1)
        for word in range(len(features)):
            sgd.descend(optimiser, features[word], gradient_starts, gradients[word * size :])
        total += loss
    every_feature = np.empty(len(optimiser.steps_done), np.int32)
    for feature in range(len(every_feature)):
        every_feature[feature] = feature
    sgd.advance(optimiser, every_feature, len(order))
    return total
