"""Pairing gold and predicted MWEs one to one, so that they share the most words."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import product

import numpy as np
from scipy import optimize, sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

Words = frozenset[int]

# Up to this many pairs, trying them all is the quickest.
_FEW_PAIRS = 2_500
# A word that is in more pairs than this is a *hub*, as *take* would be in a thousand MWEs.
_HUB_PAIRS = 100


def most_shared_words(ours: set[Words], theirs: set[Words]) -> int:
    """Of one sentence, in about linear time."""
    # An equal pair is always among the best.
    equal = ours & theirs
    left, right = list(ours - equal), list(theirs - equal)
    if len(left) * len(right) > _FEW_PAIRS:
        hubs = _hubs(left, right)
        return sum(map(len, equal)) + (_by_flow(left, right, hubs) if hubs else _by_matching(left, right))
    shared = np.array([len(a & b) for a in left for b in right], int).reshape(len(left), len(right))
    return sum(map(len, equal)) + int(shared[optimize.linear_sum_assignment(shared, maximize=True)].sum())


def _hubs(left: list[Words], right: list[Words]) -> Words:
    by_left, by_right = _by_word(left), _by_word(right)
    return frozenset(word for word in by_left if len(by_left[word]) * len(by_right[word]) > _HUB_PAIRS)


def _by_matching(left: list[Words], right: list[Words]) -> int:
    """Only MWEs that share a word can pair. They are numbered, those on the right after those on the left."""
    on_left, on_right = (
        {mwe: at for at, mwe in enumerate(left)},
        {mwe: at for at, mwe in enumerate(right, len(left))},
    )
    shared: dict[int, dict[int, int]] = defaultdict(dict)
    for a, b in _sharing(left, right):
        shared[on_left[a]][on_right[b]] = shared[on_right[b]][on_left[a]] = len(a & b)

    # An MWE with one possible partner is settled at once: others must outbid it. That leaves only cycles.
    bids: Counter[int] = Counter()
    total, leaves = 0, [mwe for mwe in shared if len(shared[mwe]) == 1]
    while leaves:
        for partner, words in shared.pop(leaf := leaves.pop()).items():
            gain = max(words - bids[leaf] - bids[partner], 0)
            total, bids[partner] = total + gain, bids[partner] + gain
            del shared[partner][leaf]
            if len(shared[partner]) == 1:
                leaves.append(partner)

    # Each on the left may also pair with itself, for nothing. The solver takes 0 for no pair, hence the 1.
    rows = [mwe for mwe in shared if mwe < len(left) and shared[mwe]]
    pairs = [(row, mwe, 1) for row, mwe in enumerate(rows)]
    for row, mwe in enumerate(rows):
        pairs += [
            (row, other, 1 + max(words - bids[mwe] - bids[other], 0)) for other, words in shared[mwe].items()
        ]
    if not pairs:
        return total
    row_of, column_of, gains = np.array(pairs, np.int32).T
    weights = sparse.csr_array((gains, (row_of, column_of)))
    return total + int(weights[min_weight_full_bipartite_matching(weights, maximize=True)].sum()) - len(rows)


def _by_flow(left: list[Words], right: list[Words], hubs: Words) -> int:
    """The most valuable flow, of at most 1 through each MWE.

    MWEs that share an ordinary word have an arc. Those that share only hubs meet through one node for each
    set of hubs, which saves an arc for each pair of them. The best flow is in whole numbers.
    """
    left_hubs, right_hubs = ({mwe & hubs for mwe in side} - {frozenset()} for side in (left, right))

    # Each arc has its two nodes and its value.
    arcs = [(("left", a), ("right", b), len(a & b)) for a, b in _sharing(left, right, without=hubs)]
    arcs += [(("left", a), ("left hubs", a & hubs), 0) for a in left if a & hubs]
    arcs += [(("left hubs", a), ("right hubs", b), len(a & b)) for a, b in _sharing(left_hubs, right_hubs)]
    arcs += [(("right hubs", b & hubs), ("right", b), 0) for b in right if b & hubs]

    # An MWE carries at most 1. What passes between hubs must come from an MWE, and go on to one.
    rows: dict[tuple[str, Words], int] = {}
    places = [rows.setdefault(node, len(rows)) for tail, head, _ in arcs for node in (tail, head)]
    signs = [
        sign
        for (tail, _), (head, _), _ in arcs
        for sign in (-1 if tail == "right hubs" else 1, -1 if head == "left hubs" else 1)
    ]
    loads = sparse.csr_array((signs, (places, np.arange(len(arcs)).repeat(2))))
    capacities = [int(kind in ("left", "right")) for kind, _ in rows]
    best = optimize.linprog([-value for _, _, value in arcs], loads, capacities, method="highs-ds")
    return round(-best.fun)


def _sharing(
    left: Iterable[Words], right: Iterable[Words], without: Collection[int] = ()
) -> set[tuple[Words, Words]]:
    by_left, by_right = _by_word(left), _by_word(right)
    words = (word for word in by_left if word not in without)
    return {pair for word in words for pair in product(by_left[word], by_right.get(word, ()))}


def _by_word(mwes: Iterable[Words]) -> dict[int, list[Words]]:
    having = defaultdict(list)
    for mwe in mwes:
        for word in mwe:
            having[word].append(mwe)
    return having
