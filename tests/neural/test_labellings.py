"""The label schemes, and inference over them against enumeration."""

import copy
from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from mwe_models.corpus.batch import Mwe, offsets_of
from mwe_models.neural.decoding import Labellings
from mwe_models.neural.labels import LabelScheme
from mwe_models.neural.likelihood import crf_loss
from mwe_models.neural.network import Network
from mwe_models.neural.paper_body import PaperBody
from mwe_models.neural.settings import Classifier, Embedding, Labels, Layers
from mwe_models.neural.training import oracle

CROSSING = [Mwe(0, (0, 2), "ID"), Mwe(0, (1, 3), "LVC"), Mwe(1, (0,), "ID")]
LENGTHS = [4, 1, 3]


def read_as_the_paper_does(labels):
    mwes = []
    for index, (label,) in enumerate(labels):
        if label.startswith("B-") or (label and not mwes):
            mwes.append(([index], "ID" if label == "CONT" else label[2:]))
        elif label:
            mwes[-1][0].append(index)
    return {(tuple(indexes), category) for indexes, category in mwes}


def read_tracks(states):
    """None for a path that is no labelling."""
    mwes = []
    for track in zip(*states, strict=True):
        roles, categories = "".join(role[0] for role, _ in track), [category for _, category in track]
        for index, role in enumerate(roles):
            before = categories[index - 1] if index else ""
            ends = roles[index + 1 : index + 2] not in ("i", "g")
            if role in "ig" and before != categories[index]:
                return None
            if ends and (role == "g" or (role == "b" and categories[index] == "LVC")):
                return None
            if role == "b":
                mwes.append(([index], categories[index]))
            elif role == "i":
                mwes[-1][0].append(index)
    return [(tuple(indexes), category) for indexes, category in mwes]


def every_labelling(scheme, length):
    if scheme.kind == Labels.PAPER:
        for numbers in product(range(len(scheme.labels)), repeat=length):
            yield numbers, read_as_the_paper_does(scheme.labels[number] for number in numbers)
    else:
        for path in product(range(len(scheme.states) - 1), repeat=length):
            if (mwes := read_tracks([scheme.states[state] for state in path])) is not None:
                yield scheme.emitted[list(path)], mwes


@pytest.mark.parametrize("kind", Labels)
@pytest.mark.parametrize("seed", range(3))
def test_best_mwes_their_probabilities_and_marginals_match_enumeration(kind, seed):
    scheme, random = LabelScheme.learn(kind, CROSSING), np.random.default_rng(seed)
    count = len(scheme.labels)
    scores, transitions = random.normal(0, 2, (3, 4, count)), random.normal(size=(count + 1, count + 1))
    is_word = np.arange(4) < np.array(LENGTHS)[:, None]
    labellings = Labellings(scheme, offsets_of(LENGTHS), scores[is_word], transitions)

    best, chances, marginals = set(), Counter(), []
    for sentence, length in enumerate(LENGTHS):
        numbers, readings = zip(*every_labelling(scheme, length), strict=True)
        paths = np.pad(numbers, ((0, 0), (1, 1)), constant_values=count)
        totals = scores[sentence, np.arange(length), numbers].sum(1) + transitions[
            paths[:, :-1], paths[:, 1:]
        ].sum(1)
        best |= {(sentence, *mwe) for mwe in readings[totals.argmax()]}
        words = np.zeros((length, 2))
        for mwes, chance in zip(readings, np.exp(totals) / np.exp(totals).sum(), strict=True):
            for mwe in mwes:
                chances[sentence, *mwe] += chance
            for index, category in {(index, category) for indexes, category in mwes for index in indexes}:
                words[index, scheme.categories.index(category)] += chance
        marginals.append(words)

    assert {mwe[:3] for mwe in labellings.candidates([0])} == best
    found = labellings.candidates([4, 2, 0])
    assert len({mwe[:3] for mwe in found}) == len(found) > 0
    assert [mwe.confidence for mwe in found] == pytest.approx([chances[mwe[:3]] for mwe in found], abs=1e-5)
    assert labellings.word_marginals() == pytest.approx(np.concatenate(marginals), abs=1e-5)


@pytest.mark.parametrize("kind", Labels)
@pytest.mark.parametrize("spread", [1, 40])
def test_the_loss_and_its_gradients_are_those_of_pytorch_crf(kind, spread):
    torch.manual_seed(0)
    scheme, lengths = LabelScheme.learn(kind, CROSSING), np.array([6, 1, 300])
    network = Network(PaperBody(Layers(Embedding.WORD), {"FORM": []}, []), scheme, Classifier.CRF)
    gold = scheme.encode(offsets_of(lengths), CROSSING)
    network.start_from(gold)
    for weights in network.crf.parameters():
        weights.data += torch.randn_like(weights)
    scores = (spread * torch.randn(3, 300, len(scheme.labels))).requires_grad_()
    is_word, tags = torch.arange(300) < torch.tensor(lengths)[:, None], torch.zeros(3, 300, dtype=torch.long)
    tags[is_word] = torch.tensor(gold)

    ours = crf_loss(scores[is_word], network.transitions(), scheme.allowed_labels, offsets_of(lengths), gold)
    reference = copy.deepcopy(network.crf).double()
    theirs = -reference(scores.double(), tags, is_word)

    assert ours.item() == pytest.approx(theirs.item(), rel=1e-6)
    gradients = (
        torch.autograd.grad(loss / 2, [scores, *crf.parameters()])
        for loss, crf in [(ours, network.crf), (theirs, reference)]
    )
    for our, their in zip(*gradients, strict=True):
        assert torch.allclose(our, their.float(), atol=1e-4)


def test_probabilities_stay_precise_in_a_long_sentence():
    """Words that are sure to be outside cut it into stretches, and each is as it would be alone."""
    scheme, random = LabelScheme.learn(Labels.TRACKS, CROSSING), np.random.default_rng(0)
    count = len(scheme.labels)
    stretch, transitions = random.normal(50, 3, (10, count)), random.normal(size=(count + 1, count + 1))
    stretch[[0, -1], 0] = 200

    alone, whole = (
        Labellings(scheme, np.array([0, 10 * times]), np.tile(stretch, (times, 1)), transitions).candidates(
            [0]
        )
        for times in (1, 1000)
    )

    assert alone
    assert [mwe.confidence for mwe in sorted(whole)] == pytest.approx(
        [mwe.confidence for mwe in sorted(alone)] * 1000, abs=1e-6
    )


def test_the_papers_labels_are_a_category_and_then_cont():
    mwes = [Mwe(0, (1, 2, 4), "ID"), Mwe(0, (4, 5), "LVC")]
    scheme = LabelScheme.learn(Labels.PAPER, mwes)

    labels = [scheme.labels[number] for number in scheme.encode(np.array([0, 7]), mwes)]

    assert labels == [("",), ("B-ID",), ("CONT",), ("",), ("CONT",), ("CONT",), ("",)]


def test_the_papers_labels_lose_mwes_that_cross():
    assert oracle(Labels.PAPER, np.array([0, 4, 6]), CROSSING).correct == 1


MWES = st.tuples(st.sets(st.integers(0, 6), min_size=1), st.sampled_from(["ID", "LVC"]))


@settings(max_examples=40)
@given(st.lists(MWES, min_size=1, max_size=2))
def test_tracks_keep_any_two_mwes(drawn):
    mwes = [Mwe(0, tuple(sorted(indexes)), category) for indexes, category in drawn]

    assert oracle(Labels.TRACKS, np.array([0, 7]), mwes).f1 == 1


def test_of_three_mwes_over_one_word_tracks_keep_two():
    score = oracle(Labels.TRACKS, np.array([0, 4]), [Mwe(0, (0, last), "LVC") for last in (1, 2, 3)])

    assert (score.correct, score.predicted) == (2, 2)
