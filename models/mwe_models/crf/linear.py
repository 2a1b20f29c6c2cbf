"""From a sentence's features to the scores of its cells, and back for the gradient.

A factor sees only part of a cell: a parent factor ignores the sibling's label. So weights are first summed
into *slots*, one for each thing that a factor tells apart, and then each cell adds up its slots. A feature
holds a weight for every slot of its factor in every layer, so one look-up serves all the layers.
"""

from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.crf.sentence import Scores
from mwe_models.jit import Floats, Ints, kernel

Features = Annotated[Ints, "words templates"]
Slots = Annotated[Floats, "words slots*layers"]

# Most cells soon have next to no probability. Passing over them is far quicker, and changes next to nothing.
_NEGLIGIBLE_GRADIENT = 1e-6


class Layout(NamedTuple):
    """Cell c adds up the slots cell_slots[cell_starts[c]:cell_starts[c + 1]].

    Each feature of template t has a weight for each slot from first_slots[t] on, layer by layer.
    """

    layers: int
    labels: int
    slots: int
    first_slots: Annotated[Ints, "templates"]
    cell_starts: Annotated[Ints, "cells+1"]
    cell_slots: Ints
    # What each cell scores before any feature, at the last word and elsewhere: -inf forbids it.
    base: Annotated[Floats, "cells"]
    last_base: Annotated[Floats, "cells"]


class Weights(NamedTuple):
    """Feature f has the weights values[starts[f]:starts[f + 1]]."""

    starts: Annotated[Ints, "features+1"]
    values: Floats


@kernel
def cell_scores(layout: Layout, weights: Weights, features: Features) -> Scores:
    words, layers, labels = len(features), layout.layers, layout.labels
    scores = np.empty((layers, words, labels**3))
    slots = np.empty(layout.slots * layers, np.float32)
    for word in range(words):
        for at in range(len(slots)):
            slots[at] = 0
        for template, first_slot in enumerate(layout.first_slots):
            feature = features[word, template]
            if feature >= 0:
                # Unsigned indexes need no test for wrapping round, so the loop is vectorised.
                source, target = np.uint64(weights.starts[feature]), np.uint64(first_slot * layers)
                size = min(
                    weights.starts[feature + 1] - weights.starts[feature], len(slots) - first_slot * layers
                )
                for k in range(np.uint64(size)):
                    slots[target + k] += weights.values[source + k]
        for cell in range(labels**3):
            base = layout.last_base[cell] if word == words - 1 else layout.base[cell]
            start, stop = np.uint64(layout.cell_starts[cell]), np.uint64(layout.cell_starts[cell + 1])
            for layer in range(layers):
                total = base
                for link in range(start, stop):
                    total += slots[np.uint64(layout.cell_slots[link] * layers + layer)]
                scores[layer, word, cell] = total
    return scores.reshape((layers, words, labels, labels, labels))


@kernel
def slot_gradients(layout: Layout, cell_gradients: Scores) -> Slots:
    """The transpose of the second half of `cell_scores`."""
    layers, words, cells = layout.layers, cell_gradients.shape[1], layout.labels**3
    flat = cell_gradients.reshape((layers, words, cells))
    slots = np.zeros((words, layout.slots * layers), np.float32)
    for layer in range(layers):
        for word in range(words):
            for cell in range(cells):
                gradient = flat[layer, word, cell]
                if abs(gradient) > _NEGLIGIBLE_GRADIENT:
                    for link in range(layout.cell_starts[cell], layout.cell_starts[cell + 1]):
                        slots[word, layout.cell_slots[link] * layers + layer] += gradient
    return slots
