import numpy as np
import pytest

from mwe_models.corpus.batch import Mwe, offsets_of
from mwe_models.crf import sentence, sgd
from mwe_models.crf.likelihood import Examples, loss_and_gradient, run_epoch
from mwe_models.crf.linear import Weights, best_scores, cell_scores, slot_scores
from mwe_models.mwe import templates
from mwe_models.mwe.labels import encode
from mwe_models.mwe.scheme import Scheme
from mwe_models.mwe.templates import FeatureSpace

STARTS, PARENTS = np.array([0, 4, 5, 8]), np.array([1, -1, 1, 1, -1, -1, 0, 1])
BIAS = templates.Bias(1, 0.5, -1)
MWES = [Mwe(0, (1, 3), "a"), Mwe(0, (0, 1), "b"), Mwe(2, (1, 2), "b")]


class Problem:
    """Three sentences, with two features of each template."""

    def __init__(self, scheme):
        random = np.random.default_rng(0)
        space = FeatureSpace(templates.SLIDES if scheme.is_tree else templates.SEQUENCE, scheme, 2)
        self.layout, self.sizes = space.layout, space.sizes.repeat(2)
        self.starts, self.space = offsets_of(self.sizes), space
        choices = random.integers(-1, 2, (len(PARENTS), len(space.sizes)))
        features = np.where(choices < 0, -1, choices + 2 * np.arange(len(space.sizes))).astype(np.int32)
        self.examples = Examples(
            scheme.is_tree, STARTS, PARENTS, features, encode(scheme, STARTS, PARENTS, MWES, "ab")
        )
        self.values = random.normal(scale=0.3, size=self.starts[-1]).astype(np.float32)

    def weights(self, values):
        weights = Weights.zeros(self.sizes, self.layout)
        weights.values[: len(values)] = values
        return weights

    def loss_and_gradient(self, index, values):
        loss, by_slot = loss_and_gradient(self.examples, index, self.layout, self.weights(values))
        factors, gradient = sorted(set(self.space.factors)), np.zeros(len(values))
        for word, features in enumerate(self.examples.features[STARTS[index] : STARTS[index + 1]]):
            slots = by_slot[word * self.layout.slot_starts[-1] * 2 :]
            for factor, feature in zip(self.space.factors, features, strict=True):
                first = self.layout.slot_starts[factors.index(factor)] * 2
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

    weights = problem.weights(problem.values)
    velocities = np.zeros_like(weights.values)
    optimiser = sgd.start_epoch(weights, velocities, len(order), rate=rate, momentum=momentum, decay=decay)
    run_epoch(problem.examples, order, problem.layout, optimiser)

    assert weights.values[: len(expected)] == pytest.approx(expected, abs=1e-4)
    assert velocities[: len(expected)] == pytest.approx(velocity, abs=1e-4)


@pytest.mark.parametrize("layers", [1, 8, 11])
@pytest.mark.parametrize("scheme", [Scheme.ADJACENT, Scheme.IOB, Scheme.SEQUENCE])
def test_the_best_scores_of_all_layers_at_once_are_those_of_each_alone(scheme, layers):
    random = np.random.default_rng(layers)
    space = FeatureSpace(templates.RICH if scheme.is_tree else templates.SEQUENCE, scheme, layers)
    weights, ([bias], base) = Weights.zeros(space.sizes, space.layout), space.biased([BIAS])
    weights.values[: weights.starts[-1]] = random.normal(size=weights.starts[-1])
    features = np.where(random.random((4, len(space.sizes))) < 0.5, -1, np.arange(len(space.sizes)))
    structure = sentence.structure_of(scheme.is_tree, PARENTS[:4])
    slots = slot_scores(space.layout, weights, features.astype(np.int32))

    def best_score(layer):
        scores = cell_scores(space.layout, slots, 4, layer)
        labels = np.append(sentence.best_labelling(structure, scores, bias), 0)
        return (scores + bias)[
            range(4), labels[structure.x_words], labels[structure.y_words], labels[:4]
        ].sum()

    assert best_scores(structure, space.layout, slots, base) == pytest.approx(
        list(map(best_score, range(layers))), abs=1e-4
    )
