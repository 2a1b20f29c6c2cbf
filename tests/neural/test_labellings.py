"""The label schemes, and inference over them against enumeration."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torchcrf import CRF

from mwe_models.corpus.batch import Mwe
from mwe_models.neural.chain import IMPOSSIBLE, Chain
from mwe_models.neural.decoding import Labellings
from mwe_models.neural.labels import LabelScheme
from mwe_models.neural.settings import Labels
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
    is_word = torch.arange(4) < torch.tensor(LENGTHS)[:, None]
    labellings = Labellings(scheme, torch.tensor(scores).float(), is_word, torch.tensor(transitions).float())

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
    assert found
    assert [mwe.confidence for mwe in found] == pytest.approx([chances[mwe[:3]] for mwe in found], abs=1e-5)
    assert labellings.word_marginals().numpy() == pytest.approx(np.concatenate(marginals), abs=1e-5)


def test_the_partition_is_that_of_the_loss():
    torch.manual_seed(0)
    crf, scores = CRF(3, batch_first=True).requires_grad_(False), torch.randn(2, 5, 3)
    transitions, padded = torch.zeros(4, 4), torch.full((2, 6, 4), IMPOSSIBLE)
    transitions[:3, :3], transitions[3, :3], transitions[:3, 3] = (
        crf.transitions,
        crf.start_transitions,
        crf.end_transitions,
    )
    padded[:, :5, :3], padded[:, 5, 3] = scores, 0
    zeros = scores[..., 0].sum(1) + 4 * transitions[0, 0] + transitions[3, 0] + transitions[0, 3]

    likelihood = crf(scores, torch.zeros(2, 5, dtype=torch.long), reduction="none")

    assert torch.allclose(zeros - Chain(padded, transitions).log_partition, likelihood, atol=1e-5)


def test_probabilities_stay_precise_in_a_long_sentence():
    generator = torch.Generator().manual_seed(0)
    scores, transitions = (3 * torch.randn(shape, generator=generator) for shape in [(1, 3000, 4), (4, 4)])
    firsts, allowed = torch.arange(2900, 2990), [torch.tensor([True, True, False, False]).expand(90, 4)] * 2
    single, double = (
        Chain(scores.to(kind), transitions.to(kind)).probabilities(0 * firsts, firsts, allowed)
        for kind in (torch.float32, torch.float64)
    )

    assert torch.allclose(single.double(), double, atol=1e-5)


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
