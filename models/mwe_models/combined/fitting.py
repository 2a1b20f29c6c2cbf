"""Fitting a classifier's weights by L-BFGS, and its calibration."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit

from mwe_models.combined.classifier import Classifier, Evidence
from mwe_models.jit import Bools, Floats

_ITERATIONS = 60
# Of the Gaussian priors, beside a loss that is summed over the examples.
_LINEAR_PRECISION, _PATTERN_PRECISION, _HIDDEN_PRECISION, _BIAS_PRECISION = 10.0, 20.0, 10.0, 1.0
# About p(1 - p) for an example. Steps are scaled by the curvature that this implies.
_TYPICAL_CURVATURE = 0.05


def fit_classifier(
    evidence: Evidence,
    is_mwe: Bools,
    importance: Floats,
    hidden_units: int,
    seed: int = 0,
    trends: Sequence[int] = (),
) -> Classifier:
    """As the first features grow, the odds may only rise (1) or only fall (-1), by their `trends`."""
    count, features = evidence.numbers.shape
    means = evidence.numbers.sum(axis=0, dtype=np.float64) / max(count, 1)
    spreads = np.sqrt(((evidence.numbers - means) ** 2).sum(axis=0) / max(count, 1)).clip(min=0.1)
    numbers = np.column_stack([(evidence.numbers - means) / spreads, np.ones(count)]).astype(np.float32)
    keys, columns, uses = np.unique(evidence.patterns, return_inverse=True, return_counts=True)
    row_starts = np.arange(count + 1) * evidence.patterns.shape[1]
    patterns = sparse.csr_array((np.ones(columns.size), columns.ravel(), row_starts), (count, len(keys)))
    keys, patterns, uses = keys[uses > 1], patterns[:, uses > 1], uses[uses > 1]

    input_precisions = np.full((features + 1, 1 + hidden_units), _HIDDEN_PRECISION)
    input_precisions[:, 0], input_precisions[-1] = _LINEAR_PRECISION, _BIAS_PRECISION
    dense = input_precisions.size + hidden_units
    precisions = np.concatenate(
        [input_precisions.ravel(), [_HIDDEN_PRECISION] * hidden_units, [_PATTERN_PRECISION] * len(keys)]
    )
    scales = (precisions + _TYPICAL_CURVATURE * np.append([count] * dense, uses)) ** -0.5

    def unpack(weights: Floats) -> tuple[Floats, Floats, Floats]:
        inputs, outputs, by_pattern = np.split(weights, [input_precisions.size, dense])
        return (
            inputs.reshape(input_precisions.shape).astype(np.float32),
            outputs.astype(np.float32),
            by_pattern,
        )

    def loss_and_gradient(scaled: Floats) -> tuple[float, Floats]:
        weights = scaled * scales
        inputs, outputs, by_pattern = unpack(weights)
        units = numbers @ inputs
        hidden = np.maximum(units[:, 1:], 0)
        odds = evidence.prior + units[:, 0] + hidden @ outputs + patterns @ by_pattern
        loss = importance @ np.logaddexp(0, np.where(is_mwe, -odds, odds))
        errors = importance * (expit(odds) - is_mwe)
        units[:, 0], units[:, 1:] = 1, (hidden > 0) * outputs
        units *= errors[:, None]
        gradient = np.concatenate([(numbers.T @ units).ravel(), errors @ hidden, errors @ patterns])
        return loss + precisions @ weights**2 / 2, (gradient + precisions * weights) * scales

    # Units take turns to raise and to lower the odds, so that a trend is a sign for each weight.
    roles, signs = (-1) ** np.arange(1 + hidden_units), np.zeros(len(precisions))
    signs[: len(trends) * len(roles)] = np.outer(trends, roles).ravel()
    signs[input_precisions.size : dense] = roles[1:]
    start = np.zeros(len(precisions))
    start[:dense] = np.random.default_rng(seed).normal(0, 0.1, dense)
    start[: input_precisions.size : 1 + hidden_units] = 0
    start = np.where(signs, signs * np.abs(start), start)
    bounds = optimize.Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf))
    found = optimize.minimize(
        loss_and_gradient,
        start / scales,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"maxiter": _ITERATIONS},
    )
    inputs, outputs, by_pattern = unpack(found.x * scales)
    unscaled = inputs[:-1] / spreads[:, None]
    return Classifier(
        {
            "inputs": unscaled,
            "biases": inputs[-1] - means @ unscaled,
            "outputs": outputs,
            "pattern_keys": keys,
            "pattern_weights": by_pattern.astype(np.float32),
            "calibration": np.array([1.0, 0.0]),
        }
    )


def platt_scaling(odds: Floats, is_mwe: Bools) -> tuple[float, float]:
    """The slope and intercept that make log-odds true."""
    evidence = Evidence(odds, odds[:, None], np.empty((len(odds), 0), np.uint64))
    correction = fit_classifier(evidence, is_mwe, np.ones(len(odds)), hidden_units=0).arrays
    return 1 + correction["inputs"].item(), correction["biases"].item()
