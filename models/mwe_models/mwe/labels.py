"""From MWEs to labels on words, and back. Each category has a layer of labels to itself.

On a tree, words are *adjacent* if they are parent and child, or consecutive siblings. A word labelled
INSIDE joins the MWE of its parent, or else of its previous sibling. With only OUTSIDE and INSIDE, that
puts adjacent marked words in one MWE. BEGIN lets the model start another MWE right beside one.

In a sequence, BEGIN starts an MWE, INSIDE continues it, and GAP passes over a word between two of its own.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Annotated

import numpy as np

from mwe_models.corpus.batch import Mwe
from mwe_models.crf import tree
from mwe_models.crf.sentence import Structure
from mwe_models.jit import Bools, Ints, kernel
from mwe_models.mwe.scheme import BEGIN, GAP, INSIDE, OUTSIDE, Scheme


def encode(
    scheme: Scheme, starts: Ints, parents: Ints, mwes: Iterable[Mwe], categories: Sequence[str]
) -> Annotated[Ints, "words layers"]:
    """Gold labels. Where two MWEs of one category are in each other's way, the earlier is kept."""
    labels = np.zeros((starts[-1], len(categories)), np.int8)
    layers = {category: layer for layer, category in enumerate(categories)}
    for sentence, group in groupby(sorted(mwes), attrgetter("sentence")):
        start, stop = starts[sentence : sentence + 2]
        shape = tree.from_parents(parents[start:stop]) if scheme == Scheme.IOB else None
        for mwe in group:
            layer, indexes = labels[start:stop, layers[mwe.category]], list(mwe.indexes)
            if scheme == Scheme.SEQUENCE:
                # They come by their first word, so any that is in the way has marked this one's.
                if not layer[indexes[0]]:
                    layer[indexes[0] : indexes[-1]] = GAP
                    layer[indexes] = INSIDE
                    layer[indexes[0]] = BEGIN
            elif shape:
                members = set(indexes)
                for index in indexes:
                    joins = shape.parents[index] in members or shape.siblings[index] in members
                    layer[index] = layer[index] or (INSIDE if joins else BEGIN)
            else:
                layer[indexes] = INSIDE
    return labels


@kernel
def group_words(structure: Structure, labelling: Ints) -> Ints:
    """For each word, the word that starts its MWE, or -1. A word in a gap counts as in the MWE."""
    groups = np.full(len(labelling) + 1, -1)
    for word in structure.order:
        if labelling[word] == OUTSIDE:
            continue
        joined = groups[structure.x_words[word]] if structure.is_tree else -1
        if joined < 0:
            joined = groups[structure.y_words[word]]
        groups[word] = word if joined < 0 or labelling[word] == BEGIN else joined
    return groups[:-1]


def neighbours(shape: tree.Tree, indexes: Iterable[int]) -> dict[int, list[int]]:
    """For each of the words, those among them that are adjacent to it."""
    found: dict[int, list[int]] = {index: [] for index in indexes}
    for index in found:
        for other in (int(shape.parents[index]), int(shape.siblings[index])):
            if other in found:
                found[index].append(other)
                found[other].append(index)
    return found


def spread(adjacent: dict[int, list[int]], seeds: Sequence[int]) -> list[tuple[int, ...]]:
    """For each seed, the words that are fewer steps from it than from any other."""
    owners = {seed: seed for seed in seeds}
    queue = deque(seeds)
    while queue:
        index = queue.popleft()
        for other in adjacent[index]:
            if other not in owners:
                owners[other] = owners[index]
                queue.append(other)
    parts: dict[int, list[int]] = {seed: [] for seed in seeds}
    for index in sorted(owners):
        parts[owners[index]].append(index)
    return [tuple(part) for part in parts.values()]


def split_at_verbs(shape: tree.Tree, indexes: tuple[int, ...], is_verb: Bools) -> list[tuple[int, ...]]:
    """One MWE for each verb of a group. A word goes to its head's MWE, or else to the nearest."""
    verbs = [index for index in indexes if is_verb[index]]
    if len(verbs) < 2:
        return [indexes]
    adjacent = neighbours(shape, indexes)
    for index, others in adjacent.items():
        others[:] = [o for o in others if shape.parents[o] == index or shape.parents[o] not in adjacent]
    return spread(adjacent, verbs)
