import numpy as np
import pytest

from mwe_models.corpus.batch import Mwe, offsets_of
from mwe_models.crf import sgd
from mwe_models.crf.likelihood import Examples, loss_and_gradient, run_epoch
from mwe_models.crf.linear import Weights
from mwe_models.mwe import templates
from mwe_models.mwe.labels import Scheme, encode
from mwe_models.mwe.templates import FeatureSpace

STARTS, PARENTS = np.array([0, 4, 5, 8]), np.array([1, -1, 1, 1, -1, -1, 0, 1])
MWES = [Mwe(0, (1, 3), "a"), Mwe(0, (0, 1), "b"), Mwe(2, (1, 2), "b")]


class Problem:
    """Three sentences, with two features of each template."""

    def __init__(self, scheme):
        random = np.random.default_rng(0)
        space = FeatureSpace(templates.SLIDES if scheme.is_tree else templates.SEQUENCE, scheme, 2)
        self.layout, self.starts = space.layout(), offsets_of(space.sizes.repeat(2))
        choices = random.integers(-1, 2, (len(PARENTS), len(space.sizes)))
        features = np.where(choices < 0, -1, choices + 2 * np.arange(len(space.sizes))).astype(np.int32)
        self.examples = Examples(
            scheme.is_tree, STARTS, PARENTS, features, encode(scheme, STARTS, PARENTS, MWES, "ab")
        )
        self.values = random.normal(scale=0.3, size=self.starts[-1]).astype(np.float32)

    def loss_and_gradient(self, index, values):
        weights = Weights(self.starts, values.astype(np.float32))
        loss, by_slot = loss_and_gradient(self.examples, index, self.layout, weights)
        gradient = np.zeros(len(values))
        for slots, features in zip(by_slot, self.examples.features[STARTS[index] :], strict=False):
            for first, feature in zip(self.layout.first_slots * 2, features, strict=True):
                if feature >= 0:
                    own = gradient[self.starts[feature] : self.starts[feature + 1]]
                    own += slots[first : first + len(own)]
        return loss, gradient


@pytest.fixture(params=[Scheme.ADJACENT, Scheme.IOB, Scheme.SEQUENCE])
def problem(request):
    return Problem(request.param)


@pytest.mark.parametrize("index", range(3))
def test_gradient_of_the_weights_matches_finite_differences(problem, index):
    loss, gradient = problem.loss_and_gradient(index, problem.values)
    differences = [
        problem.loss_and_gradient(index, problem.values + step)[0]
        - problem.loss_and_gradient(index, problem.values - step)[0]
        for step in np.eye(len(gradient)) * 0.01
    ]

    assert 0 < loss < np.inf
    assert gradient == pytest.approx(np.array(differences) / 0.02, abs=1e-3)


def test_lazy_steps_equal_dense_sgd_with_momentum_and_a_prior(problem):
    order, rate, momentum, decay = np.array([0, 1, 1, 1, 2, 0, 1]), 0.05, 0.8, 0.3
    expected, velocity = problem.values.astype(float), 0
    for index in order:
        velocity = momentum * velocity - rate * (
            problem.loss_and_gradient(index, expected)[1] + decay * expected
        )
        expected = expected + velocity

    weights = Weights(problem.starts, problem.values.copy())
    velocities = np.zeros_like(problem.values)
    optimiser = sgd.start_epoch(weights, velocities, len(order), rate=rate, momentum=momentum, decay=decay)
    run_epoch(problem.examples, order, problem.layout, optimiser)

    assert weights.values == pytest.approx(expected, abs=1e-4)
    assert velocities == pytest.approx(velocity, abs=1e-4)
