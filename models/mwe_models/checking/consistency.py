"""Expressions that are marked in one place, and unmarked or of another category elsewhere.

Most matches of an expression's lemmas are literal, or mere chance. So each match is compared with the others:
how often they are marked, for its expression and for its shape. A logistic regression, fitted on the corpus
itself, makes of those rates the probability that such a match is marked.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from mwe_models.combined.candidates import Sets, Union, joined, multiset, mwes_of, sets_of, short_enough
from mwe_models.combined.classifier import Evidence
from mwe_models.combined.design import Search
from mwe_models.combined.fitting import fit_classifier
from mwe_models.combined.matching import Entries, Matcher
from mwe_models.corpus.batch import Mwe
from mwe_models.corpus.categories import meaning_of
from mwe_models.corpus.files import Corpus
from mwe_models.features.hashing import ABSENT, combine
from mwe_models.jit import Bools, Floats, Ints, Keys
from mwe_models.mwe.words import Words

# A finding is more likely a mistake than not.
_LEAST_LIKELY = 0.5
# A mark on a match is a person's deliberate act, and so it takes more to doubt one than to doubt its lack.
_DOUBT_OF_MARKS = 0.7
_FEWEST_TO_DOUBT_A_MARK = 3
_GAP_WORDS_READ, _LONGEST_GAP_TOLD = 3, 4
_MOST_MISSPELT, _LEAST_LIKENESS, _LIKELY_SLIP = 3, 0.8, 0.95
# A narrower rate starts from the wider one, which counts as this many matches.
_PRIOR_MATCHES = 1.0


class Kind(StrEnum):
    UNMARKED = "unmarked"
    MARKED = "marked"
    CATEGORY = "category"


class Finding(NamedTuple):
    kind: Kind
    # Its confidence is how likely this is a mistake. If it is unmarked, it has the usual category.
    mwe: Mwe
    message: str
    # A place where the same expression is treated the usual way.
    elsewhere: Mwe


class _Matches(NamedTuple):
    sets: Sets
    expressions: Ints
    is_marked: Bools


def findings_of(corpus: Corpus) -> list[Finding]:
    """The likeliest mistakes first."""
    words = Words.of(corpus.batch, ["LEMMA", "UPOS", "DEPREL"])
    lemmas = np.where(
        words.attributes["lemma"] == ABSENT, words.attributes["form"], words.attributes["lemma"]
    )
    words = replace(words, attributes=words.attributes | {"lemma": lemmas})
    mwes = short_enough(corpus.mwes)
    if not mwes:
        return []
    groups = _by_expression(words, mwes)
    findings = [*_of_marks(corpus, words, mwes, groups), *_of_categories(groups)]
    doubted = {finding.mwe[:2] for finding in findings}
    findings += (each for each in _of_misspelt_categories(mwes) if each.mwe[:2] not in doubted)
    return sorted(findings, key=lambda finding: (-finding.mwe.confidence, finding.mwe))


def _by_expression(words: Words, mwes: list[Mwe]) -> dict[int, list[Mwe]]:
    groups = defaultdict(list)
    for key, mwe in zip(_expression_keys(words, sets_of(mwes, words.starts)).tolist(), mwes, strict=True):
        groups[key].append(mwe)
    return groups


def _expression_keys(words: Words, sets: Sets) -> Keys:
    return multiset(words.attributes["lemma"][sets], sets >= 0)


def _of_categories(groups: dict[int, list[Mwe]]) -> Iterator[Finding]:
    for group in groups.values():
        counts = Counter(mwe.category for mwe in group)
        [(usual, most)] = counts.most_common(1)
        example = next(mwe for mwe in group if mwe.category == usual)
        for mwe in group:
            if mwe.category != usual:
                message = f"is {mwe.category} here, but {usual} in {most:,} of its {len(group):,} places"
                # One expression may rightly be in two categories, so this stays below a plain omission.
                likelihood = _DOUBT_OF_MARKS * most / (most + counts[mwe.category])
                yield Finding(Kind.CATEGORY, mwe._replace(confidence=likelihood), message, example)


def _of_misspelt_categories(mwes: list[Mwe]) -> Iterator[Finding]:
    counts, examples = Counter(mwe.category for mwe in mwes), {mwe.category: mwe for mwe in mwes}
    for mwe in mwes:
        if counts[mwe.category] <= _MOST_MISSPELT and not meaning_of(mwe.category):
            common = {name.lower(): name for name, count in counts.items() if count > counts[mwe.category]}
            for near in get_close_matches(mwe.category.lower(), common, 1, _LEAST_LIKENESS):
                message = f"is {mwe.category} here, which looks like a slip for {common[near]}"
                yield Finding(
                    Kind.CATEGORY, mwe._replace(confidence=_LIKELY_SLIP), message, examples[common[near]]
                )


def _of_marks(
    corpus: Corpus, words: Words, mwes: list[Mwe], groups: dict[int, list[Mwe]]
) -> Iterator[Finding]:
    sets, expressions, is_marked = matches = _matches_of(corpus, words, groups)
    chances, alike = _chances_of_marks(words, matches)
    marks, alike_marks = np.bincount(expressions, is_marked), np.bincount(alike, is_marked)[alike]
    alike_unmarked = np.bincount(alike)[alike] - alike_marks
    is_doubted = is_marked & (alike_unmarked >= _FEWEST_TO_DOUBT_A_MARK * alike_marks)
    likelihoods = np.where(is_marked, _DOUBT_OF_MARKS * (1 - chances) * is_doubted, chances)
    # A small corpus cannot be sure of much, but a match just like a marked one is always worth a look.
    is_like_marked = ~is_marked & (alike_marks >= alike_unmarked)
    marked, listed = {(mwe.sentence, mwe.indexes): mwe for mwe in mwes}, list(groups.values())
    # For each kind of match, the row of one that is not marked, and of one that is.
    examples = dict(zip(zip(alike.tolist(), is_marked.tolist(), strict=True), range(len(sets)), strict=True))

    def mwe_at(row: int) -> Mwe:
        [(usual, _)] = Counter(mwe.category for mwe in listed[expressions[row]]).most_common(1)
        [mwe] = mwes_of(sets[[row]], words.starts, [usual], likelihoods[[row]])
        return marked.get((mwe.sentence, mwe.indexes), mwe)._replace(confidence=mwe.confidence)

    for row in np.flatnonzero((likelihoods >= _LEAST_LIKELY) | is_like_marked).tolist():
        mwe, other = mwe_at(row), examples.get((alike[row], not is_marked[row]))
        elsewhere = listed[expressions[row]][0] if other is None else mwe_at(other)
        if is_marked[row]:
            message = f"is {mwe.category} here, but unmarked in {_places(alike_unmarked[row])} like this"
            yield Finding(Kind.MARKED, mwe, message, elsewhere)
        else:
            message = f"is unmarked here, but {mwe.category} in {_places(marks[expressions[row]])}"
            yield Finding(Kind.UNMARKED, mwe, message, elsewhere)


def _places(count: float) -> str:
    return "1 place" if count == 1 else f"{count:,.0f} places"


def _matches_of(corpus: Corpus, words: Words, groups: dict[int, list[Mwe]]) -> _Matches:
    """With the MWEs themselves, and without those that an annotator has already looked at."""
    lemmas, starts = words.attributes["lemma"], words.starts
    mwes = [mwe for group in groups.values() for mwe in group]
    orders = dict.fromkeys(tuple(lemmas[starts[mwe.sentence] + mwe.indexes].tolist()) for mwe in mwes)
    matcher = Matcher(Entries.of(list(orders), Counter(lemmas.tolist())))
    sets, (gold, _) = Union.of([sets_of(mwes, starts), matcher.match(words, Search()).sets])
    is_marked = np.isin(np.arange(len(sets)), gold)
    numbers = {key: number for number, key in enumerate(groups)}
    expressions = np.array([numbers[key] for key in _expression_keys(words, sets).tolist()])

    # Words that are all in MWEs, or of which one is in this very expression, were not overlooked.
    rejected = short_enough(corpus.rejected)
    in_mwe = np.isin(sets, sets_of(mwes + rejected, starts)) | (sets < 0)
    places = np.where(sets >= 0, sets * len(groups) + expressions[:, None], -1)
    is_seen = in_mwe.all(axis=1) | (np.isin(places, places[is_marked]) & (sets >= 0)).any(axis=1)
    is_annotated = corpus.annotated_sentences()[np.searchsorted(starts, sets[:, 0], "right") - 1]
    kept = is_marked | (is_annotated & ~is_seen)
    return _Matches(sets[kept], expressions[kept], is_marked[kept])


def _chances_of_marks(words: Words, matches: _Matches) -> tuple[Floats, Ints]:
    """And each match's kind: the same expression, order, size of gap and place in the tree."""
    sets, expressions, is_marked = matches
    present = sets >= 0
    first, last = sets[:, 0], sets.max(axis=1)
    gap = np.minimum(last - first + 1 - present.sum(axis=1), _LONGEST_GAP_TOLD).astype(np.uint64)
    after_first = np.minimum(first[:, None] + 1 + np.arange(_GAP_WORDS_READ), last[:, None])
    in_gap = (after_first[:, :, None] != sets[:, None, :]).all(axis=2)
    has_head_within = ((words.heads[sets][:, :, None] == sets[:, None, :]) & present[:, None, :]).any(axis=2)

    def own(name: str, which: Bools = present) -> Keys:
        return joined(words.attributes[name][sets], which)

    def rate(prior: Floats, *keys: Keys) -> tuple[Floats, Ints]:
        """Among the other matches with the same keys."""
        kinds = np.unique(
            joined(np.column_stack(keys), np.ones((len(sets), len(keys)), np.bool_)), return_inverse=True
        )[1]
        others_marked, others = (
            np.bincount(kinds, is_marked)[kinds] - is_marked,
            np.bincount(kinds)[kinds] - 1,
        )
        return (others_marked + _PRIOR_MATCHES * prior) / (others + _PRIOR_MATCHES), kinds

    expression, tree = expressions.astype(np.uint64), own("deprel", present & has_head_within)
    is_near, gap_tags = np.minimum(gap // 3, 1), joined(words.attributes["upos"][after_first], in_gap)
    in_other_mwe = (np.isin(sets, sets[is_marked]) & present).any(axis=1) & ~is_marked
    by_gap, _ = rate(np.full(len(sets), 0.5), gap)
    by_shape, _ = rate(by_gap, gap, own("upos"), tree)
    by_gap_tags, _ = rate(by_shape, gap, own("upos"), gap_tags)
    by_expression, _ = rate(by_shape, expression, is_near, tree)
    by_kind, kinds = rate(by_expression, own("lemma"), gap, tree)
    by_forms, _ = rate(by_kind, own("form"), gap, gap_tags)
    following = words.attributes["lemma"].take(last + 1, mode="clip")
    by_next_word, _ = rate(by_kind, own("lemma"), is_near, combine(following, tree))
    rates = np.column_stack([by_shape, by_gap_tags, by_expression, by_forms, by_next_word, by_kind])
    odds = logit(rates.clip(0.005, 0.995))
    # The last feature is the flag that training has for picked sentences.
    evidence = Evidence(
        odds[:, -1], np.column_stack([odds, is_marked * 0]), np.empty((len(sets), 0), np.uint64)
    )
    classifier = fit_classifier(evidence, is_marked, np.ones(len(sets)), hidden_units=0)
    return expit(classifier.log_odds(evidence) - in_other_mwe), kinds
