from collections import defaultdict
from itertools import product

import numpy as np
import pytest

from mwe_models.corpus.batch import Mwe
from mwe_models.crf import sentence, tree
from mwe_models.mwe import confidence
from mwe_models.mwe.choice import most_probable
from mwe_models.mwe.labels import encode, group_words, split_at_verbs
from mwe_models.mwe.scheme import GAP, Scheme

# made a promise and broke it up, where *broke* hangs under *made*
PARENTS = np.array([-1, 2, 0, 4, 0, 4, 4])
TWO_MWES = [(0, 2), (4, 6)]


def decode(structure, labelling):
    groups = group_words(structure, np.array(labelling, np.int64))
    members = defaultdict(tuple)
    for word, first in enumerate(groups.tolist()):
        if first >= 0 and labelling[word] != GAP:
            members[first] += (word,)
    return dict(members)


def round_trip(scheme, parents, mwes):
    labels = encode(
        scheme, np.array([0, len(parents)]), parents, [Mwe(0, mwe, "VID") for mwe in mwes], ["VID"]
    )
    return sorted(decode(sentence.structure_of(scheme.is_tree, parents), labels[:, 0]).values())


def test_adjacent_marked_words_are_one_mwe():
    assert round_trip(Scheme.ADJACENT, PARENTS, TWO_MWES) == [(0, 2, 4, 6)]


def test_a_group_with_two_verbs_is_split():
    is_verb = np.isin(np.arange(7), [0, 4])

    assert split_at_verbs(tree.from_parents(PARENTS), (0, 2, 4, 6), is_verb) == TWO_MWES


@pytest.mark.parametrize("scheme", [Scheme.IOB, Scheme.SEQUENCE])
def test_begin_labels_keep_neighbouring_mwes_apart(scheme):
    assert round_trip(scheme, PARENTS, TWO_MWES) == TWO_MWES


@pytest.mark.parametrize("scheme", [Scheme.ADJACENT, Scheme.IOB])
def test_only_consecutive_siblings_are_adjacent(scheme):
    assert round_trip(scheme, PARENTS, [(5, 6)]) == [(5, 6)]
    assert round_trip(scheme, PARENTS, [(3, 6)]) == [(3,), (6,)]


def test_a_sequence_keeps_the_earlier_of_two_interleaved_mwes():
    assert round_trip(Scheme.SEQUENCE, PARENTS, [(0, 2), (1, 3)]) == [(0, 2)]


@pytest.mark.parametrize(
    "parents", [[-1], [-1, -1, 1, -1], [2, 2, -1, 2, 3], [1, -1, 1, 2, 2], [-1, 0, 1, 2]]
)
@pytest.mark.parametrize("scheme", [Scheme.ADJACENT, Scheme.IOB, Scheme.SEQUENCE])
def test_confidence_is_the_total_probability_of_the_labellings_with_that_mwe(scheme, parents):
    words, labels = len(parents), scheme.labels
    structure = sentence.structure_of(scheme.is_tree, np.array(parents))
    scores = np.random.default_rng(0).normal(size=(words, labels, labels, labels))
    for cell in product(range(labels), repeat=3):
        if not scheme.allows(*cell):
            scores[:, *cell] = -np.inf
    scores[-1, :, :, GAP:] = -np.inf
    log_partition, marginals = sentence.marginals(structure, scores)

    possible, expected = [], defaultdict(float)
    for labelling in product(range(labels), repeat=words):
        padded = np.array([*labelling, 0])
        total = scores[range(words), padded[structure.x_words], padded[structure.y_words], labelling].sum()
        if total > -np.inf:
            possible.append(np.array(labelling))
            for mwe in decode(structure, labelling).values():
                expected[mwe] += np.exp(total - log_partition)

    for labelling in possible:
        groups = group_words(structure, labelling)
        if scheme.is_tree:
            found = confidence.on_tree(structure, marginals, groups)
        else:
            found = confidence.in_sequence(marginals, labelling, groups)
        for first, mwe in decode(structure, labelling).items():
            assert found[first] == pytest.approx(expected[mwe])


@pytest.mark.parametrize(
    ("rival", "survives"),
    [
        (Mwe(0, (1, 2), "IAV", 0.7), False),
        (Mwe(0, (2, 3), "IRV", 0.45), False),
        (Mwe(0, (1, 3), "IRV", 0.7), True),
        (Mwe(0, (1, 2, 3), "IAV", 0.2), False),
        (Mwe(0, (1, 2, 3), "IAV", 0.7), True),
        (Mwe(0, (2, 3), "IAV", 0.2), True),
        (Mwe(1, (1, 2), "IRV", 0.2), True),
    ],
)
def test_a_rival_reading_of_an_mwe_is_ruled_out(rival, survives):
    strongest = Mwe(0, (1, 2), "IRV", 0.8)

    assert most_probable([rival, strongest]) == [strongest, rival][: 1 + survives]
