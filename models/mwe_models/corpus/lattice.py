"""Analysis graphs as columns, and what a tagger makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from mwe_models.corpus.batch import Column, offsets_of, run_places
from mwe_models.corpus.tagset import UNKNOWN
from mwe_models.features.hashing import hash_strings
from mwe_models.jit import Bools, Floats, Ints

# Whether white space comes before a segment. A DAG file does not say.
SPACING_UNKNOWN, SPACED, GLUED = range(3)


@dataclass(frozen=True)
class Lattice:
    """Graph g has the edges starts[g]:starts[g + 1], and edge e the rows row_starts[e]:row_starts[e + 1].

    An edge is a segment, and a row is one interpretation of it. Nodes rise along the text, through all
    the graphs, which share none. Edges are in order of their tail, and each is on a path through its graph.
    """

    starts: Ints
    tails: Ints
    heads: Ints
    form: Column
    spacing: Ints
    row_starts: Ints
    lemma: Column
    tag: Column
    commonness: Column
    qualifiers: Column

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        first_nodes = offsets_of([part.node_count for part in parts])[:-1]
        shifts = first_nodes.repeat([part.edge_count for part in parts])
        return cls(
            offsets_of(np.concatenate([np.diff(part.starts) for part in parts])),
            np.concatenate([part.tails for part in parts]) + shifts,
            np.concatenate([part.heads for part in parts]) + shifts,
            Column.concatenate([part.form for part in parts]),
            np.concatenate([part.spacing for part in parts]),
            offsets_of(np.concatenate([np.diff(part.row_starts) for part in parts])),
            Column.concatenate([part.lemma for part in parts]),
            Column.concatenate([part.tag for part in parts]),
            Column.concatenate([part.commonness for part in parts]),
            Column.concatenate([part.qualifiers for part in parts]),
        )

    @property
    def edge_count(self) -> int:
        return len(self.tails)

    @property
    def node_count(self) -> int:
        return int(max(self.tails.max(initial=-1), self.heads.max(initial=-1))) + 1

    @cached_property
    def row_edges(self) -> Ints:
        return owners_of(self.row_starts)

    @cached_property
    def edge_graphs(self) -> Ints:
        return owners_of(self.starts)

    @cached_property
    def unknown(self) -> Bools:
        """The edges that the analyser does not know. Their rows say nothing."""
        return np.logical_or.reduceat(self.tag.map(UNKNOWN.__eq__, np.bool_), self.row_starts[:-1])

    @cached_property
    def rows_by_tag(self) -> tuple[Ints, Ints]:
        """The rows, with those of one edge and tag together, and where each such group starts among them."""
        # By the tags' hashes, so that the order does not depend on the other graphs.
        ranks = hash_strings(self.tag.values).argsort().argsort()
        keys = self.row_edges * len(ranks) + ranks[self.tag.ids]
        rows = keys.argsort(kind="stable")
        return rows, starts_of_runs(keys[rows])

    @cached_property
    def crossings(self) -> Ints:
        """How many edges lead from each node, or an earlier one, to a later node."""
        count = self.node_count
        return np.cumsum(np.bincount(self.tails, minlength=count) - np.bincount(self.heads, minlength=count))

    @property
    def ambiguous(self) -> Bools:
        """The edges that some path avoids."""
        return self.crossings[self.tails] > 1

    @cached_property
    def fans(self) -> Ints:
        """How many edges share each edge's tail, or its head if that is more."""
        return np.maximum(np.bincount(self.tails)[self.tails], np.bincount(self.heads)[self.heads])

    def cut(self, starts: Ints) -> Self:
        """With graphs that start at these edges. Every path must visit the nodes that are cut."""
        shift = owners_of(starts) - self.edge_graphs
        return replace(self, starts=starts, tails=self.tails + shift, heads=self.heads + shift)

    def select(self, edges: Ints) -> Self:
        """Some edges, in order, which must leave each graph a path or nothing."""
        if len(edges) == self.edge_count:
            return self
        rows = run_places(self.row_starts, edges)
        nodes = renumbered(np.concatenate([self.tails[edges], self.heads[edges]]))
        return type(self)(
            starts_of_runs(self.edge_graphs[edges]),
            nodes[: len(edges)],
            nodes[len(edges) :],
            self.form.select(edges),
            self.spacing[edges],
            offsets_of(self.row_starts[edges + 1] - self.row_starts[edges]),
            *(column.select(rows) for column in (self.lemma, self.tag, self.commonness, self.qualifiers)),
        )


@dataclass(frozen=True)
class Tagging:
    """Edge e of a lattice has the readings reading_starts[e]:reading_starts[e + 1], each with its own tag.

    An edge that a baseline ruled out has none.
    """

    reading_starts: Ints
    tag: Column
    # Without homonym marks; guessed, for an unknown edge.
    lemma: Column
    probabilities: Floats
    # The best path's readings, and which of them end a sentence.
    path: Ints
    ends_sentence: Bools

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        offsets = offsets_of([len(part.probabilities) for part in parts])
        return cls(
            offsets_of(np.concatenate([np.diff(part.reading_starts) for part in parts])),
            Column.concatenate([part.tag for part in parts]),
            Column.concatenate([part.lemma for part in parts]),
            np.concatenate([part.probabilities for part in parts]),
            np.concatenate([part.path + offset for part, offset in zip(parts, offsets, strict=False)]),
            np.concatenate([part.ends_sentence for part in parts]),
        )

    def of_edges(self, start: int, stop: int) -> Self:
        """The part for some whole graphs."""
        starts = self.reading_starts[start : stop + 1]
        readings = np.arange(starts[0], starts[-1])
        steps = slice(*np.searchsorted(self.path, starts[[0, -1]]))
        return type(self)(
            starts - starts[0],
            self.tag.select(readings),
            self.lemma.select(readings),
            self.probabilities[readings],
            self.path[steps] - starts[0],
            self.ends_sentence[steps],
        )

    @cached_property
    def reading_edges(self) -> Ints:
        return owners_of(self.reading_starts)

    @property
    def path_edges(self) -> Ints:
        return self.reading_edges[self.path]

    @property
    def sentence_starts(self) -> Ints:
        """As places in `path`."""
        return np.append(0, np.flatnonzero(self.ends_sentence) + 1)


def owners_of(starts: Ints) -> Ints:
    """Which run each place belongs to."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def renumbered(numbers: Ints) -> Ints:
    """From 0 and with no gaps, in the same order."""
    numbers = numbers - (numbers.min() if len(numbers) else 0)
    return (np.cumsum(np.bincount(numbers) > 0) - 1)[numbers]


def firsts_of_runs(*keys: Ints) -> Bools:
    """Which places differ from the one before in any key."""
    first = np.zeros(len(keys[0]), np.bool_)
    first[:1] = True
    for key in keys:
        first[1:] |= key[1:] != key[:-1]
    return first


def starts_of_runs(*keys: Ints) -> Ints:
    return np.concatenate([firsts_of_runs(*keys).nonzero()[0], [len(keys[0])]])
