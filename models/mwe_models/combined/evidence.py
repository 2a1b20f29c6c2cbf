"""The candidates of some sentences, and all that the classifier is told of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mwe_models.combined.candidates import Sets, Union
from mwe_models.combined.classifier import Evidence
from mwe_models.combined.design import ViewDesign
from mwe_models.combined.lexicon import Lexicon, UserLexicon
from mwe_models.combined.matching import Matches
from mwe_models.combined.traits import Traits
from mwe_models.corpus.expressions import MOST_WORDS
from mwe_models.crf.hashing import hash_strings
from mwe_models.jit import Bools, Floats, Ints, Keys
from mwe_models.mwe.labeller import Labeller
from mwe_models.mwe.words import Words

_LEAST_PROBABILITY = 1e-4
# What the classifiers believe before any training, which is all that they have from a tiny corpus.
_SUREST_PRIOR = 0.98
_LISTED_NEAR, _LISTED_FAR = 1.5, -2.0
# In its usual order, a rare expression is an MWE about this often across corpora, without a gap and with one.
# A small corpus must not teach less: users count on their own expressions being found.
_LISTED_TIGHT, _LISTED_LOOSE = 0.8, 0.5
_LOOSE_GAP = 3


class Proposal(NamedTuple):
    sets: Sets
    # Places in `names`, which has the model's categories and then the user's.
    categories: Ints
    names: list[str]
    entries: Keys
    # Which candidates the lexicon or a CRF gave; which have the lemmas of a training MWE; and of the user's.
    own: Bools
    seen: Bools
    listed: Bools
    evidence: Evidence
    # Of its first numbers, the counts. In folds, a literal use is the one candidate whose counts lack it, so
    # a classifier that was free to would learn that an expression with no literal uses is no MWE.
    trends: list[int]
    # Only what holds for any expression: no counts, no CRF, and none of its own words.
    structure: Evidence
    # Which have their expression's usual order, and the least probability that this gives a user's new one.
    in_order: Bools
    floors: Floats


class _Opinion(NamedTuple):
    """One CRF's candidates, and its marginals of words."""

    sets: Sets
    categories: Ints
    probabilities: Floats
    members: Floats


class Sources(NamedTuple):
    opinions: list[_Opinion]
    # The model's lexicon's, and then any of the user's.
    matches: list[Matches]

    @property
    def sets(self) -> list[Sets]:
        return [each.sets for each in self.opinions] + [each.sets for each in self.matches]


@dataclass(frozen=True)
class Proposers:
    design: ViewDesign
    lexicon: Lexicon
    crfs: list[Labeller]

    def propose(self, words: Words) -> Proposal:
        return self.describe(words, self.search(words, None), None)

    def search(self, words: Words, extra: UserLexicon | None) -> Sources:
        matches = [self.lexicon.matcher.match(words)]
        matches += [extra.matcher.match(words, ("lemma", "form"))] if extra else []
        return Sources([self._opinion(labeller, words) for labeller in self.crfs], matches)

    def describe(self, words: Words, sources: Sources, extra: UserLexicon | None) -> Proposal:
        crf, features, (opinions, matches) = self.design.crf, self.design.features, sources
        union = Union.of(sources.sets)
        count, traits = len(union.sets), Traits(words, union.sets, crf.verb_tag)
        chances = np.zeros((len(opinions), count, len(crf.categories)))
        for table, opinion, rows in zip(chances, opinions, union.rows, strict=False):
            table[rows, opinion.categories] = opinion.probabilities

        seen_as = self.lexicon.categories(traits.entry)
        names, categories = (
            crf.categories,
            np.where(seen_as >= 0, seen_as, chances.sum(axis=0).argmax(axis=1)),
        )
        own, listed, in_order = np.zeros((3, count), np.bool_)
        for each, rows in zip(matches, union.rows[len(opinions) :], strict=True):
            in_order[rows[each.in_usual_order]] = True
        own[np.concatenate(union.rows[: len(opinions) + 1])] = True
        traits.category = hash_strings(names)[categories]
        if extra:
            listed[union.rows[-1]] = True
            names = list(dict.fromkeys([*names, *extra.categories.values]))
            categories[union.rows[-1]] = extra.categories.map(names.index, np.int64)[matches[-1].entries]
            # The model's own candidates are judged as they would be without the user's list.
            traits.category = np.where(own, traits.category, hash_strings(names)[categories])

        counts, trends, share = self._counts(traits)
        numbers = [*counts, seen_as >= 0, *traits.numbers(on_tree=crf.scheme.is_tree)]
        beliefs = chances.sum(axis=2).clip(max=1)
        for opinion, belief in zip(opinions, beliefs, strict=True):
            numbers += _crf_numbers(opinion.members, belief, traits)
        prior = np.maximum(share, beliefs.max(axis=0, initial=0)).clip(1 - _SUREST_PRIOR, _SUREST_PRIOR)
        table = np.stack(numbers, axis=1, dtype=np.float32)
        patterns = np.stack([traits.keys(each) for each in features.structural + features.lexical], axis=1)
        close = traits.near if crf.scheme.is_tree else traits.gaps <= _LOOSE_GAP
        return Proposal(
            union.sets,
            categories,
            names,
            traits.entry,
            own,
            seen_as >= 0,
            listed,
            Evidence(np.log(prior / (1 - prior)), table, patterns),
            trends,
            _structure(traits, in_order, patterns[:, : len(features.structural)]),
            in_order,
            np.where(traits.gaps == 0, _LISTED_TIGHT, _LISTED_LOOSE * close) * in_order,
        )

    def _opinion(self, labeller: Labeller, words: Words) -> _Opinion:
        design = self.design
        groups = labeller.groups(labeller.observe(words), design.least_probability, design.biases)
        sizes = np.diff(groups.starts)
        stands_alone = np.isin(design.crf.categories, design.crf.one_word_categories)
        kept = (sizes <= MOST_WORDS) & ((sizes > 1) | stands_alone[groups.layers])
        steps = np.arange(MOST_WORDS)
        places = groups.words.take(groups.starts[:-1][kept, None] + steps, mode="clip")
        sets = np.where(steps < sizes[kept, None], places, -1)
        return _Opinion(sets, groups.layers[kept], groups.probabilities[kept], groups.members)

    def _counts(self, traits: Traits) -> tuple[list[Floats], list[int], Floats]:
        """Their trends too, and the share of MWEs in the main circumstance, which smooths the others'."""
        tables = [self.lexicon.counts(traits.keys(template)).T for template in self.design.features.counted]
        share = tables[0][0] / (tables[0].sum(axis=0) + 0.5)
        rising, falling = [], []
        for yes, no in tables:
            rising += [np.log1p(yes), (yes + share) / (yes + no + 1), yes > 0]
            falling.append(np.log1p(no))
        lemmas = traits.words.attributes["lemma"]
        for role in (traits.verb, traits.other):
            yes, no = np.log1p(self.lexicon.counts(lemmas[role]).T * (role >= 0))
            rising.append(yes)
            falling.append(no)
        yes, no = np.moveaxis(self.lexicon.counts(lemmas[traits.sets]), 2, 0)
        rising += _extremes(yes / (yes + no + 1), traits)
        return rising + falling, [1] * len(rising) + [-1] * len(falling), share


def _structure(traits: Traits, in_order: Bools, patterns: Keys) -> Evidence:
    numbers = [traits.near, in_order, traits.gaps == 0]
    return Evidence(
        np.where(traits.near, _LISTED_NEAR, _LISTED_FAR),
        np.stack(numbers, axis=1, dtype=np.float32),
        patterns,
    )


def _crf_numbers(members: Floats, belief: Floats, traits: Traits) -> list[Floats]:
    """How likely a CRF finds the set, the least and most likely word in it, and a word beside it."""
    members = np.append(members.clip(max=1), 0)
    beside = np.concatenate([traits.beside(traits.sets, step) for step in (-2, -1, 1, 2)], axis=1)
    outside = (beside[:, :, None] != traits.sets[:, None]).all(axis=2)
    probabilities = [
        belief,
        *_extremes(members[traits.sets], traits),
        (members[beside] * outside).max(axis=1),
    ]
    return [*probabilities, *(np.log(each + _LEAST_PROBABILITY) for each in probabilities)]


def _extremes(shares: Floats, traits: Traits) -> list[Floats]:
    return [
        shares.min(axis=1, where=traits.present, initial=1),
        shares.max(axis=1, where=traits.present, initial=0),
    ]
