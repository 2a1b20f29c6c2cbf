"""From a sentence's features to the scores of its cells, and back for the gradient.

A factor sees only part of a cell: a parent factor ignores the sibling's label. So weights are first summed
into *slots*, one for each thing that a factor tells apart, and then each cell adds up its slots. A *layer* is
one of several independent labellings of the same words. A feature holds a weight for every slot of its
factor in every layer, so one look-up serves them all.
"""

from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.crf import lanes
from mwe_models.crf.sentence import Scores, Structure
from mwe_models.jit import Floats, Ints, kernel

Features = Annotated[Ints, "words templates"]
# Slot s of layer k at word w is at (w * slots + s) * layers + k.
SlotScores = Annotated[Floats, "words*slots*layers"]

# Most cells soon have next to no probability. Passing over them is far quicker, and changes next to nothing.
_NEGLIGIBLE_GRADIENT = 1e-6


class Layout(NamedTuple):
    """Cell c adds up cell_slots[cell_starts[c]:cell_starts[c + 1]], which are slots times `layers`.

    Factor f has the slots slot_starts[f]:slot_starts[f + 1], and the templates
    templates[template_starts[f]:template_starts[f + 1]]. Each of their features has a weight for each of
    those slots, layer by layer.
    """

    layers: int
    labels: int
    slot_starts: Annotated[Ints, "factors+1"]
    template_starts: Annotated[Ints, "factors+1"]
    templates: Ints
    cell_starts: Annotated[Ints, "cells+1"]
    cell_slots: Ints
    # What each cell scores before any feature, and then the same at the last word: -inf forbids it.
    base: Annotated[Floats, "2 cells"]


class Weights(NamedTuple):
    """Feature f has the weights values[starts[f]:starts[f + 1]]. Feature -1 reads the zeros after all."""

    starts: Annotated[Ints, "features+1"]
    values: Floats

    @classmethod
    def zeros(cls, sizes: Ints, layout: Layout) -> "Weights":
        starts = np.append(0, np.cumsum(sizes, dtype=np.int64))
        spare = layout.slot_starts[-1] * layout.layers + 2 * lanes.WIDTH
        return cls(starts, np.zeros(starts[-1] + spare, np.float32))


@kernel
def slot_scores(layout: Layout, weights: Weights, features: Features) -> SlotScores:
    layers, _, slot_starts, template_starts, templates = layout[:5]
    starts, values = weights
    size = slot_starts[-1] * layers
    slots = np.empty(len(features) * size + 2 * lanes.WIDTH, np.float32)
    sources = np.empty(len(templates), np.int64)
    for word in range(len(features)):
        for k in range(len(templates)):
            sources[k] = starts[features[word, np.uint64(templates[k])]]
        for factor in range(len(slot_starts) - 1):
            first, stop = slot_starts[factor] * layers, slot_starts[factor + 1] * layers
            # The lanes that run past this factor are overwritten by the next.
            at, these = (
                first,
                range(np.uint64(template_starts[factor]), np.uint64(template_starts[factor + 1])),
            )
            while at < stop:
                low = high = lanes.filled(0)
                for k in these:
                    low = lanes.add(low, lanes.load(values, sources[k] + at - first))
                    high = lanes.add(high, lanes.load(values, sources[k] + at - first + lanes.WIDTH))
                lanes.store(slots, word * size + at, low)
                lanes.store(slots, word * size + at + lanes.WIDTH, high)
                at += 2 * lanes.WIDTH
    return slots


@kernel
def cell_scores(layout: Layout, slots: SlotScores, words: int, layer: int) -> Scores:
    layers, labels, slot_starts, _, _, cell_starts, cell_slots, base = layout
    cells = labels * labels * labels
    scores = np.empty((words, cells))
    for word in range(words):
        first, is_last = word * slot_starts[-1] * layers + layer, np.uint64(word == words - 1)
        for cell in range(cells):
            total = base[is_last, cell]
            for link in range(np.uint64(cell_starts[cell]), np.uint64(cell_starts[cell + 1])):
                total += slots[np.uint64(first + cell_slots[link])]
            scores[word, cell] = total
    return scores.reshape((words, labels, labels, labels))


@kernel
def add_slot_gradients(layout: Layout, cell_gradients: Scores, layer: int, slots: SlotScores) -> None:
    """The transpose of `cell_scores`."""
    layers, labels, slot_starts, _, _, cell_starts, cell_slots, _ = layout
    flat = cell_gradients.reshape((-1, labels * labels * labels))
    for word in range(len(flat)):
        for cell in range(flat.shape[1]):
            if abs(flat[word, cell]) > _NEGLIGIBLE_GRADIENT:
                for link in range(cell_starts[cell], cell_starts[cell + 1]):
                    slots[word * slot_starts[-1] * layers + cell_slots[link] + layer] += flat[word, cell]


@kernel
def best_scores(
    structure: Structure, layout: Layout, slots: SlotScores, base: Annotated[Floats, "2 cells"]
) -> Annotated[Floats, "layers"]:
    """The score of each layer's best labelling: `sentence.best_labelling`, for many layers at once.

    `base` takes the place of the layout's, so that it may have a bias.
    """
    is_tree, x_words, y_words, order = structure
    layers, labels, slot_starts, _, _, cell_starts, cell_slots, _ = layout
    words, width = len(order), lanes.WIDTH
    # For each word `after`, and then `below`. The dummy root's come first.
    row, below = (labels + 1) * labels * width, labels * labels * width
    result = np.empty(layers + width, np.float32)
    for layer in range(0, layers, width):
        messages = np.zeros((words + 1) * row, np.float32)
        for visit in range(words - 1, -1, -1):
            w = order[visit]
            x_word, y_word, is_last = x_words[w], y_words[w], np.uint64(w == words - 1)
            first, own = w * slot_starts[-1] * layers + layer, (w + 1) * row
            for x in range(labels if x_word >= 0 else 1):
                for y in range(labels if y_word >= 0 else 1):
                    cell = np.uint64((x * labels + y) * labels)
                    rest, link = lanes.filled(-np.inf), np.uint64(cell_starts[cell])
                    after = own + (x if is_tree else y) * labels * width
                    for l in range(labels):
                        score = lanes.add(
                            lanes.load(messages, own + below + l * width),
                            lanes.load(messages, after + l * width),
                        )
                        score, cell = lanes.add(score, lanes.filled(base[is_last, cell])), cell + np.uint64(1)
                        stop = np.uint64(cell_starts[cell])
                        while link < stop:
                            score = lanes.add(score, lanes.load(slots, first + cell_slots[link]))
                            link += np.uint64(1)
                        rest = lanes.maximum(score, rest)
                    to_sibling, to_parent = (x * labels + y) * width, below + x * width
                    place = (y_word + 1) * row + to_sibling if y_word >= 0 else (x_word + 1) * row + to_parent
                    lanes.store(messages, place, rest)
        lanes.store(result, layer, lanes.load(messages, below))
    return result[:layers]
