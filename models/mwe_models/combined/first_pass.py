"""Which sentences are worth a CRF's time: those with a verb that is often in MWEs, near another such word."""

import numpy as np

from mwe_models.combined.traits import Surroundings
from mwe_models.jit import Bools, Floats, Ints, leaf_kernel

_WORDS_BEFORE, _WORDS_AFTER = 2, 4
# What any other word counts for, so that *take* alone is enough.
_LEAST_SHARE = 0.05


def promising_sentences(starts: Ints, around: Surroundings, shares: Floats, least_promise: float) -> Ints:
    """`shares` is how often each word's lemma was in an MWE. A promise is the product of two."""
    is_promising = np.zeros(len(starts) - 1, np.bool_)
    _mark(starts, around.is_verb, shares, least_promise, is_promising)
    return is_promising.nonzero()[0]


@leaf_kernel
def _mark(starts: Ints, is_verb: Bools, shares: Floats, least_promise: float, is_promising: Bools) -> None:
    for sentence in range(len(is_promising)):
        start, stop = starts[sentence], starts[sentence + 1]
        for verb in range(start, stop):
            if is_verb[verb]:
                most = 0.0
                for other in range(max(verb - _WORDS_BEFORE, start), min(verb + _WORDS_AFTER + 1, stop)):
                    most = most if is_verb[other] else max(most, shares[other])
                is_promising[sentence] |= shares[verb] * (most + _LEAST_SHARE) > least_promise
