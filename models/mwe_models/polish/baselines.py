"""Segmentation without a model, as Concraft does it: the shortest path, the longest, or by frequency."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np

from mwe_common.choices import Strategy
from mwe_common.errors import InputError
from mwe_models.corpus.lattice import Lattice
from mwe_models.jit import Bools, Floats, Ints, kernel
from mwe_models.polish.options import Frequencies


def count_frequencies(lattices: Iterable[tuple[Lattice, Bools]]) -> Frequencies:
    """From lattices and their gold edges."""
    counts: Counter[tuple[str, bool]] = Counter()
    for lattice, gold in lattices:
        edges = np.flatnonzero(lattice.ambiguous)
        counts.update(zip(map(_key, lattice.form.select(edges).strings()), gold[edges].tolist(), strict=True))
    return {form: (counts[form, True], counts[form, False]) for form in sorted({form for form, _ in counts})}


def parse_frequencies(text: str) -> Frequencies:
    frequencies = {}
    for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        match line.rstrip().split("\t"):
            case [form, right, wrong] if right.isdecimal() and wrong.isdecimal():
                frequencies[form] = int(right), int(wrong)
            case [""]:
                pass
            case _:
                raise InputError("expected a form and two counts, with tabs between", line=number)
    return frequencies


def baseline_path(
    lattice: Lattice, strategy: Strategy, frequencies: Frequencies, smoothing: float = 1
) -> Ints:
    def surprise(form: str) -> float:
        right, wrong = frequencies.get(_key(form), (0, 0))
        return (
            -math.log(max(right + smoothing, 1e-300) / (right + wrong + 2 * smoothing))
            if right + wrong
            else math.log(2)
        )

    if strategy == Strategy.FREQUENCY:
        costs = lattice.form.map(surprise, np.float64)
    else:
        costs = np.full(lattice.edge_count, 1.0 if strategy == Strategy.SHORTEST else -1.0)
    return np.flatnonzero(_cheapest(lattice.tails, lattice.heads, costs, lattice.node_count))


def _key(form: str) -> str:
    return form.strip().lower()


@kernel
def _cheapest(tails: Ints, heads: Ints, costs: Floats, nodes: int) -> Bools:
    """Ties go to the earliest edge at each node."""
    to_end = np.zeros(nodes)
    best = np.full(nodes, -1)
    for edge in range(len(tails) - 1, -1, -1):
        cost = costs[edge] + to_end[heads[edge]]
        if best[tails[edge]] < 0 or cost <= to_end[tails[edge]]:
            to_end[tails[edge]], best[tails[edge]] = cost, edge
    chosen = np.zeros(len(tails), np.bool_)
    node = 0
    while node < nodes:
        if best[node] < 0:
            # The end of one graph; the next node starts another.
            node += 1
        else:
            chosen[best[node]] = True
            node = heads[best[node]]
    return chosen
