"""Fitting one labeller's weights to annotated sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mwe_models.corpus.batch import Mwe
from mwe_models.crf import sgd
from mwe_models.crf.likelihood import Examples, run_epoch
from mwe_models.crf.linear import Weights
from mwe_models.features.hashing import ABSENT, feature_keys
from mwe_models.features.index import index_keys
from mwe_models.jit import Bools, Ints, Keys
from mwe_models.mwe.labeller import Labeller, LabellerDesign
from mwe_models.mwe.labels import encode
from mwe_models.mwe.scheme import OUTSIDE
from mwe_models.mwe.settings import Optimisation
from mwe_models.mwe.templates import FACTORS, FeatureSpace
from mwe_models.mwe.words import WordContext, Words

# A feature that is never seen at an MWE is kept only if it occurs this often.
_MIN_COUNT = 3
# Weights that fit the training data are too sure of new text. Scaling them down leaves every best
# labelling as it is, and brings the probabilities closer to the truth.
_SCALE_FOR_NEW_TEXT = 0.75


def fit(
    design: LabellerDesign, words: Words, mwes: Sequence[Mwe], how: Optimisation
) -> Iterator[tuple[Labeller, float]]:
    """After each epoch, the labeller and its loss per sentence."""
    space, context = design.space(), design.context(words)
    labels = encode(design.scheme, words.starts, context.words.parents, mwes, design.categories)
    chosen, sizes = _choose_features(space, context, labels.max(axis=1) > OUTSIDE)
    weights = Weights.zeros(sizes, space.layout)
    labeller = Labeller(design, space, index_keys(chosen), weights)
    examples = Examples(*labeller.observe(words).sentences, labels)

    sentences = len(words.starts) - 1
    velocities = np.zeros_like(weights.values)
    random = np.random.default_rng(how.seed)
    for epoch in range(how.epochs):
        optimiser = sgd.start_epoch(
            weights,
            velocities,
            sentences,
            rate=how.learning_rate * (1 - epoch / how.epochs),
            momentum=how.momentum,
            # Each sentence carries its share of the prior.
            decay=1 / (how.prior_variance * max(sentences, 1)),
        )
        loss = run_epoch(examples, random.permutation(sentences), space.layout, optimiser)
        scaled = weights._replace(values=weights.values * _SCALE_FOR_NEW_TEXT)
        yield replace(labeller, weights=scaled), loss / max(sentences, 1)


def _choose_features(space: FeatureSpace, context: WordContext, marked: Bools) -> tuple[Keys, Ints]:
    """The keys that get weights, and how many weights each."""
    chosen, keys = [], feature_keys(space.templates, context.atoms(space.atoms))
    marked_or_absent = np.append(marked, False)
    for factor, row in zip(space.factors, keys, strict=True):
        at_mwe = np.any([marked_or_absent[context.place(role)] for role in ("", *FACTORS[factor][1])], axis=0)
        distinct, counts = np.unique(row, return_counts=True)
        wanted = np.union1d(distinct[counts >= _MIN_COUNT], row[at_mwe])
        chosen.append(wanted[wanted != ABSENT])
    distinct, firsts = np.unique(np.concatenate(chosen), return_index=True)
    return distinct, np.repeat(space.sizes, [len(part) for part in chosen])[firsts]
