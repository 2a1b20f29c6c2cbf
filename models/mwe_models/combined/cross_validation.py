"""Training one view's classifiers on held-out candidates, and setting their calibration and threshold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mwe_models.combined.candidates import Sets, Union, mwes_of, sets_of, short_enough
from mwe_models.combined.classifier import Classifier, Evidence, expit
from mwe_models.combined.evidence import Proposal
from mwe_models.combined.fitting import fit_classifier, platt_scaling
from mwe_models.corpus.batch import Mwe
from mwe_models.jit import Bools, Ints
from mwe_models.mwe.choice import most_probable
from mwe_models.mwe.threshold import FEWEST_MWES
from mwe_models.scoring.parseme import Score, mwe_based

_HIDDEN_UNITS = 24
# Sentences picked for having an MWE overstate how often a phrase is one. They get a flag, and count for less.
_PICKED_IMPORTANCE = 0.3
_USUAL_THRESHOLD, _LOWEST_THRESHOLD = 0.35, 0.15


class Sentences(NamedTuple):
    """What training knows of each sentence of the corpus."""

    starts: Ints
    mwes: list[Mwe]
    folds: Ints
    picked: Bools
    # The natural text that sets the calibration and the threshold.
    tuning: Bools


class Fitted(NamedTuple):
    classifier: Classifier
    listed: Classifier
    threshold: float
    # Those of the tuning text. Nothing that judged a sentence there had learnt from it.
    gold: list[Mwe]
    found: list[Mwe]

    @property
    def score(self) -> Score:
        return mwe_based(self.gold, self.found)


def fit_classifiers(
    proposals: Sequence[Proposal], trends: Sequence[int], corpus: Sentences, seed: int, share_of_f1: float
) -> Fitted:
    """The proposals' sets are places in the whole corpus. Their proposers never saw their sentences."""
    sets, categories, entries, seen = (
        np.concatenate([getattr(each, name) for each in proposals])
        for name in ("sets", "categories", "entries", "seen")
    )
    sentences = np.searchsorted(corpus.starts, sets[:, 0], "right") - 1
    is_mwe, picked, folds = _among(sets, corpus), corpus.picked[sentences], corpus.folds[sentences]
    importance = np.where(picked, _PICKED_IMPORTANCE, 1)
    evidence = _flagged([each.evidence for each in proposals], picked)

    def fit(rows: Bools) -> Classifier:
        examples = evidence.select(rows), is_mwe[rows], importance[rows]
        return fit_classifier(*examples, _HIDDEN_UNITS, seed, trends)

    tuning, odds = corpus.tuning[sentences], np.zeros(len(sets))
    for fold in np.unique(folds[tuning]):
        odds[folds == fold] = fit(folds != fold).log_odds(evidence.select(folds == fold))
    gold = [mwe for mwe in corpus.mwes if corpus.tuning[mwe.sentence]]
    slope, intercept = platt_scaling(odds[tuning], is_mwe[tuning]) if len(gold) >= FEWEST_MWES else (1, 0)
    chances = expit(slope * odds + intercept)
    likely = tuning & (chances >= _LOWEST_THRESHOLD)
    names = (proposals[0].names[category] for category in categories[likely])
    found = most_probable(mwes_of(sets[likely], corpus.starts, names, chances[likely]))
    threshold = _threshold(gold, found, share_of_f1)

    # A user's expressions are rare ones, so each known one counts the same, however often it matched.
    _, entry_ids, matches = np.unique(entries[seen], return_inverse=True, return_counts=True)
    structure = _flagged([each.structure for each in proposals if each.structure], picked).select(seen)
    listed = fit_classifier(structure, is_mwe[seen], importance[seen] / matches[entry_ids], hidden_units=0)
    classifier = fit(np.ones(len(sets), np.bool_)).calibrated(slope, intercept)
    return Fitted(classifier, listed, threshold, gold, [mwe for mwe in found if mwe.confidence >= threshold])


def _among(sets: Sets, corpus: Sentences) -> Bools:
    ours, gold = Union.of([sets, sets_of(short_enough(corpus.mwes), corpus.starts)]).rows
    return np.isin(ours, gold)


def _flagged(parts: Sequence[Evidence], flags: Bools) -> Evidence:
    evidence = Evidence.concatenate(parts)
    return evidence._replace(numbers=np.column_stack([evidence.numbers, flags]))


def _threshold(gold: list[Mwe], found: list[Mwe], share_of_f1: float) -> float:
    """A true probability raises F1 if it is over half of F1. That is steadier than a search of thresholds."""
    threshold = _USUAL_THRESHOLD
    for _ in range(3 if len(gold) >= FEWEST_MWES else 0):
        f1 = mwe_based(gold, (mwe for mwe in found if mwe.confidence >= threshold)).f1
        threshold = round(max(f1 * share_of_f1, _LOWEST_THRESHOLD), 3)
    return threshold
