"""The numbers that a classifier reads of each candidate, by name.

A model stores the names of those that it was trained with, and reads only those. So a number may be added
anywhere in this file; but one that is here keeps its meaning for good.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.combined.candidates import Sets
from mwe_models.combined.design import View, ViewDesign
from mwe_models.combined.lexicon import LemmaCounts, Lexicon
from mwe_models.combined.listing import Listed
from mwe_models.combined.traits import Traits, beside
from mwe_models.corpus.expressions import SURENESS
from mwe_models.jit import Bools, Floats, Ints, leaf_kernel

# As a number grows, the odds of an MWE may be held to only rise, or only fall. In folds, a literal use is the
# one candidate whose counts lack it, so a free classifier would learn that no literal uses mean no MWE.
RISING, FALLING, FREE = 1, -1, 0
_LEAST_PROBABILITY = 1e-4
_ROLES = "verb", "other"


class Belief(NamedTuple):
    """One CRF's probability of each candidate, and its marginal of each word."""

    sets: Floats
    words: Floats


class Counted(NamedTuple):
    """Of training's matches in one circumstance: the logarithms of how many were MWEs and how many not."""

    log_mwes: Floats
    log_literal: Floats
    # The share of MWEs, smoothed towards that in the main circumstance.
    share: Floats


class Extremes(NamedTuple):
    """Of some number for each word: the least and greatest in each set, and the greatest within two words."""

    least: Floats
    most: Floats
    beside: Floats


class Facts:
    """What the numbers are made from. Each array of them takes only a few calls, since a call is slow."""

    def __init__(
        self,
        traits: Traits,
        lexicon: Lexicon,
        lemmas: LemmaCounts,
        counted: Sequence[str],
        beliefs: Mapping[View, Belief],
        seen: Bools,
        in_order: Bools,
        listed: Listed | None,
    ) -> None:
        """The first of the templates `counted` is the main circumstance."""
        self.traits, self.seen, self.in_order, self.listed = traits, seen, in_order, listed
        yes, no = counts = lexicon.counts(traits.keys(counted).T)
        totals = yes + no
        self.main_share = yes[0] / (totals[0] + 0.5)
        shares = (yes + self.main_share) / (totals + 1)
        self.counted = dict(zip(counted, map(Counted, *np.log1p(counts), shares), strict=True))

        self.lemma_shares, counts = _extremes(traits, lemmas.shares), lemmas.counts
        self.log_lemma_counts = {
            role: np.log1p(counts.take(traits[role], axis=1) * (traits[role] >= 0)) for role in _ROLES
        }

        self.probabilities: dict[View, Floats] = {
            view: np.array([sets, *_extremes(traits, np.minimum(words, 1))])
            for view, (sets, words) in beliefs.items()
        }
        self.log_probabilities = {
            view: np.log(each + _LEAST_PROBABILITY) for view, each in self.probabilities.items()
        }


def _extremes(traits: Traits, of_words: Floats) -> Extremes:
    found = np.empty((len(Extremes._fields), len(traits.sets)))
    _find_extremes(traits.around.sentence_starts, traits.sets, of_words, found)
    return Extremes(*found)


@leaf_kernel
def _find_extremes(sentence_starts: Ints, sets: Sets, of_words: Floats, found: Floats) -> None:
    for row in range(len(sets)):
        least, most, nearby = 1.0, 0.0, 0.0
        for word in sets[row]:
            if word < 0:
                break
            least, most = min(least, of_words[word]), max(most, of_words[word])
            for other in range(word - 2, word + 3):
                if beside(sentence_starts, word, other) >= 0 and of_words[other] > nearby:
                    is_outside = True
                    for member in sets[row]:
                        is_outside &= member != other
                    nearby = of_words[other] if is_outside else nearby
        found[0, row], found[1, row], found[2, row] = least, most, nearby


class Number(NamedTuple):
    of: Callable[[Facts], Floats | Ints | Bools]
    trend: int = FREE


def _trait(name: str) -> Number:
    return Number(lambda facts: facts.traits[name])


_BY_TEMPLATE: dict[str, Callable[[str, Facts], Floats | Bools]] = {
    "mwe_count": lambda template, facts: facts.counted[template].log_mwes,
    "mwe_share": lambda template, facts: facts.counted[template].share,
    "was_mwe": lambda template, facts: facts.counted[template].log_mwes > 0,
}
_SHAPES = {
    "seen": Number(lambda facts: facts.seen),
    "one_word": Number(lambda facts: facts.traits["sizes"] == 1),
    "two_words": Number(lambda facts: facts.traits["sizes"] == 2),
    "log_words": Number(lambda facts: np.log(facts.traits["sizes"])),
    "no_gap": Number(lambda facts: facts.traits["gaps"] == 0),
    "gap_of_one": Number(lambda facts: facts.traits["gaps"] == 1),
    "log_gap": Number(lambda facts: np.log1p(facts.traits["gaps"])),
    "no_verb": Number(lambda facts: facts.traits["verb_counts"] == 0),
    "several_verbs": Number(lambda facts: facts.traits["verb_counts"] > 1),
    "verb_in_gap": _trait("verb_in_gap"),
    "punctuation_in_gap": _trait("punctuation_in_gap"),
}
_ON_TREES = {
    "one_top": Number(lambda facts: facts.traits["top_counts"] == 1),
    "connected": _trait("connected"),
    "many_tops": Number(lambda facts: facts.traits["top_counts"] > 2),
}
_IN_CONTEXT = {name: _trait(name) for name in ("is_verbal", "ends_before_noun")}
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
    "near": _trait("near"),
    "in_order": Number(lambda facts: facts.in_order),
    "no_gap": _SHAPES["no_gap"],
}


def numbers_for(design: ViewDesign) -> dict[str, Number]:
    """All that a view with these templates and CRFs can have."""
    numbers, counted = {}, design.features.counted
    for template in counted:
        for measure, of in _BY_TEMPLATE.items():
            numbers[f"{measure}: {template}"] = Number(partial(of, template), RISING)
    for role in _ROLES:
        numbers[f"lemma_mwe_count: {role}"] = Number(partial(_log_lemma_count, role, 0), RISING)
    numbers["least_lemma_share"] = Number(lambda facts: facts.lemma_shares.least, RISING)
    numbers["most_lemma_share"] = Number(lambda facts: facts.lemma_shares.most, RISING)
    for template in counted:
        numbers[f"literal_count: {template}"] = Number(partial(_log_literal_count, template), FALLING)
    for role in _ROLES:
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
            "inside_another": Number(lambda facts: facts.traits.inside_another()),
        }
    for crf in design.proposers:
        for scale, of_crf in (("", _probability), ("log_", _log_probability)):
            for row, what in enumerate(("set", "least_word", "most_word", "beside")):
                numbers[f"crf_{scale}{what}: {crf}"] = Number(partial(of_crf, crf, row))
    return numbers


def named(names: Sequence[str], numbers: Mapping[str, Number]) -> list[Number]:
    if unknown := [name for name in names if name not in numbers]:
        raise ValueError(f"it reads the feature {unknown[0]!r}, which this release lacks; upgrade mwe-tagger")
    return [numbers[name] for name in names]


def table_of(numbers: Sequence[Number], facts: Facts) -> Annotated[Floats, "candidates numbers"]:
    return np.array([number.of(facts) for number in numbers], np.float32).T.copy()


def _listed(of: Callable[[Listed], Floats | Ints | Bools], facts: Facts) -> Floats | Ints | Bools:
    assert facts.listed
    return of(facts.listed)


def _fits_entry(least_sureness: int, facts: Facts) -> Ints:
    return facts.traits["fits_entry"] & ((facts.traits["sureness"] >= least_sureness) & ~facts.seen)


def _in_lexicon(number: int, listed: Listed) -> Ints:
    return listed.sources >> number & 1


def _log_literal_count(template: str, facts: Facts) -> Floats:
    return facts.counted[template].log_literal


def _log_lemma_count(role: str, outcome: int, facts: Facts) -> Floats:
    return facts.log_lemma_counts[role][outcome]


def _probability(crf: View, row: int, facts: Facts) -> Floats:
    return facts.probabilities[crf][row]


def _log_probability(crf: View, row: int, facts: Facts) -> Floats:
    return facts.log_probabilities[crf][row]
