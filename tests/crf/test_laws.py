"""One suite of laws for trees and DAGs. The enumerators share no code with the recurrences."""

from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp

from mwe_models.crf import dag, sentence


class TreeCase:
    """A solution is a tuple of labels, and its cells are the places in `scores` that it uses."""

    def __init__(self, parents, labels=3):
        self.parents, self.labels = parents, labels
        self.shape = (len(parents), labels, labels, labels)
        self.structure = sentence.structure_of(True, np.array(parents))

    def __str__(self):
        return f"{type(self).__name__}{self.parents}"

    def solutions(self):
        return product(range(self.labels), repeat=len(self.parents))

    def cells(self, labels):
        for word, parent in enumerate(self.parents):
            elder = [labels[other] for other in range(word) if self.parents[other] == parent]
            yield word, labels[parent] if parent >= 0 else 0, elder[-1] if elder else 0, labels[word]

    def marginals(self, scores):
        return sentence.marginals(self.structure, scores)

    def best(self, scores):
        return tuple(sentence.best_labelling(self.structure, scores, np.zeros(self.shape[1:])))


class SequenceCase(TreeCase):
    def __init__(self, words, labels=3):
        super().__init__([-1] * words, labels)
        self.structure = sentence.structure_of(False, np.array(self.parents))

    def cells(self, labels):
        padded = (0, 0, *labels)
        return [(word, *padded[word : word + 3]) for word in range(len(labels))]


class DagCase:
    """Edges are (tail, head, readings), and a solution is a tuple of readings."""

    def __init__(self, edges):
        self.edges = sorted(edges)
        tails, heads, counts = map(np.array, zip(*self.edges, strict=True))
        self.starts = np.append(0, counts.cumsum())
        self.structure = dag.from_edges(tails, heads, self.starts)
        firsts, seconds, sources, starts, _ = (each.tolist() for each in self.structure)
        self.triples = [
            (firsts[sources[pair] + k], firsts[pair], seconds[pair])
            for pair in range(1, len(sources))
            for k in range(starts[pair + 1] - starts[pair])
        ]
        self.shape = (len(self.triples),)

    def __str__(self):
        return f"Dag{self.edges}"

    def solutions(self, node=0):
        if node == max(head for _, head, _ in self.edges):
            yield ()
        for edge, (tail, head, _) in enumerate(self.edges):
            if tail == node:
                for reading in range(self.starts[edge], self.starts[edge + 1]):
                    yield from ((reading, *rest) for rest in self.solutions(head))

    def cells(self, readings):
        padded = (-1, -1, *readings)
        return [self.triples.index(padded[at : at + 3]) for at in range(len(readings))]

    def marginals(self, scores):
        return dag.marginals(self.structure, scores)

    def best(self, scores):
        return tuple(dag.best_labelling(self.structure, scores))


def random_tree(random):
    order = random.permutation(random.integers(2, 7)).tolist()
    parents = [-1] * len(order)
    for at, word in enumerate(order):
        parents[word] = int(random.choice([-1, *order[:at]]))
    return TreeCase(parents, labels=int(random.integers(2, 4)))


def random_dag(random):
    last = int(random.integers(2, 6))
    spans = [(node, node + 1) for node in range(last)]
    spans += [sorted(random.choice(last + 1, 2, replace=False).tolist()) for _ in range(3)]
    return DagCase([(tail, head, int(random.integers(1, 4))) for tail, head in spans])


CASES = [
    TreeCase([-1]),
    TreeCase([-1, -1, -1]),
    TreeCase([1, 2, 3, -1]),
    TreeCase([2, 2, -1, 2, 2]),
    TreeCase([2, 3, -1, 2, -1]),
    *(random_tree(np.random.default_rng(seed)) for seed in range(10)),
    SequenceCase(1),
    SequenceCase(2),
    SequenceCase(4, labels=4),
    DagCase([(0, 1, 1)]),
    DagCase([(0, 1, 2), (0, 1, 3)]),
    DagCase([(0, 1, 2), (1, 2, 3), (2, 3, 2)]),
    DagCase([(0, 1, 2), (0, 2, 2), (1, 2, 1), (2, 3, 2)]),
    DagCase([(0, 1, 1), (0, 2, 2), (1, 3, 2), (2, 3, 1), (0, 3, 1)]),
    *(random_dag(np.random.default_rng(seed)) for seed in range(10)),
]

for_each_structure = pytest.mark.parametrize("case", CASES, ids=str)


@pytest.fixture(params=["plain", "huge", "forbidding"])
def scores(request, case):
    random = np.random.default_rng(0)
    scores = random.normal(scale=1000 if request.param == "huge" else 1.5, size=case.shape)
    if request.param == "forbidding":
        forbidden = random.random(case.shape) < 0.3
        for cell in case.cells(max(case.solutions())):
            forbidden[cell] = False
        scores[forbidden] = -np.inf
    return scores


def totals(case, scores):
    return {solution: sum(scores[cell] for cell in case.cells(solution)) for solution in case.solutions()}


@for_each_structure
def test_partition_matches_enumeration(case, scores):
    assert case.marginals(scores)[0] == pytest.approx(
        logsumexp(list(totals(case, scores).values())), abs=1e-8
    )


@for_each_structure
def test_marginals_match_enumeration(case, scores):
    by_solution = totals(case, scores)
    log_partition = logsumexp(list(by_solution.values()))
    expected = np.zeros(case.shape)
    for solution, total in by_solution.items():
        for cell in case.cells(solution):
            expected[cell] += np.exp(total - log_partition)

    assert case.marginals(scores)[1] == pytest.approx(expected, abs=1e-8)


@for_each_structure
def test_best_labelling_matches_enumeration(case, scores):
    by_solution = totals(case, scores)

    assert case.best(scores) == max(by_solution, key=by_solution.get)


@pytest.mark.parametrize("case", [case for case in CASES if isinstance(case, DagCase)], ids=str)
def test_best_path_ratios_match_enumeration(case, scores):
    by_solution, structure = totals(case, scores), case.structure
    ratios = dag.best_path_ratios(structure, scores)
    for reading in range(case.starts[-1]):
        best = max(total for solution, total in by_solution.items() if reading in solution)
        assert ratios[structure.seconds == reading].max() == pytest.approx(
            np.exp(best - max(by_solution.values()))
        )


@for_each_structure
def test_marginals_are_the_gradient_of_the_log_partition(case):
    scores = np.random.default_rng(1).normal(size=case.shape)
    differences = np.zeros(case.shape)
    for cell in np.ndindex(case.shape):
        step = np.zeros(case.shape)
        step[cell] = 1e-5
        differences[cell] = (case.marginals(scores + step)[0] - case.marginals(scores - step)[0]) / 2e-5

    assert case.marginals(scores)[1] == pytest.approx(differences, abs=1e-6)


@for_each_structure
def test_zero_scores_count_the_solutions_and_ties_give_one_of_them(case):
    scores, solutions = np.zeros(case.shape), list(case.solutions())

    assert np.exp(case.marginals(scores)[0]) == pytest.approx(len(solutions))
    assert case.best(scores) in solutions
