"""Tuning the least probability of a tagged MWE on held-out text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mwe_models.corpus.batch import Mwe
from mwe_models.mwe.choice import LEAST_CANDIDATE_PROBABILITY
from mwe_models.scoring.parseme import Score, mwe_based

# With fewer held-out MWEs, tuning would fit noise.
FEWEST_MWES = 30
_THRESHOLDS = np.array([LEAST_CANDIDATE_PROBABILITY, 0.02, 0.04, 0.07, 0.1, 0.15, *np.arange(2, 9) / 10])


class Trial(NamedTuple):
    """Sentences that a model was not trained on, and its MWEs there with no threshold."""

    gold: list[Mwe]
    found: list[Mwe]


def pooled_score(trials: Sequence[Trial], threshold: float) -> Score:
    scores = (
        mwe_based(gold, (mwe for mwe in found if mwe.confidence >= threshold)) for gold, found in trials
    )
    return sum(scores, Score(0, 0, 0))


def best_threshold(trials: Sequence[Trial], default: float) -> float:
    """The one with the best MWE-based F1 on a smoothed curve; of equals, the nearest to `default`."""
    if sum(len(trial.gold) for trial in trials) < FEWEST_MWES:
        return default
    f1 = [pooled_score(trials, threshold).f1 for threshold in _THRESHOLDS]
    smoothed = np.convolve(np.pad(f1, 1, "edge"), [0.25, 0.5, 0.25], "valid")
    best = _THRESHOLDS[smoothed >= smoothed.max() - 1e-9]
    return float(best[np.abs(best - default).argmin()])
