"""Stochastic gradient descent with momentum and a Gaussian prior, at the cost of the active features only.

A step is

    velocity = momentum * velocity - rate * (gradient + decay * weight)
    weight  += velocity

With no gradient that is a 2x2 matrix applied to (weight, velocity). So a feature is left alone until it
is needed, and then moved by that matrix to the power of the steps it missed. The result is exact.
"""

from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.crf.linear import Weights
from mwe_models.jit import Floats, Ints, kernel


class Sgd(NamedTuple):
    """The state for one epoch, in which the rate is constant."""

    rate: float
    weights: Weights
    velocities: Floats
    steps_done: Annotated[Ints, "features"]
    powers: Annotated[Floats, "steps+1 2 2"]


def start_epoch(
    weights: Weights, velocities: Floats, steps: int, *, rate: float, momentum: float, decay: float
) -> Sgd:
    step = np.array([[1 - rate * decay, momentum], [-rate * decay, momentum]])
    powers = np.eye(2)[np.newaxis]
    while len(powers) <= steps:
        powers = np.concatenate([powers, powers @ (powers[-1] @ step)])
    steps_done = np.zeros(len(weights.starts) - 1, np.int64)
    # Subnormal numbers are very slow to multiply.
    powers[np.abs(powers) < 1e-12] = 0
    return Sgd(rate, weights, velocities, steps_done, powers[: steps + 1].astype(np.float32))


@kernel
def advance(sgd: Sgd, features: Ints, step: int) -> None:
    """Bring the features, except any -1, to where `step` steps leave them."""
    starts, values = sgd.weights
    velocities, steps_done, powers = sgd.velocities, sgd.steps_done, sgd.powers
    for feature in features:
        if feature >= 0 and steps_done[feature] < step:
            missed = step - steps_done[feature]
            steps_done[feature] = step
            a, b, c, d = (
                powers[missed, 0, 0],
                powers[missed, 0, 1],
                powers[missed, 1, 0],
                powers[missed, 1, 1],
            )
            for k in range(np.uint64(starts[feature]), np.uint64(starts[feature + 1])):
                values[k], velocities[k] = (
                    a * values[k] + b * velocities[k],
                    c * values[k] + d * velocities[k],
                )


@kernel
def descend(sgd: Sgd, features: Ints, gradient_starts: Ints, gradients: Floats) -> None:
    """Add to the step that `advance` has just made. The gradient of features[i] is at gradient_starts[i]."""
    starts, values = sgd.weights
    velocities, rate = sgd.velocities, np.float32(sgd.rate)
    for index, feature in enumerate(features):
        if feature >= 0:
            source, target = np.uint64(gradient_starts[index]), np.uint64(starts[feature])
            for k in range(np.uint64(starts[feature + 1] - starts[feature])):
                change = rate * gradients[source + k]
                velocities[target + k] -= change
                values[target + k] -= change
