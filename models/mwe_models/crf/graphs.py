"""The second-order CRF over graphs, with hashed weights: its scores, decoding and training.

The items of `hashed.Choices` are edges, and their candidates are readings. A *window* is a run of edges
that makes a graph of its own.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mwe_models.crf import dag, hashed
from mwe_models.crf.hashed import AdaGrad, Choices, HashedWeights, Slots, slot_of
from mwe_models.crf.lanes import prefetch
from mwe_models.features.hashing import GOLDEN
from mwe_models.jit import Bools, Floats, Ints, Keys, kernel, leaf_kernel

NO_PROBABILITIES, MARGINALS, BEST_PATH_RATIOS = range(3)


class Transitions(NamedTuple):
    """Template t joins seeds[t] with the part parts[t, k] of the k-th reading of a pair or triple.

    If `agreement[t]`, it adds where the first reading and the last agree.
    """

    seeds: Annotated[Keys, "templates"]
    # Unsigned indexes need no test for wrapping round.
    parts: Annotated[Keys, "templates readings"]
    agreement: Annotated[Ints, "templates"]


class Graphs(NamedTuple):
    """Row 0 of `choices.parts` and of `grammar` is the reading before the start."""

    windows: Annotated[Ints, "windows+1"]
    tails: Ints
    heads: Ints
    choices: Choices
    # A byte for each attribute in which words may agree, or 0 where a reading lacks it.
    grammar: Annotated[Ints, "rows"]
    # Added to each reading's score.
    priors: Annotated[Floats, "readings"]
    pairs: Transitions
    triples: Transitions


class _Scored(NamedTuple):
    structure: dag.Dag
    reading_slots: Slots
    pair_slots: Slots
    triple_slots: Slots
    scores: dag.Scores


@kernel
def decode(
    graphs: Graphs, weights: HashedWeights, wanted: int
) -> tuple[Annotated[Bools, "readings"], Annotated[Floats, "readings"]]:
    """Which readings are on the best path, and the `wanted` kind of probability for each."""
    starts = graphs.choices.starts
    chosen = np.zeros(starts[-1], np.bool_)
    probabilities = np.zeros(starts[-1])
    for window in range(len(graphs.windows) - 1):
        scored, first = _score(graphs, window, weights), starts[graphs.windows[window]]
        structure = scored.structure
        for reading in dag.best_labelling(structure, scored.scores):
            chosen[first + reading] = True
        if wanted == MARGINALS:
            by_pair = _pair_sums(structure, dag.marginals(structure, scored.scores)[1])
            for pair in range(1, len(by_pair)):
                probabilities[first + structure.seconds[pair]] += by_pair[pair]
        elif wanted == BEST_PATH_RATIOS:
            by_pair = dag.best_path_ratios(structure, scored.scores)
            for pair in range(1, len(by_pair)):
                reading = first + structure.seconds[pair]
                probabilities[reading] = max(probabilities[reading], by_pair[pair])
    return chosen, probabilities


@kernel
def learn(graphs: Graphs, allowed: Annotated[Bools, "readings"], order: Ints, optimiser: AdaGrad) -> float:
    """A step for each window in `order`, towards the paths of `allowed` readings. Returns the summed loss.

    Where the gold is not among an edge's readings, they are all allowed, and its neighbours still teach.
    """
    loss = 0.0
    for window in order:
        scored, first = (
            _score(graphs, window, HashedWeights(optimiser.weights, 1.0)),
            graphs.choices.starts[graphs.windows[window]],
        )
        structure, scores = scored.structure, scored.scores
        log_partition, gradients = dag.marginals(structure, scores)
        for pair in range(1, len(structure.seconds)):
            if not allowed[first + structure.seconds[pair]]:
                for triple in range(structure.triple_starts[pair], structure.triple_starts[pair + 1]):
                    scores[triple] = -np.inf
        log_gold, gold_marginals = dag.marginals(structure, scores)
        if log_gold == -np.inf:
            continue
        loss += log_partition - log_gold
        for triple, marginal in enumerate(gold_marginals):
            gradients[triple] -= marginal
        by_pair = _pair_sums(structure, gradients)
        by_reading = np.zeros(len(scored.reading_slots))
        for pair in range(1, len(by_pair)):
            by_reading[structure.seconds[pair]] += by_pair[pair]
        hashed.descend(optimiser, scored.reading_slots, by_reading)
        hashed.descend(optimiser, scored.pair_slots, by_pair)
        hashed.descend(optimiser, scored.triple_slots, gradients)
    return loss


@kernel
def _score(graphs: Graphs, window: int, weights: HashedWeights) -> _Scored:
    first, stop, choices = graphs.windows[window], graphs.windows[window + 1], graphs.choices
    structure = dag.from_edges(
        _from_zero(graphs.tails[first:stop], graphs.tails[first]),
        _from_zero(graphs.heads[first:stop], graphs.tails[first]),
        _from_zero(choices.starts[first : stop + 1], choices.starts[first]),
    )
    # The extra last place, which reading -1 reaches, is row 0.
    rows = np.full(choices.starts[stop] - choices.starts[first] + 1, 0)
    for reading in range(len(rows) - 1):
        rows[reading] = choices.rows[choices.starts[first] + reading]
    reading_slots = hashed.candidate_slots(choices, first, stop, weights.steps)
    pair_slots, triple_slots = _transition_slots(graphs, structure, rows, weights.steps)
    by_reading, by_pair = hashed.total(weights, reading_slots), hashed.total(weights, pair_slots)
    scores = hashed.total(weights, triple_slots)
    for reading, prior in enumerate(graphs.priors[choices.starts[first] : choices.starts[stop]]):
        by_reading[reading] += prior
    for pair in range(1, len(by_pair)):
        shared = by_pair[pair] + by_reading[structure.seconds[pair]]
        for triple in range(structure.triple_starts[pair], structure.triple_starts[pair + 1]):
            scores[triple] += shared
    return _Scored(structure, reading_slots, pair_slots, triple_slots, scores)


@kernel
def _transition_slots(
    graphs: Graphs, structure: dag.Dag, rows: Ints, steps: NDArray[Any]
) -> tuple[Slots, Slots]:
    parts, grammar = graphs.choices.parts, graphs.grammar
    pair_seeds, pair_parts, pair_agreement = graphs.pairs
    seeds, triple_parts, agreement = graphs.triples
    firsts, seconds, sources, triple_starts, _ = structure
    pair_slots = np.zeros((len(firsts), len(pair_seeds)), np.uint32)
    triple_slots = np.empty((triple_starts[-1], len(seeds)), np.uint32)
    tails = np.empty(len(seeds), np.uint64)
    for pair in range(1, len(firsts)):
        b, c = np.uint64(rows[firsts[pair]]), np.uint64(rows[seconds[pair]])
        agree = _agreement(grammar[b], grammar[c])
        for t in range(len(pair_seeds)):
            key = _mix(_mix(pair_seeds[t], parts[c, pair_parts[t, 1]]), parts[b, pair_parts[t, 0]])
            pair_slots[np.uint64(pair), t] = slot = slot_of(
                key + np.uint64(agree * pair_agreement[t]), len(steps)
            )
            prefetch(steps, slot)
        for t in range(len(seeds)):
            tails[t] = _mix(_mix(seeds[t], parts[c, triple_parts[t, 2]]), parts[b, triple_parts[t, 1]])
        for k in range(triple_starts[pair + 1] - triple_starts[pair]):
            a = np.uint64(rows[firsts[np.uint64(sources[pair] + k)]])
            agree, triple = _agreement(grammar[a], grammar[c]), np.uint64(triple_starts[pair] + k)
            for t in range(len(seeds)):
                key = tails[t] ^ parts[a, triple_parts[t, 0]]
                triple_slots[triple, t] = slot = slot_of(key + np.uint64(agree * agreement[t]), len(steps))
                prefetch(steps, slot)
    return pair_slots, triple_slots  # type: ignore[return-value]


@leaf_kernel
def _agreement(first: int, second: int) -> int:
    """A digit in base 3 for each of four attributes: one reading lacks it, they differ, or they agree."""
    code = 0
    for shift in range(0, 32, 8):
        ours, theirs = (first >> shift) & 255, (second >> shift) & 255
        code = 3 * code + ((ours > 0) & (theirs > 0)) * (1 + (ours == theirs))
    return code


@leaf_kernel
def _mix(key: np.uint64, part: np.uint64) -> np.uint64:
    product = (key ^ part) * GOLDEN
    return product ^ (product >> np.uint64(32))


@kernel
def _from_zero(values: Ints, zero: int) -> Ints:
    result = np.empty(len(values), np.int64)
    for at, value in enumerate(values):
        result[at] = value - zero
    return result


@kernel
def _pair_sums(structure: dag.Dag, by_triple: dag.Scores) -> Annotated[Floats, "pairs"]:
    sums = np.zeros(len(structure.seconds))
    for pair in range(1, len(sums)):
        for triple in range(structure.triple_starts[pair], structure.triple_starts[pair + 1]):
            sums[pair] += by_triple[triple]
    return sums
