"""Inference on a batch of first-order chains, on the scores' device. The loops are over positions only.

The last state is a boundary. A path starts from it, and a sentence is padded with one position or more at
which no other state is possible, so no recurrence needs a mask.
"""

from functools import cached_property
from typing import Annotated

import torch
from torch import Tensor

# Finite, so that no difference of two is NaN.
IMPOSSIBLE = -1e9

Scores = Annotated[Tensor, "sentences positions states"]
Transitions = Annotated[Tensor, "previous next"]


def best_paths(scores: Scores, transitions: Transitions) -> Annotated[Tensor, "sentences positions"]:
    """Viterbi. The pass back finds each predecessor anew, which is cheaper than keeping them all."""
    into = transitions.T.contiguous()
    best = [transitions[-1] + scores[:, 0]]
    for position in range(1, scores.shape[1]):
        best.append((best[-1][:, None] + into).amax(2) + scores[:, position])
    path = [best.pop().argmax(1)]
    while best:
        path.append((best.pop() + into[path[-1]]).argmax(1))
    return torch.stack(path[::-1], 1)


class Chain:
    """The distribution over paths. Each step is shifted to zero, or long sentences would lose precision."""

    def __init__(self, scores: Scores, transitions: Transitions) -> None:
        self._scores, self._weights = scores, transitions.exp()

        # forward[t, s] = scores[t, s] + log Σ_p exp(forward[t - 1, p] + transitions[p, s]) - shifts[t]
        steps: list[Tensor] = []
        shifts = []
        for position in range(scores.shape[1]):
            step = scores[:, position] + (
                _log_product(steps[-1], self._weights) if steps else transitions[-1]
            )
            shifts.append(step.amax(1, keepdim=True))
            steps.append(step - shifts[-1])
        self._forward, self._shifts = torch.stack(steps, 1), torch.stack(shifts, 1)

    @property
    def log_partition(self) -> Annotated[Tensor, "sentences"]:
        return self._shifts.sum((1, 2)) + self._forward[:, -1, -1]

    @cached_property
    def marginals(self) -> Scores:
        return (self._forward + self._backward).softmax(2)

    def probabilities(self, sentences: Tensor, firsts: Tensor, allowed: list[Tensor]) -> Tensor:
        """For each of several runs of positions, the probability that the path keeps to given states there.

        allowed[k][r] is the set of states for the k-th position of run r. Runs come longest first, so
        allowed[k] has only those that are that long.
        """
        ends = [*(len(step) for step in allowed[1:]), 0]
        forward, finished = self._forward[sentences, firsts], []
        for step, (states, going_on) in enumerate(zip(allowed, ends, strict=True)):
            here = sentences[: len(states)], firsts[: len(states)] + step
            if step:
                forward = _log_product(forward[: len(states)], self._weights) + self._scores[here]
                forward -= self._shifts[here]
            forward = forward.masked_fill(~states, IMPOSSIBLE)
            ours, every = (
                (each + self._backward[here]).logsumexp(1) for each in (forward, self._forward[here])
            )
            finished.append((ours - every)[going_on:])
        return torch.cat(finished[::-1]).exp()

    @cached_property
    def _backward(self) -> Scores:
        # backward[t, s] = log Σ_n exp(transitions[s, n] + scores[t + 1, n] + backward[t + 1, n])
        steps = [torch.zeros_like(self._scores[:, 0])]
        for position in range(self._scores.shape[1] - 1, 0, -1):
            step = _log_product(steps[-1] + self._scores[:, position], self._weights.T)
            steps.append(step - step.amax(1, keepdim=True))
        return torch.stack(steps[::-1], 1)


def _log_product(logs: Tensor, weights: Tensor) -> Tensor:
    """log(exp(logs) @ weights), without overflow."""
    highest = logs.amax(1, keepdim=True)
    return (((logs - highest).exp() @ weights).log() + highest).clamp(min=IMPOSSIBLE)
