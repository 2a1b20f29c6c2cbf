"""The candidates of some sentences, and all that the classifier is told of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mwe_models.combined.candidates import Sets, Union
from mwe_models.combined.classifier import Evidence
from mwe_models.combined.design import ViewDesign
from mwe_models.combined.lexicon import Lexicon, plausible_matches
from mwe_models.combined.listing import Listing
from mwe_models.combined.matching import NO_MATCHES, Matches
from mwe_models.combined.numbers import STRUCTURE_NUMBERS, Belief, Facts, Number, named, numbers_for, table_of
from mwe_models.combined.traits import Traits
from mwe_models.corpus.expressions import MOST_WORDS
from mwe_models.features.hashing import hash_strings
from mwe_models.jit import Bools, Floats, Ints, Keys
from mwe_models.mwe.labeller import Labeller
from mwe_models.mwe.words import Words

# What the classifiers believe before any training, which is all that they have from a tiny corpus.
_SUREST_PRIOR = 0.98
_LISTED_NEAR, _LISTED_FAR, _LOOSE_GAP = 1.5, -2.0, 3
# By a lexicon's grade, for a match that is near and in its usual order.
_PRIOR_BY_SURENESS = np.array([0.1, 0.15, 0.4, 0.7])


class Proposal(NamedTuple):
    sets: Sets
    # Places in `names`, which has the model's categories and then the user's.
    categories: Ints
    names: list[str]
    entries: Keys
    # Which candidates the lexicon or a CRF gave, and which have the lemmas of a training MWE.
    own: Bools
    seen: Bools
    # The line of the user's entry that each matches, or 0.
    entry_lines: Ints
    evidence: Evidence
    # Only what holds for any expression: no counts, no CRF, and none of its own words.
    structure: Evidence
    # Which have their expression's usual order.
    in_order: Bools


class _Opinion(NamedTuple):
    """One CRF's candidates, and its marginals of words."""

    sets: Sets
    categories: Ints
    probabilities: Floats
    members: Floats


class UserLexicon(NamedTuple):
    listing: Listing
    categories: list[str]


class Sources(NamedTuple):
    opinions: list[_Opinion]
    # Of the training data's expressions, of the model's lexicons, and of the user's.
    seen: Matches
    listed: Matches
    users: Matches

    @property
    def sets(self) -> list[Sets]:
        return [*(each.sets for each in self.opinions), self.seen.sets, self.listed.sets, self.users.sets]


@dataclass(frozen=True)
class Proposers:
    design: ViewDesign
    lexicon: Lexicon
    crfs: list[Labeller]
    listing: Listing | None

    @cached_property
    def numbers(self) -> list[Number]:
        return named(self.design.numbers, numbers_for(self.design))

    @cached_property
    def structure_numbers(self) -> list[Number]:
        return named(self.design.structure_numbers, STRUCTURE_NUMBERS)

    def propose(self, words: Words) -> Proposal:
        return self.describe(words, self.search(words, None), None)

    def search(self, words: Words, extra: UserLexicon | None) -> Sources:
        search = self.design.search
        return Sources(
            [self._opinion(labeller, words) for labeller in self.crfs],
            self.lexicon.matcher.match(words, search),
            plausible_matches(self.listing, words, self.design) if self.listing else NO_MATCHES,
            extra.listing.match(words, search, is_bounded=True) if extra else NO_MATCHES,
        )

    def describe(self, words: Words, sources: Sources, extra: UserLexicon | None) -> Proposal:
        crf, features, opinions = self.design.crf, self.design.features, sources.opinions
        union = Union.of(sources.sets)
        count, traits = len(union.sets), Traits(words, union.sets, crf.verb_tag)
        *_, seen_rows, listed_rows, users_rows = union.rows
        chances = np.zeros((len(opinions), count, len(crf.categories)))
        for table, opinion, rows in zip(chances, opinions, union.rows, strict=False):
            table[rows, opinion.categories] = opinion.probabilities

        seen_as, listed = self.lexicon.categories(traits.entry), None
        names, categories = crf.categories, chances.sum(axis=0).argmax(axis=1)
        if self.listing:
            listed = self.listing.says(sources.listed, listed_rows, count)
            traits.sources, traits.sureness, traits.in_order = (
                listed.sources,
                listed.sureness,
                listed.in_order,
            )
            categories = np.where(
                chances.any(axis=(0, 2)), categories, self.lexicon.likely_categories(traits)
            )
            categories = np.where(listed.categories >= 0, listed.categories, categories)
        categories = np.where(seen_as >= 0, seen_as, categories)
        own, in_order = np.zeros((2, count), np.bool_)
        entry_lines = np.zeros(count, np.int64)
        in_order[seen_rows[sources.seen.in_usual_order]] = in_order[
            users_rows[sources.users.in_usual_order]
        ] = True
        own[np.concatenate(union.rows[:-1])] = True
        traits.category = hash_strings(names)[categories]
        if extra:
            ways, arrays = sources.users.entries, extra.listing.arrays
            entry_lines[users_rows] = arrays["lines"][ways]
            names = list(dict.fromkeys([*names, *extra.categories]))
            categories[users_rows] = np.array(list(map(names.index, extra.categories)))[
                arrays["categories"][ways]
            ]
            # The model's own candidates are judged as they would be without the user's list.
            traits.category = np.where(own, traits.category, hash_strings(names)[categories])

        likelihoods = chances.sum(axis=2).clip(max=1)
        beliefs = {
            view: Belief(sets, opinion.members)
            for view, sets, opinion in zip(self.design.proposers, likelihoods, opinions, strict=True)
        }
        facts = Facts(traits, self.lexicon, features.counted[0], beliefs, seen_as >= 0, in_order, listed)
        prior = np.maximum(facts.main_share, likelihoods.max(axis=0, initial=0))
        if listed:
            is_new = traits.fits_entry & (seen_as < 0)
            prior = np.maximum(prior, _PRIOR_BY_SURENESS[listed.sureness] * is_new)
        prior = prior.clip(1 - _SUREST_PRIOR, _SUREST_PRIOR)
        patterns = np.stack([traits.keys(each) for each in features.structural + features.lexical], axis=1)
        return Proposal(
            union.sets,
            categories,
            names,
            traits.entry,
            own,
            seen_as >= 0,
            entry_lines,
            Evidence(np.log(prior / (1 - prior)), table_of(self.numbers, facts), patterns),
            Evidence(
                np.where(traits.near | (in_order & (traits.gaps <= _LOOSE_GAP)), _LISTED_NEAR, _LISTED_FAR),
                table_of(self.structure_numbers, facts),
                patterns[:, : len(features.structural)],
            ),
            in_order,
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
