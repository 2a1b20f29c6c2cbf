"""Inference in a first-order CRF over a chain of words, in O(words × arcs).

Each *state* emits one label, and an *arc* lets one state follow another. The last state is the boundary: a
path leaves it for the first word, and comes back to it after the last. Its label is one past the others.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.jit import Bools, Floats, Ints, kernel

Scores = Annotated[Floats, "words labels"]

_TINY = 1e-300


class Chain(NamedTuple):
    """The arcs into state s are arc_starts[s]:arc_starts[s + 1]."""

    labels: Annotated[Ints, "states"]
    arc_starts: Annotated[Ints, "states+1"]
    sources: Annotated[Ints, "arcs"]
    targets: Annotated[Ints, "arcs"]
    weights: Annotated[Floats, "arcs"]

    @classmethod
    def of(
        cls,
        labels: Ints,
        allowed: Annotated[Bools, "states states"],
        transitions: Annotated[Floats, "labels+1 labels+1"],
    ) -> "Chain":
        """Both tables have the previous in the row, and the next in the column."""
        targets, sources = np.array(np.nonzero(allowed.T))
        weights = transitions[labels[sources], labels[targets]].astype(np.float64)
        return cls(labels, np.searchsorted(targets, np.arange(len(labels) + 1)), sources, targets, weights)


class Posterior(NamedTuple):
    """The distribution over a sentence's paths. Its last place is the boundary after the words."""

    log_partition: float
    marginals: Annotated[Floats, "words+1 states"]
    # The probability of coming by an arc, given that the path is in the arc's target at that place.
    arrivals: Annotated[Floats, "words+1 arcs"]


@kernel
def posterior(chain: Chain, scores: Scores) -> Posterior:
    """By forward-backward. Each step is scaled to sum to 1, which is three times as fast as `logspace`.

    A state is lost only if it is 700 behind in logs, and no network's scores are that far apart.
    """
    labels, _, sources, targets, weights = chain
    places, states, arcs = len(scores) + 1, len(labels), len(weights)
    arrivals, forward, following = np.empty((places, arcs)), np.zeros(states), np.empty(states)
    factors, emitted, log_partition = np.exp(weights), np.zeros(scores.shape[1] + 1), 0.0
    forward[-1] = 1
    for at in range(places):
        following[:] = 0
        for arc in range(arcs):
            arrivals[at, arc] = forward[np.uint64(sources[arc])] * factors[arc]
            following[np.uint64(targets[arc])] += arrivals[at, arc]
        peak = 0.0
        if at < len(scores):
            peak = -np.inf
            for label in range(scores.shape[1]):
                peak = max(peak, scores[at, label])
            for label in range(scores.shape[1]):
                emitted[label] = math.exp(scores[at, label] - peak)
        else:
            emitted[:-1], emitted[-1] = 0, 1
        total = 0.0
        for state in range(states):
            forward[state] = following[state] * emitted[np.uint64(labels[state])]
            total += forward[state]
            following[state] = 1 / max(following[state], _TINY)
        for arc in range(arcs):
            arrivals[at, arc] *= following[np.uint64(targets[arc])]
        for state in range(states):
            forward[state] *= 1 / total
        log_partition += peak + math.log(total)
    marginals = np.zeros((places, states))
    marginals[-1, -1] = 1
    for at in range(places - 1, 0, -1):
        _step_back(chain, arrivals, at, marginals, at)
    return Posterior(log_partition, marginals, arrivals)


@kernel
def probability(
    chain: Chain, paths: Posterior, first: int, allowed: Annotated[Bools, "places states"]
) -> float:
    """That the path keeps to the allowed states over a run of places."""
    last, states = allowed.shape[0] - 1, allowed.shape[1]
    masses = np.zeros((last + 1, states))
    for state in range(states):
        masses[last, state] = paths.marginals[first + last, state]
    for step in range(last, -1, -1):
        for state in range(states):
            masses[step, state] *= allowed[step, state]
        if step:
            _step_back(chain, paths.arrivals, first + step, masses, step)
    return masses[0].sum()


@kernel
def best_path(
    chain: Chain, scores: Scores, bonuses: Annotated[Floats, "states"]
) -> Annotated[Ints, "words+1"]:
    """By Viterbi, with a bonus for each word in a state.

    The pass back finds each predecessor anew, which leaves the pass forward without a branch.
    """
    labels, arc_starts, sources, targets, weights = chain
    places, states = len(scores) + 1, len(labels)
    forward = np.full((places, states), -np.inf)
    forward[0, -1] = 0
    for at in range(1, places):
        for arc in range(len(weights)):
            # Unsigned indexes need no test for wrapping round.
            source, target = np.uint64(sources[arc]), np.uint64(targets[arc])
            forward[at, target] = max(forward[at, target], forward[at - 1, source] + weights[arc])
        for state in range(states - 1):
            forward[at, state] += scores[at - 1, np.uint64(labels[state])] + bonuses[state]
        forward[at, -1] = -np.inf
    path = np.full(places, states - 1)
    for at in range(places - 1, 0, -1):
        peak, path[at - 1] = -np.inf, 0
        for arc in range(arc_starts[path[at]], arc_starts[path[at] + 1]):
            if forward[at, sources[arc]] + weights[arc] > peak:
                peak, path[at - 1] = forward[at, sources[arc]] + weights[arc], sources[arc]
    return path


@kernel
def loss_and_gradients(
    chain: Chain,
    transitions: Annotated[Floats, "labels+1 labels+1"],
    starts: Annotated[Ints, "sentences+1"],
    scores: Scores,
    gold: Annotated[Ints, "words"],
) -> tuple[float, Scores, Annotated[Floats, "labels+1 labels+1"]]:
    """The summed negative log-likelihood, and its gradients: the marginals less the gold labels.

    The chain's states are the labels themselves.
    """
    loss, boundary = 0.0, scores.shape[1]
    by_score, by_transition = np.empty(scores.shape, np.float32), np.zeros(transitions.shape)
    for sentence in range(len(starts) - 1):
        start, stop = starts[sentence], starts[sentence + 1]
        log_partition, marginals, arrivals = posterior(chain, scores[start:stop])
        loss, previous = loss + log_partition, boundary
        for at in range(stop - start + 1):
            for arc, target in enumerate(chain.targets):
                by_transition[chain.sources[arc], target] += arrivals[at, arc] * marginals[at, target]
            label = boundary
            if start + at < stop:
                label = gold[start + at]
                loss -= float(scores[start + at, label])
                for each in range(boundary):
                    by_score[start + at, each] = marginals[at, each] - (each == label)
            loss -= float(transitions[previous, label])
            by_transition[previous, label] -= 1
            previous = label
    return loss, by_score, by_transition


@kernel
def _step_back(chain: Chain, arrivals: Floats, at: int, masses: Floats, row: int) -> None:
    """Share out each state's mass in a row among those that lead to it, in the row before."""
    sources, targets = chain.sources, chain.targets
    for arc in range(len(sources)):
        masses[row - 1, np.uint64(sources[arc])] += arrivals[at, arc] * masses[row, np.uint64(targets[arc])]
