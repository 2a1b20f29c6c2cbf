"""The step that the tree and DAG recurrences share."""

import math

import numpy as np

from mwe_models.jit import Floats, leaf_kernel

# Most terms are far below the largest. Leaving out those under 1e-10 of it saves most calls of exp.
_NEGLIGIBLE = -23.0


@leaf_kernel
def normalise(scores: Floats, start: int, stop: int) -> float:
    """Turn scores[start:stop] into probabilities, in place, and return the log of their total weight.

    If all are -inf, they become 0 and the result is -inf.
    """
    places = range(np.uint64(start), np.uint64(stop))
    peak = -np.inf
    for at in places:
        peak = max(peak, scores[at])
    total = 0.0
    for at in places:
        below_peak = scores[at] - peak  # NaN if both are -inf, which fails both tests
        weight = 1.0 if below_peak == 0 else math.exp(below_peak) if below_peak > _NEGLIGIBLE else 0.0
        scores[at] = weight
        total += weight
    if total <= 1:
        return peak
    scale = 1 / total
    for at in places:
        scores[at] *= scale
    return peak + math.log(total)
