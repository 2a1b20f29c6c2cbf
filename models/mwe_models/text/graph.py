"""Tokens as a graph for the DAG CRF. Its edges are words, and each way of a token is a path of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from mwe_models.corpus.batch import Column, offsets_of, run_places
from mwe_models.crf.graphs import Graphs
from mwe_models.crf.hashed import Choices, places_among
from mwe_models.crf.templates import Observer, transitions
from mwe_models.features.hashing import ABSENT, combine, key_of
from mwe_models.jit import Bools, Floats, Ints, Keys
from mwe_models.text.design import LESSER
from mwe_models.text.lexicon import Readings
from mwe_models.text.multiword import Way
from mwe_models.text.softmax import keys_of

_PARTS = "tag", "word", "chance", "always"
# A longer sentence is tagged in parts, which bounds the memory that it takes.
_WINDOW_TOKENS = 500
_CHANCE_BANDS = [0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97]
# What the logarithm of a reading's chance adds to its score.
_TRUST = 0.5


class _Edge(NamedTuple):
    """One of a distinct token's. Nodes count from the token's first, and its last is -1."""

    form: int
    way: int
    tail: int
    head: int
    chance: float


@dataclass(frozen=True)
class WordGraph:
    """Edges come token by token, and those of a token way by way."""

    forms: list[str]
    token_edges: Ints
    # The tokens at which windows start, and the number of tokens.
    windows: Ints
    # Of each edge:
    form_ids: Ints
    ways: Ints
    ends_token: Bools
    tails: Ints
    heads: Ints
    # That of its way, if it is the first edge of one that has a rival. Otherwise 1.
    chances: Floats
    # Its neighbours on its way, or on the likeliest of the next token. At a window's end there is -1.
    previous: Ints
    following: Ints

    @classmethod
    def of(cls, starts: Ints, tokens: Column, ways: Mapping[int, Sequence[Way]]) -> Self:
        """`starts` are those of sentences. `ways` is by the place of a token in `tokens.values`."""
        forms, plain = list(tokens.values), len(tokens.values)
        special = [_edges_of(some, forms) for some in ways.values()]
        table = np.array(list(chain.from_iterable(special)), np.float64).reshape(-1, len(_Edge._fields))
        usual = np.zeros((plain, len(_Edge._fields)))
        usual[:, 0], usual[:, 3:] = np.arange(plain), (-1, 1)
        columns = np.concatenate([usual, table]).T
        kinds = np.arange(plain)
        kinds[list(ways)] = plain + np.arange(len(ways))
        kinds, sizes = kinds[tokens.ids], np.array([1] * plain + list(map(len, special)), np.int64)

        places, counts = run_places(offsets_of(sizes), kinds), sizes[kinds]
        form_ids, way, tail, head = (column.astype(np.int64)[places] for column in columns[:4])
        token_edges, owners = offsets_of(counts), np.repeat(np.arange(len(kinds)), counts)
        # A token has no more nodes than edges, so the places of edges can number the nodes.
        tails, heads = (
            token_edges[owners] + tail,
            np.where(head < 0, token_edges[owners + 1], token_edges[owners] + head),
        )

        in_sentence = np.arange(len(kinds)) - np.repeat(starts[:-1], np.diff(starts))
        opens = np.append(in_sentence % _WINDOW_TOKENS == 0, True)
        edges, last_edges = np.arange(len(places)), np.flatnonzero((head < 0) & (way == 0))
        previous = np.where(tail > 0, edges - 1, np.where(opens[owners], -1, last_edges[owners - 1]))
        following = np.where(head > 0, edges + 1, np.where(opens[owners + 1], -1, heads))
        return cls(
            forms,
            token_edges,
            np.flatnonzero(opens),
            form_ids,
            way,
            head < 0,
            tails,
            heads,
            columns[4][places],
            previous,
            following,
        )


def _edges_of(ways: Sequence[Way], forms: list[str]) -> list[_Edge]:
    """Their words are added to `forms`."""
    edges: list[_Edge] = []
    for number, (words, chance) in enumerate(ways):
        for place, word in enumerate(words):
            tail, head = len(edges) if place else 0, len(edges) + 1 if place + 1 < len(words) else -1
            edges.append(_Edge(len(forms), number, tail, head, chance if len(ways) > 1 and not place else 1))
            forms.append(word)
    return edges


class Features:
    """A design's templates, and with them a graph in the form that the CRF's kernels take."""

    def __init__(self, templates: Mapping[str, Sequence[str]]) -> None:
        self._observer = Observer(templates["readings"], _PARTS)
        self._transitions = (
            transitions(templates["pairs"], 2, _PARTS),
            transitions(templates["triples"], 3, _PARTS),
        )

    def graphs(self, graph: WordGraph, readings: Readings, is_lesser: Bools | None = None) -> Graphs:
        """Reading r of `readings` has the row r + 1. `is_lesser` marks edges."""
        tags, counts = keys_of(readings.tags), np.diff(readings.starts)
        parts = np.full((len(tags) + 1, len(_PARTS)), key_of(""))
        parts[1:, 0], parts[1:, 1] = tags, combine(readings.atoms["form"].repeat(counts), tags)
        parts[1:, 2] = keys_of(np.digitize(readings.chances, _CHANCE_BANDS))
        rows, counts = run_places(readings.starts, graph.form_ids), counts[graph.form_ids]

        token_sizes = np.diff(graph.token_edges)
        is_open = (counts > 1) | (token_sizes > 1).repeat(token_sizes)
        observations = self._observer.observe(
            self._atoms(graph, readings, is_lesser, np.flatnonzero(is_open))
        )
        choices = Choices(
            observations, places_among(is_open), self._observer.parts, offsets_of(counts), rows + 1, parts
        )
        priors = _TRUST * np.log(readings.chances)[rows] + np.log(graph.chances).repeat(counts)
        no_grammar = np.zeros(len(parts), np.int64)
        return Graphs(
            graph.token_edges[graph.windows],
            graph.tails,
            graph.heads,
            choices,
            no_grammar,
            priors,
            *self._transitions,
        )

    def _atoms(self, graph: WordGraph, readings: Readings, is_lesser: Bools | None, some: Ints) -> Keys:
        forms, previous, following = (
            np.append(each, -1) for each in (graph.form_ids, graph.previous, graph.following)
        )
        edges = {"": some, "-1": previous[some], "+1": following[some]}
        edges |= {"-2": previous[edges["-1"]], "+2": following[edges["+1"]]}
        neighbours = {shift: forms[each] for shift, each in edges.items()}
        atoms = np.empty((len(self._observer.atoms), len(some)), np.uint64)
        for row, name in zip(atoms, self._observer.atoms, strict=True):
            if name == LESSER:
                row[:] = ABSENT if is_lesser is None else is_lesser[some]
            elif name == "way":
                # A way gains by having more words, which these weights make up for.
                way = keys_of(2 * np.digitize(graph.chances[some], _CHANCE_BANDS) + graph.ends_token[some])
                row[:] = np.where(graph.chances[some] < 1, way, ABSENT)
            else:
                shift, _, attribute = name.rpartition(".")
                np.append(readings.atoms[attribute], key_of("")).take(neighbours[shift], out=row, mode="wrap")
        return atoms
