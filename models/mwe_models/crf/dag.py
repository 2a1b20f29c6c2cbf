"""Inference in a second-order CRF over a DAG (Waszczuk, 2018: Concraft-pl 2), in O(triples).

Each edge of the graph has some *readings*, and a solution is a path with one reading on each of its edges.
A *pair* is two readings on adjacent edges, and a *triple* is three; -1 stands for a reading before the
start. scores[t] scores the last reading of triple t after the other two. A score of -inf forbids.

The states of both recurrences are the pairs:

    forward[(b, c)] = sum over a of  forward[(a, b)] * exp(scores[(a, b, c)])
"""

from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.crf.logspace import normalise
from mwe_models.jit import Floats, Ints, kernel

Scores = Annotated[Floats, "triples"]


class Dag(NamedTuple):
    """Pair 0 is (-1, -1), and the others follow in order of their second reading.

    Pair p = (b, c) ends the triples triple_starts[p]:triple_starts[p + 1]. The k-th of them begins with
    the pair sources[p] + k, since the pairs (a, b) lie side by side.
    """

    firsts: Annotated[Ints, "pairs"]
    seconds: Annotated[Ints, "pairs"]
    sources: Annotated[Ints, "pairs"]
    triple_starts: Annotated[Ints, "pairs+1"]
    final_pairs: Ints


@kernel
def from_edges(tails: Ints, heads: Ints, reading_starts: Annotated[Ints, "edges+1"]) -> Dag:
    """Edge e leads from node tails[e] to a higher node heads[e], with readings from reading_starts[e] on.

    An edge comes after all those into its tail. Paths lead from node 0 to the highest node.
    """
    edges = len(tails)
    last_node = 0
    for head in heads:
        last_node = max(last_node, head)
    # The edges into each node, as linked lists, and how many readings they have.
    first_into = np.full(last_node + 1, -1)
    next_into = np.full(edges, -1)
    readings_into = np.full(last_node + 1, 0)
    readings_into[0] = 1
    for edge in range(edges - 1, -1, -1):
        next_into[edge], first_into[heads[edge]] = first_into[heads[edge]], edge
        readings_into[heads[edge]] += reading_starts[edge + 1] - reading_starts[edge]
    pairs, finals = 1, 0
    for edge in range(edges):
        count = (reading_starts[edge + 1] - reading_starts[edge]) * readings_into[tails[edge]]
        pairs += count
        finals += count * (heads[edge] == last_node)

    dag = Dag(
        np.full(pairs, -1), np.full(pairs, -1), np.full(pairs, 0), np.full(pairs + 1, 0), np.full(finals, 0)
    )
    first_pair = np.full(reading_starts[edges], 0)
    pair, final = 1, 0
    for edge in range(edges):
        for c in range(reading_starts[edge], reading_starts[edge + 1]):
            first_pair[c] = pair
            if tails[edge] == 0:
                dag.triple_starts[pair + 1] = dag.triple_starts[pair] + 1
                pair += 1
            before = first_into[tails[edge]]
            while before >= 0:
                for b in range(reading_starts[before], reading_starts[before + 1]):
                    dag.firsts[pair], dag.sources[pair] = b, first_pair[b]
                    dag.triple_starts[pair + 1] = dag.triple_starts[pair] + readings_into[tails[before]]
                    pair += 1
                before = next_into[before]
            for ending in range(first_pair[c], pair):
                dag.seconds[ending] = c
                if heads[edge] == last_node:
                    dag.final_pairs[final] = ending
                    final += 1
    return dag


@kernel
def marginals(dag: Dag, scores: Scores) -> tuple[float, Scores]:
    """The log partition, and the probability that the path has each triple, by forward-backward."""
    pairs = len(dag.sources)
    result = np.empty(len(scores))

    # Forward, in logs. It leaves P(a | b, c) in `result`.
    forward = np.zeros(pairs)
    for pair in range(1, pairs):
        start, stop = dag.triple_starts[pair], dag.triple_starts[pair + 1]
        for k in range(stop - start):
            result[start + k] = forward[dag.sources[pair] + k] + scores[start + k]
        forward[pair] = normalise(result, start, stop)
    endings = np.empty(len(dag.final_pairs))
    for final, pair in enumerate(dag.final_pairs):
        endings[final] = forward[pair]
    log_partition = normalise(endings, 0, len(endings))

    # Backward: P(a, b, c) = P(b, c) * P(a | b, c), and the later triples add up to P(b, c).
    pair_marginals = np.zeros(pairs)
    for final, pair in enumerate(dag.final_pairs):
        pair_marginals[pair] = endings[final]
    for pair in range(pairs - 1, 0, -1):
        start = dag.triple_starts[pair]
        for k in range(dag.triple_starts[pair + 1] - start):
            result[start + k] *= pair_marginals[pair]
            pair_marginals[dag.sources[pair] + k] += result[start + k]
    return log_partition, result


@kernel
def best_labelling(dag: Dag, scores: Scores) -> Ints:
    """The readings of the best path, in order."""
    _, choice, pair = _best_forward(dag, scores)
    path = np.empty(dag.seconds[-1] + 1, np.int64)
    first = len(path)
    while pair > 0:
        first -= 1
        path[first], pair = dag.seconds[pair], choice[pair]
    return path[first:]


@kernel
def best_path_ratios(dag: Dag, scores: Scores) -> Annotated[Floats, "pairs"]:
    """The weight of the best path through each pair, over that of the best path of all."""
    forward, _, best = _best_forward(dag, scores)
    backward = np.full(len(forward), -np.inf)
    for pair in dag.final_pairs:
        backward[pair] = 0
    ratios = np.ones(len(forward))
    for pair in range(len(forward) - 1, 0, -1):
        start, source = dag.triple_starts[pair], dag.sources[pair]
        for k in range(dag.triple_starts[pair + 1] - start):
            backward[source + k] = max(backward[source + k], scores[start + k] + backward[pair])
        ratios[pair] = np.exp(forward[pair] + backward[pair] - forward[best])
    return ratios


@kernel
def _best_forward(dag: Dag, scores: Scores) -> tuple[Floats, Ints, int]:
    """The recurrence with max for sum: each pair's score, the pair before it, and the best final pair."""
    pairs = len(dag.sources)
    forward = np.zeros(pairs)
    choice = np.full(pairs, 0)
    for pair in range(1, pairs):
        start, source = dag.triple_starts[pair], dag.sources[pair]
        peak, best = -np.inf, 0
        for k in range(dag.triple_starts[pair + 1] - start):
            # Unsigned indexes need no test for wrapping round.
            score = forward[np.uint64(source + k)] + scores[np.uint64(start + k)]
            if score > peak:
                peak, best = score, k
        forward[pair], choice[pair] = peak, source + best
    last = dag.final_pairs[0]
    for pair in dag.final_pairs:
        if forward[pair] > forward[last]:
            last = pair
    return forward, choice, last
