"""The candidates of some sentences, and all that the classifier is told of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mwe_models.combined.candidates import Sets, Union
from mwe_models.combined.classifier import Evidence
from mwe_models.combined.design import ViewDesign
from mwe_models.combined.first_pass import promising_sentences
from mwe_models.combined.lexicon import LemmaCounts, Lexicon, plausible_matches
from mwe_models.combined.listing import Listed, Listing
from mwe_models.combined.matching import NO_MATCHES, Matches
from mwe_models.combined.numbers import STRUCTURE_NUMBERS, Belief, Facts, Number, named, numbers_for, table_of
from mwe_models.combined.traits import Surroundings, Traits
from mwe_models.corpus.batch import run_places
from mwe_models.corpus.categories import is_verbless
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
    # Only what holds for any expression: no counts, no CRF, and none of its own words. Only on request.
    structure: Evidence | None
    # Which have their expression's usual order.
    in_order: Bools
    # Which match a user's entry that chance or a literal use seldom would: a long one, or one with a slot.
    is_telling: Bools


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
    around: Surroundings
    lemmas: LemmaCounts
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
        return self.describe(self.search(words, None), None, with_structure=True)

    def search(self, words: Words, extra: UserLexicon | None) -> Sources:
        search, around = self.design.search, Surroundings.of(words, self.design.crf.verb_tag)
        lemmas, least, read = self.lexicon.of_lemmas(words), self.design.least_promise, None
        if least:
            read = promising_sentences(words.starts, around, lemmas.shares, least)
        return Sources(
            around,
            lemmas,
            [self._opinion_of_some(labeller, words, read) for labeller in self.crfs],
            self.lexicon.matcher.match(words, search),
            plausible_matches(self.listing, words, around, self.design) if self.listing else NO_MATCHES,
            extra.listing.match(words, search, is_bounded=True) if extra else NO_MATCHES,
        )

    def describe(self, sources: Sources, extra: UserLexicon | None, *, with_structure: bool) -> Proposal:
        features, union = self.design.features, Union.of(sources.sets)
        count, traits = len(union.sets), Traits(sources.around, union.sets)
        *_, seen_rows, listed_rows, users_rows = union.rows
        chances = np.zeros((len(sources.opinions), count, len(self.design.crf.categories)))
        for table, opinion, rows in zip(chances, sources.opinions, union.rows, strict=False):
            table[rows, opinion.categories] = opinion.probabilities
        listed = self.listing.says(sources.listed, listed_rows, count) if self.listing else None
        if listed:
            traits.add_listed(
                listed.sources, listed.sureness, listed.in_order, self._is_verbless[listed.categories]
            )
        seen_as = self.lexicon.categories(traits["entry"])
        seen, names = seen_as >= 0, self.design.crf.categories
        categories = np.where(seen, seen_as, self._categories_of_new(chances, traits, listed))

        own, in_order, is_telling = np.zeros((3, count), np.bool_)
        entry_lines = np.zeros(count, np.int64)
        in_order[seen_rows[sources.seen.in_usual_order]] = True
        own[np.concatenate(union.rows[:-1])] = True
        traits["category"] = self._category_keys[categories]
        if extra:
            ways, arrays = sources.users.entries, extra.listing.arrays
            in_order[users_rows[sources.users.in_usual_order]] = True
            is_telling[users_rows[arrays["has_slot"][ways]]] = True
            is_telling = (is_telling | (traits["sizes"] > 2)) & in_order & (traits["gaps"] <= _LOOSE_GAP)
            entry_lines[users_rows] = arrays["lines"][ways]
            names = list(dict.fromkeys([*names, *extra.categories]))
            numbers = np.array(list(map(names.index, extra.categories)))
            categories[users_rows] = numbers[arrays["categories"][ways]]
            # The model's own candidates are judged as they would be without the user's list.
            traits["category"] = np.where(own, traits["category"], hash_strings(names)[categories])

        likelihoods = np.minimum(np.add.reduce(chances, axis=2), 1)
        beliefs = {
            view: Belief(sets, opinion.members)
            for view, sets, opinion in zip(self.design.proposers, likelihoods, sources.opinions, strict=True)
        }
        facts = Facts(traits, self.lexicon, sources.lemmas, features.counted, beliefs, seen, in_order, listed)
        patterns = traits.keys(features.structural + features.lexical)
        evidence = Evidence(_prior_odds(facts, likelihoods), table_of(self.numbers, facts), patterns)
        structure = self._structure(facts, patterns) if with_structure else None
        return Proposal(
            union.sets,
            categories,
            names,
            traits["entry"].copy(),
            own,
            seen,
            entry_lines,
            evidence,
            structure,
            in_order,
            is_telling,
        )

    @cached_property
    def _is_verbless(self) -> Bools:
        """By category. The last place is what -1 reads."""
        return np.array([*map(is_verbless, self.design.crf.categories), False])

    @cached_property
    def _category_keys(self) -> Keys:
        return hash_strings(self.design.crf.categories)

    def _categories_of_new(self, chances: Floats, traits: Traits, listed: Listed | None) -> Ints:
        """A lexicon's, or else the CRFs', or else that of the MWEs which are most like each."""
        by_crfs = np.add.reduce(chances)
        categories = by_crfs.argmax(axis=1)
        if listed:
            is_proposed = np.logical_or.reduce(by_crfs, axis=1)
            categories = np.where(is_proposed, categories, self.lexicon.likely_categories(traits))
            categories = np.where(listed.categories >= 0, listed.categories, categories)
        return categories

    def _structure(self, facts: Facts, patterns: Keys) -> Evidence:
        is_near = (facts.traits["near"] > 0) | (facts.in_order & (facts.traits["gaps"] <= _LOOSE_GAP))
        return Evidence(
            np.where(is_near, _LISTED_NEAR, _LISTED_FAR),
            table_of(self.structure_numbers, facts),
            patterns[:, : len(self.design.features.structural)],
        )

    @cached_property
    def _stands_alone(self) -> Bools:
        """By category, whether an MWE may be one word."""
        return np.isin(self.design.crf.categories, self.design.crf.one_word_categories)

    def _opinion_of_some(self, labeller: Labeller, words: Words, sentences: Ints | None) -> _Opinion:
        """In the other sentences, it is that there is no MWE."""
        if sentences is None or len(sentences) == len(words.starts) - 1:
            return self._opinion(labeller, words)
        members = np.zeros(len(words.parents))
        if not len(sentences):
            return _Opinion(NO_MATCHES.sets, NO_MATCHES.entries, members[:0], members)
        places, opinion = (
            run_places(words.starts, sentences),
            self._opinion(labeller, words.select(sentences)),
        )
        members[places] = opinion.members
        return opinion._replace(sets=np.where(opinion.sets >= 0, places[opinion.sets], -1), members=members)

    def _opinion(self, labeller: Labeller, words: Words) -> _Opinion:
        design = self.design
        groups = labeller.groups(labeller.observe(words), design.least_probability, design.biases)
        sizes = groups.starts[1:] - groups.starts[:-1]
        kept = (sizes <= MOST_WORDS) & ((sizes > 1) | self._stands_alone[groups.layers])
        steps = np.arange(MOST_WORDS)
        places = groups.words.take(groups.starts[:-1][kept, None] + steps, mode="clip")
        sets = np.where(steps < sizes[kept, None], places, -1)
        return _Opinion(sets, groups.layers[kept], groups.probabilities[kept], groups.members)


def _prior_odds(facts: Facts, likelihoods: Floats) -> Floats:
    """In logarithms."""
    prior = np.maximum(facts.main_share, np.maximum.reduce(likelihoods, initial=0))
    if facts.listed:
        is_new = facts.traits["fits_entry"] * ~facts.seen
        prior = np.maximum(prior, _PRIOR_BY_SURENESS[facts.listed.sureness] * is_new)
    prior = np.minimum(np.maximum(prior, 1 - _SUREST_PRIOR), _SUREST_PRIOR)
    return np.log(prior / (1 - prior))
