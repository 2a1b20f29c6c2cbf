"""One CRF, over trees or over sequences, that finds the MWEs of every category."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from mwe_models.corpus.batch import Mwe
from mwe_models.corpus.lattice import starts_of_runs
from mwe_models.crf import tree
from mwe_models.crf.linear import Weights
from mwe_models.features.index import KeyIndex, find_features, index_keys
from mwe_models.jit import Floats, Ints
from mwe_models.mwe.decoding import Sentences, find_groups, word_marginals
from mwe_models.mwe.labels import split_at_verbs
from mwe_models.mwe.scheme import Scheme
from mwe_models.mwe.templates import NO_BIAS, Bias, FeatureSpace
from mwe_models.mwe.words import WordContext, Words
from mwe_models.store import Arrays

# MWEs are rare, so the most probable labelling has too few. Candidates come from the best labellings
# under each of these.
_BIASES = Bias(1.5, 1.5, 1.5), Bias(0.75, 0.75, 0.75), NO_BIAS
_SMALLEST_STORED_WEIGHT = 0.03


class LabellerDesign(BaseModel):
    """All of a labeller but its weights."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    scheme: Scheme
    templates: dict[str, list[str]]
    lift_case: bool
    verb_tag: str
    categories: list[str]
    # Those in which training had MWEs of one word. In the others, a lone marked word is a fragment.
    one_word_categories: list[str]
    # The least probability of an MWE that is tagged. Training tunes it for F1.
    threshold: float = Field(default=0.2, ge=0, le=1)

    def space(self) -> FeatureSpace:
        return FeatureSpace(self.templates, self.scheme, len(self.categories))

    def context(self, words: Words) -> WordContext:
        return WordContext(words, lift_case=self.lift_case, verb_tag=self.verb_tag)


@dataclass(frozen=True)
class Observed:
    """Sentences with their features looked up."""

    context: WordContext
    sentences: Sentences


class Groups(NamedTuple):
    """Group g has the words words[starts[g]:starts[g + 1]], in order. One may come more than once."""

    starts: Ints
    words: Ints
    layers: Ints
    probabilities: Floats
    # For every word, about its probability of being in an MWE.
    members: Floats


@dataclass(frozen=True)
class Labeller:
    design: LabellerDesign
    space: FeatureSpace
    index: KeyIndex
    weights: Weights

    @classmethod
    def from_arrays(cls, design: LabellerDesign, arrays: Arrays) -> Self:
        keys, sizes = arrays["keys"].astype(np.uint64), arrays["sizes"].astype(np.uint32)
        space = design.space()
        if not np.isin(sizes, space.sizes).all():
            raise ValueError("its weights are not for its categories")
        weights = Weights.zeros(sizes.astype(np.int64), space.layout)
        # Most weights are too small to matter, and only the others are stored.
        is_stored = np.unpackbits(arrays["stored"], count=weights.starts[-1]).view(np.bool_)
        weights.values[: len(is_stored)][is_stored] = arrays["values"]
        if keys.shape != sizes.shape or keys.ndim != 1 or not np.isfinite(weights.values).all():
            raise ValueError("its weights do not match its features")
        return cls(design, space, index_keys(keys), weights)

    def to_arrays(self) -> Arrays:
        """Half precision, without the smallest weights, or the features that have no others."""
        starts = self.weights.starts
        values = self.weights.values[: starts[-1]]
        stored = np.abs(values) >= _SMALLEST_STORED_WEIGHT
        sizes = np.diff(starts)
        kept = np.logical_or.reduceat(stored, starts[:-1])
        return {
            "keys": self.index.keys[kept],
            "sizes": sizes[kept].astype(np.uint32),
            "stored": np.packbits(stored[np.repeat(kept, sizes)]),
            "values": values[stored].astype(np.float16),
        }

    def observe(self, words: Words) -> Observed:
        context = self.design.context(words)
        features = find_features(self.space.templates, context.atoms(self.space.atoms), self.index)
        words = context.words
        return Observed(context, Sentences(self.design.scheme.is_tree, words.starts, words.parents, features))

    def groups(self, observed: Observed, least: float, biases: Sequence[Bias] = _BIASES) -> Groups:
        """The MWEs of the best labelling under each bias, if they have a probability of at least `least`."""
        names, words, layers, probabilities, members = find_groups(
            observed.sentences,
            self.space.layout,
            self.weights,
            *self.space.biased(biases),
            least,
        )
        order = names.argsort(kind="stable")
        starts = starts_of_runs(names[order])
        ones = order[starts[:-1]]
        return Groups(starts, words[order], layers[ones], np.minimum(probabilities[ones], 1), members)

    def candidates(self, observed: Observed, least: float) -> list[Mwe]:
        """Plausible MWEs with a probability of at least `least`. They may be in each other's way."""
        design, starts, groups = self.design, observed.sentences.starts, self.groups(observed, least)
        sentences = np.searchsorted(starts, groups.words, "right") - 1
        indexes = (groups.words - starts[sentences]).tolist()
        mwes = [
            Mwe(sentence, tuple(indexes[start:stop]), design.categories[layer], probability)
            for (start, stop), sentence, layer, probability in zip(
                pairwise(groups.starts.tolist()),
                sentences[groups.starts[:-1]].tolist(),
                groups.layers.tolist(),
                groups.probabilities.tolist(),
                strict=True,
            )
        ]
        if design.scheme == Scheme.VERBS:
            mwes = _split_at_verbs(observed.context, mwes)
        distinct = {mwe[:3]: mwe for mwe in sorted(mwes, key=attrgetter("confidence"))}.values()
        return [mwe for mwe in distinct if len(mwe.indexes) > 1 or mwe.category in design.one_word_categories]

    def word_marginals(self, observed: Observed) -> Floats:
        return word_marginals(observed.sentences, self.space.layout, self.weights).T


def _split_at_verbs(context: WordContext, mwes: Sequence[Mwe]) -> list[Mwe]:
    """Each part keeps the probability of the whole group, which is a lower bound on its own."""
    starts, parents = context.words.starts, context.words.parents

    @cache
    def shape(sentence: int) -> tree.Tree:
        return tree.from_parents(parents[starts[sentence] : starts[sentence + 1]])

    return [
        mwe._replace(indexes=part)
        for mwe in mwes
        for part in split_at_verbs(shape(mwe.sentence), mwe.indexes, context.is_verb[starts[mwe.sentence] :])
    ]
