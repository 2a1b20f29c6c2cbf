"""The numbers that a classifier reads of each candidate, by name.

A model stores the names of those that it was trained with, and reads only those. So a number may be added
anywhere in this file; but one that is here keeps its meaning for good.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from mwe_models.combined.design import View, ViewDesign
from mwe_models.combined.lexicon import Lexicon
from mwe_models.combined.listing import Listed
from mwe_models.combined.traits import Traits
from mwe_models.corpus.expressions import SURENESS
from mwe_models.jit import Bools, Floats, Ints

# As a number grows, the odds of an MWE may be held to only rise, or only fall. In folds, a literal use is the
# one candidate whose counts lack it, so a free classifier would learn that no literal uses mean no MWE.
RISING, FALLING, FREE = 1, -1, 0
_LEAST_PROBABILITY = 1e-4


class Belief(NamedTuple):
    """One CRF's probability of each candidate, and its marginal of each word."""

    sets: Floats
    words: Floats


@dataclass
class Facts:
    """What the numbers are made from."""

    traits: Traits
    lexicon: Lexicon
    # The main circumstance in which the lexicon counts matches.
    main_template: str
    beliefs: Mapping[View, Belief]
    seen: Bools
    in_order: Bools
    listed: Listed | None
    _counts: dict[str, Floats] = field(default_factory=dict)
    _probabilities: dict[View, dict[str, Floats]] = field(default_factory=dict)

    def counts(self, template: str) -> Floats:
        """How often, in that circumstance, training had each as an MWE; and how often not."""
        if template not in self._counts:
            self._counts[template] = self.lexicon.counts(self.traits.keys(template)).T
        return self._counts[template]

    @cached_property
    def main_share(self) -> Floats:
        counts = self.counts(self.main_template)
        return counts[0] / (counts.sum(axis=0) + 0.5)

    def smoothed_share(self, template: str) -> Floats:
        yes, no = self.counts(template)
        return (yes + self.main_share) / (yes + no + 1)

    def lemma_counts(self, role: str) -> Floats:
        """How often the lemma of that word was in any MWE, and how often not."""
        words = getattr(self.traits, role)
        return self.lexicon.counts(self.traits.words.attributes["lemma"][words]).T * (words >= 0)

    @cached_property
    def lemma_shares(self) -> tuple[Floats, Floats]:
        """The least and the greatest share in MWEs of any of its lemmas."""
        yes, no = np.moveaxis(
            self.lexicon.counts(self.traits.words.attributes["lemma"][self.traits.sets]), 2, 0
        )
        return self._extremes(yes / (yes + no + 1))

    def probabilities(self, crf: View) -> dict[str, Floats]:
        """How likely a CRF finds the set, the least and most likely word in it, and a word beside it."""
        if crf not in self._probabilities:
            traits, words = self.traits, np.append(self.beliefs[crf].words.clip(max=1), 0)
            beside = np.concatenate([traits.beside(traits.sets, step) for step in (-2, -1, 1, 2)], axis=1)
            outside = np.logical_and.reduce([beside != member[:, None] for member in traits.sets.T])
            least, most = self._extremes(words[traits.sets])
            self._probabilities[crf] = {
                "set": self.beliefs[crf].sets,
                "least_word": least,
                "most_word": most,
                "beside": (words[beside] * outside).max(axis=1),
            }
        return self._probabilities[crf]

    def _extremes(self, shares: Floats) -> tuple[Floats, Floats]:
        present = self.traits.present
        return shares.min(axis=1, where=present, initial=1), shares.max(axis=1, where=present, initial=0)


class Number(NamedTuple):
    of: Callable[[Facts], Floats | Bools]
    trend: int = FREE


_BY_TEMPLATE: dict[str, Callable[[str, Facts], Floats | Bools]] = {
    "mwe_count": lambda template, facts: np.log1p(facts.counts(template)[0]),
    "mwe_share": lambda template, facts: facts.smoothed_share(template),
    "was_mwe": lambda template, facts: facts.counts(template)[0] > 0,
}
_SHAPES = {
    "seen": Number(lambda facts: facts.seen),
    "one_word": Number(lambda facts: facts.traits.sizes == 1),
    "two_words": Number(lambda facts: facts.traits.sizes == 2),
    "log_words": Number(lambda facts: np.log(facts.traits.sizes)),
    "no_gap": Number(lambda facts: facts.traits.gaps == 0),
    "gap_of_one": Number(lambda facts: facts.traits.gaps == 1),
    "log_gap": Number(lambda facts: np.log1p(facts.traits.gaps)),
    "no_verb": Number(lambda facts: facts.traits.verb_counts == 0),
    "several_verbs": Number(lambda facts: facts.traits.verb_counts > 1),
    "verb_in_gap": Number(lambda facts: facts.traits.has_in_gap(facts.traits.verb_words)),
    "punctuation_in_gap": Number(
        lambda facts: facts.traits.has_in_gap(facts.traits.words.has("upos", "PUNCT"))
    ),
}
_ON_TREES = {
    "one_top": Number(lambda facts: facts.traits.top_counts == 1),
    "connected": Number(lambda facts: facts.traits.connected),
    "many_tops": Number(lambda facts: facts.traits.top_counts > 2),
}
# A lexicon's phrase is a noun in *the pick up truck*, and has a preposition in *went on foot*.
_IN_CONTEXT = {
    "is_verbal": Number(lambda facts: facts.traits.is_verbal),
    "ends_before_noun": Number(
        lambda facts: (
            facts.traits.has_tag(facts.traits.last, "ADP")
            & facts.traits.has_tag(facts.traits.after, "NOUN", "PROPN")
        )
    ),
}
_OF_LEXICONS: dict[str, Callable[[Listed], Floats | Ints | Bools]] = {
    "at all": lambda listed: listed.sources > 0,
    "lexicons": lambda listed: np.bitwise_count(listed.sources),
    **{
        f"at least {name}": partial(lambda least, listed: listed.sureness >= least, at)
        for at, name in enumerate(SURENESS)
        if name
    },
    **{name: attrgetter(name) for name in ("in_order", "is_as_cited", "has_slot", "is_whole", "rarity")},
}
# Only what holds for any expression: no counts, no CRF, and none of its own words.
STRUCTURE_NUMBERS = {
    "near": Number(lambda facts: facts.traits.near),
    "in_order": Number(lambda facts: facts.in_order),
    "no_gap": _SHAPES["no_gap"],
}


def numbers_for(design: ViewDesign) -> dict[str, Number]:
    """All that a view with these templates and CRFs can have."""
    numbers, counted, roles = {}, design.features.counted, ("verb", "other")
    for template in counted:
        for measure, of in _BY_TEMPLATE.items():
            numbers[f"{measure}: {template}"] = Number(partial(of, template), RISING)
    for role in roles:
        numbers[f"lemma_mwe_count: {role}"] = Number(partial(_log_lemma_count, role, 0), RISING)
    numbers["least_lemma_share"] = Number(lambda facts: facts.lemma_shares[0], RISING)
    numbers["most_lemma_share"] = Number(lambda facts: facts.lemma_shares[1], RISING)
    for template in counted:
        numbers[f"literal_count: {template}"] = Number(partial(_log_literal_count, template), FALLING)
    for role in roles:
        numbers[f"lemma_literal_count: {role}"] = Number(partial(_log_lemma_count, role, 1), FALLING)
    numbers |= _SHAPES | (_ON_TREES if design.crf.scheme.is_tree else {})
    if design.lexicons:
        numbers |= {f"listed: {name}": Number(partial(_listed, of)) for name, of in _OF_LEXICONS.items()}
        numbers |= {
            f"lexicon: {at}": Number(partial(_listed, partial(_in_lexicon, at)))
            for at in range(design.lexicons)
        }
        numbers |= {
            f"fits_entry: {name}": Number(partial(_fits_entry, at)) for at, name in enumerate(SURENESS)
        }
        numbers |= _IN_CONTEXT | {
            "near": STRUCTURE_NUMBERS["near"],
            "inside_another": Number(lambda facts: facts.traits.inside_another),
        }
    for crf in design.proposers:
        for scale, of_crf in (("", _probability), ("log_", _log_probability)):
            for what in ("set", "least_word", "most_word", "beside"):
                numbers[f"crf_{scale}{what}: {crf}"] = Number(partial(of_crf, crf, what))
    return numbers


def named(names: Sequence[str], numbers: Mapping[str, Number]) -> list[Number]:
    if unknown := [name for name in names if name not in numbers]:
        raise ValueError(f"it reads the feature {unknown[0]!r}, which this release lacks; upgrade mwe-tagger")
    return [numbers[name] for name in names]


def table_of(numbers: Sequence[Number], facts: Facts) -> Floats:
    return np.stack([number.of(facts) for number in numbers], axis=1, dtype=np.float32)


def _listed(of: Callable[[Listed], Floats | Ints | Bools], facts: Facts) -> Floats:
    assert facts.listed
    return of(facts.listed).astype(np.float32)


def _fits_entry(least_sureness: int, facts: Facts) -> Bools:
    return facts.traits.fits_entry & (facts.traits.sureness >= least_sureness) & ~facts.seen


def _in_lexicon(number: int, listed: Listed) -> Ints:
    return listed.sources >> number & 1


def _log_literal_count(template: str, facts: Facts) -> Floats:
    return np.log1p(facts.counts(template)[1])


def _log_lemma_count(role: str, outcome: int, facts: Facts) -> Floats:
    return np.log1p(facts.lemma_counts(role)[outcome])


def _probability(crf: View, what: str, facts: Facts) -> Floats:
    return facts.probabilities(crf)[what]


def _log_probability(crf: View, what: str, facts: Facts) -> Floats:
    return np.log(facts.probabilities(crf)[what] + _LEAST_PROBABILITY)
