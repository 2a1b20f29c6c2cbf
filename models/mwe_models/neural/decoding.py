"""From a network's scores of labels to MWEs, their probabilities, and the marginals of words."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from mwe_models.corpus.batch import Mwe
from mwe_models.crf.chain import Chain, Posterior, Scores, best_path, posterior, probability
from mwe_models.jit import Bools, Floats, Ints, kernel
from mwe_models.neural.labels import BEGINS, IN_GAP, ROLES, LabelScheme

# A sentence, a category, a probability, and where its words lie in a list of indexes.
_Found = tuple[int, int, float, int, int]


class Labellings:
    """The distribution over the labellings of some sentences."""

    def __init__(
        self,
        scheme: LabelScheme,
        starts: Annotated[Ints, "sentences+1"],
        scores: Scores,
        transitions: Annotated[Floats, "labels+1 labels+1"],
    ) -> None:
        """The last row of `transitions` starts a sentence, and the last column ends it."""
        self._scheme, self._starts, self._scores = scheme, starts, scores.astype(np.float32, copy=False)
        self._chain = Chain.of(scheme.emitted, scheme.allowed, transitions)

    def word_marginals(self) -> Annotated[Floats, "words categories"]:
        return _word_marginals(self._chain, self._starts, self._scores, self._scheme.members)

    def candidates(self, biases: Sequence[float], least_probability: float = 0.0) -> list[Mwe]:
        """The MWEs of the best labelling with each bias on the marked words. The biases fall.

        A probability is that of exactly those words with that category, on either track.
        """
        scheme, bonuses = self._scheme, np.outer(np.array(biases, float), self._scheme.members.any(1))
        found, indexes = _candidates(self._chain, self._starts, self._scores, bonuses, scheme.codes)
        return [
            Mwe(sentence, tuple(indexes[start:stop]), scheme.categories[category], chance)
            for sentence, category, chance, start, stop in found
            if chance >= least_probability
        ]


@kernel
def _word_marginals(
    chain: Chain, starts: Ints, scores: Scores, members: Annotated[Bools, "states categories"]
) -> Annotated[Floats, "words categories"]:
    words = np.empty((len(scores), members.shape[1]))
    for sentence in range(len(starts) - 1):
        start, stop = starts[sentence], starts[sentence + 1]
        marginals = posterior(chain, scores[start:stop]).marginals
        for at in range(stop - start):
            for category in range(members.shape[1]):
                total = 0.0
                for state in range(len(members)):
                    total += marginals[at, state] * members[state, category]
                words[start + at, category] = min(total, 1.0)
    return words


@kernel
def _candidates(
    chain: Chain,
    starts: Ints,
    scores: Scores,
    bonuses: Annotated[Floats, "biases states"],
    codes: Annotated[Ints, "tracks states"],
) -> tuple[list[_Found], list[int]]:
    found, indexes = [], [0]
    for sentence in range(len(starts) - 1):
        own_scores = scores[starts[sentence] : starts[sentence + 1]]
        tracks = _best_tracks(chain, own_scores, bonuses, codes)
        if not len(tracks):
            continue
        paths = posterior(chain, own_scores)
        for number in range(len(tracks)):
            for first in range(len(own_scores)):
                code = tracks[number, first]
                if code % ROLES != BEGINS:
                    continue
                run = _run_from(tracks[number], first)
                if not _is_on_any(tracks[:number], first, run):
                    start = len(indexes)
                    for step in range(len(run)):
                        if run[step] % ROLES != IN_GAP:
                            indexes.append(first + step)
                    chance = _probability(chain, paths, codes, first, run)
                    found.append((sentence, code // ROLES, chance, start, len(indexes)))
    return found, indexes


@kernel
def _best_tracks(
    chain: Chain, scores: Scores, bonuses: Floats, codes: Ints
) -> Annotated[Ints, "biases*tracks words+1"]:
    """The codes along the best path under each bias. What has no MWE under one has none under a lower."""
    tracks = np.empty((len(bonuses) * len(codes), len(scores) + 1), np.int64)
    for bias in range(len(bonuses)):
        has_mwe = False
        for at, state in enumerate(best_path(chain, scores, bonuses[bias])):
            for track in range(len(codes)):
                tracks[bias * len(codes) + track, at] = codes[track, state]
                has_mwe |= codes[track, state] % ROLES == BEGINS
        if not has_mwe:
            return tracks[: bias * len(codes)]
    return tracks


@kernel
def _continues(code: int) -> bool:
    return BEGINS < code % ROLES <= IN_GAP


@kernel
def _run_from(track: Ints, first: int) -> Ints:
    """The codes from an MWE's first word to its last."""
    stop = first + 1
    while _continues(track[stop]):
        stop += 1
    return track[first:stop]


@kernel
def _is_on_any(tracks: Ints, first: int, run: Ints) -> bool:
    for number in range(len(tracks)):
        is_same = not _continues(tracks[number, first + len(run)])
        for step in range(len(run)):
            is_same &= tracks[number, first + step] == run[step]
        if is_same:
            return True
    return False


@kernel
def _probability(chain: Chain, paths: Posterior, codes: Ints, first: int, run: Ints) -> float:
    total, allowed = 0.0, np.empty((len(run) + 1, codes.shape[1]), np.bool_)
    for track in range(len(codes)):
        for state, code in enumerate(codes[track]):
            for step in range(len(run)):
                allowed[step, state] = code == run[step]
            allowed[-1, state] = not _continues(code)
        total += probability(chain, paths, first, allowed)
    return min(total, 1.0)
