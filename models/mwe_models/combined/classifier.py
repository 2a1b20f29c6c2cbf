"""Logistic regression with a few hidden units, whose log-odds correct a prior belief."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple, Self

import numpy as np

from mwe_models.features.index import index_keys, look_up
from mwe_models.jit import Bools, Floats, Keys, leaf_kernel
from mwe_models.store import Arrays


def expit(log_odds: Floats) -> Floats:
    """Tagging does without scipy, which takes longer to import than a small file to tag."""
    return 1 / (1 + np.exp(-np.maximum(log_odds, -700)))


class Evidence(NamedTuple):
    prior: Annotated[Floats, "candidates"]
    numbers: Annotated[Floats, "candidates features"]
    patterns: Annotated[Keys, "candidates templates"]

    @classmethod
    def concatenate(cls, parts: Sequence["Evidence"]) -> "Evidence":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def select(self, rows: Bools) -> "Evidence":
        return Evidence(self.prior[rows], self.numbers[rows], self.patterns[rows])


class Classifier:
    """Column 0 of `inputs` and `biases` is the linear part, and the others are the hidden units."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays, self._index = arrays, index_keys(arrays["pattern_keys"])
        self._pattern_weights = np.append(arrays["pattern_weights"], 0)

    @property
    def number_count(self) -> int:
        return len(self.arrays["inputs"]) - 1

    def log_odds(self, evidence: Evidence) -> Floats:
        """The last input is training's flag on a sentence picked for its MWE. New text has none."""
        arrays = self.arrays
        units = np.zeros((len(evidence.numbers), arrays["inputs"].shape[1]))
        _add_product(evidence.numbers, arrays["inputs"], units)
        units += arrays["biases"]
        by_pattern = self._pattern_weights[look_up(self._index, evidence.patterns)].sum(axis=1)
        odds = evidence.prior + units[:, 0] + (np.maximum(units[:, 1:], 0) * arrays["outputs"]).sum(axis=1)
        slope, intercept = arrays["calibration"]
        return slope * (odds + by_pattern) + intercept

    def calibrated(self, slope: float, intercept: float) -> Self:
        return type(self)(self.arrays | {"calibration": np.array([slope, intercept])})


@leaf_kernel
def _add_product(numbers: Floats, weights: Floats, units: Floats) -> None:
    """Not BLAS, whose rounding depends on what shares the batch. Most numbers are 0."""
    for row in range(len(numbers)):
        for feature in range(numbers.shape[1]):
            number = numbers[row, feature]
            if number != 0:
                for unit in range(weights.shape[1]):
                    units[row, unit] += number * weights[feature, unit]
