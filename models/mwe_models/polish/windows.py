"""Cutting long graphs, so that inference needs bounded memory."""

import numpy as np

from mwe_common.errors import LimitError
from mwe_models.corpus.batch import Column, offsets_of
from mwe_models.corpus.lattice import Lattice, firsts_of_runs
from mwe_models.jit import Bools, Ints

# In triples of readings, of which an ordinary word has a few hundred.
_WINDOW = 500_000
_COST_OF_AN_EDGE = 250
_LARGEST_WINDOW = 20_000_000


def is_stop(forms: Column) -> Bools:
    return forms.map(".?!".__contains__, np.bool_)


def cut_windows(lattice: Lattice, reading_counts: Ints) -> Ints:
    """The edges at which windows start, and the number of edges.

    Most paragraphs are one window. A long one is cut at a node that every path visits, after a full stop
    that surely ends a sentence if one is near.
    """
    nodes = lattice.node_count
    readings_into = np.maximum(np.bincount(lattice.heads, reading_counts, nodes), 1)
    pairs_into = np.maximum(
        np.bincount(lattice.heads, reading_counts * readings_into[lattice.tails], nodes), 1
    )
    triples = offsets_of((reading_counts * pairs_into[lattice.tails]).astype(np.int64) + _COST_OF_AN_EDGE)

    long_graphs = np.flatnonzero(np.diff(triples[lattice.starts]) > 2 * _WINDOW)
    if not len(long_graphs):
        return lattice.starts
    out_of = np.bincount(lattice.tails, minlength=nodes)
    possible = np.flatnonzero(firsts_of_runs(lattice.tails) & (lattice.crossings == out_of)[lattice.tails])
    # An abbreviation is short.
    after_word = lattice.form.map(lambda form: len(form) > 4 and form.islower(), np.bool_)[possible - 2]
    after_stop = (
        is_stop(lattice.form)[possible - 1] & after_word & lattice.form.map(str.istitle, np.bool_)[possible]
    )
    places, cuts = triples[possible], []
    for graph in long_graphs:
        start, stop = lattice.starts[graph : graph + 2]
        while triples[stop] - triples[start] > 2 * _WINDOW:
            first, last = np.searchsorted(places, [triples[start] + _WINDOW, triples[start] + 2 * _WINDOW])
            first += after_stop[first:last].argmax() if last > first else 0
            end = min(possible[first], stop) if first < len(possible) else stop
            if triples[end] - triples[start] > _LARGEST_WINDOW:
                raise LimitError(
                    f"a graph's paths stay apart for over the limit of {_LARGEST_WINDOW:,} triples"
                )
            cuts.append(start := end)
    return np.union1d(lattice.starts, cuts).astype(np.int64)
