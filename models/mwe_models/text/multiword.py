"""Tokens that are several words: *do|n't*, Italian *far|si*, and Spanish *del*, which is *de el*."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from os.path import commonprefix
from typing import NamedTuple, Self

import numpy as np

from mwe_models.corpus.batch import offsets_of
from mwe_models.corpus.folding import fold
from mwe_models.features.hashing import hash_strings
from mwe_models.jit import Bools
from mwe_models.text.dictionary import entries_of
from mwe_models.text.lexicon import Lexicon
from mwe_models.text.softmax import Options, Softmax, keys_of
from mwe_models.text.spelling import Spelling, with_plain_marks

# A rule is tried on any token with its ending if this many had it. Otherwise it is for those tokens alone.
_FEWEST_STEMS = 3
_LEAST_CHANCE = 0.05
_MOST_REPEATS = 20

Words = tuple[str, ...]


class Rule(NamedTuple):
    """The first word is the token with another ending, and some more follow."""

    strip: str
    add: str
    more: Words

    @classmethod
    def between(cls, token: str, words: Words) -> "Rule":
        token, (first, *more) = _plain(token), map(_plain, words)
        shared = len(commonprefix([token, first]))
        return cls(token[shared:], first[shared:], tuple(more))

    @property
    def only_cuts(self) -> bool:
        return not self.add and self.strip == "".join(self.more)

    def of(self, token: str) -> Words:
        stem = token[: len(token) - len(self.strip)]
        if not self.only_cuts:
            return stem + self.add, *self.more
        ends = (len(stem) + offsets_of(list(map(len, self.more)))).tolist()
        return stem, *(token[start:end] for start, end in pairwise(ends))


class Way(NamedTuple):
    words: Words
    chance: float


class Example(NamedTuple):
    token: str
    words: Words
    is_typo: bool


@dataclass(frozen=True)
class Rules:
    # With each, the tokens that it is for, or none if it is for any.
    rules: list[tuple[Rule, list[str]]]

    @classmethod
    def learn(cls, examples: Sequence[Example]) -> Self:
        tokens: dict[Rule, set[str]] = defaultdict(set)
        well_spelt: dict[Rule, set[str]] = defaultdict(set)
        for token, words, is_typo in examples:
            if len(words) > 1:
                tokens[rule := Rule.between(token, words)].add(_plain(token))
                well_spelt[rule].update([] if is_typo else [_plain(token)])
        general = {rule for rule, some in well_spelt.items() if len(some) >= _FEWEST_STEMS and rule.strip}
        return cls([(rule, [] if rule in general else sorted(some)) for rule, some in tokens.items()])

    def options(
        self, tokens: Spelling, lexicon: Lexicon, dictionary: str | None
    ) -> tuple[list[int], Options, list[Words]]:
        """The tokens that a rule is for, their candidates with the whole token first, and their words."""
        places, counts, numbers, results = [], [], [], []
        for place, plain in enumerate(tokens.plain):
            if plain.endswith(self._endings) or plain in self._by_token:
                token = tokens.forms[place]
                # Folding may change a token's length, and with that where its ending starts.
                if len(token) == len(plain) and (own := self._rules_for(plain)):
                    places.append(place)
                    counts.append(1 + len(own))
                    numbers += [-1, *own]
                    results += [(token,), *(self.rules[number][0].of(token) for number in own)]
        spelling, rules = tokens.select(np.array(places, np.int64)), keys_of(np.array(numbers, np.int64) + 1)
        edits = hash_strings(edit for _, edit in entries_of(spelling.plain, dictionary))
        # In training the first word of a token's right way has been seen at least once.
        is_known = (lexicon.tags_of([words[0] for words in results]).sum(1) > 1) & (rules > 1)
        parts = {"rule": rules, "stem": keys_of(2 * (rules > 1) + is_known)}
        return (
            places,
            Options(spelling.atoms | {"edit": edits}, offsets_of(counts), np.arange(len(rules)), parts),
            results,
        )

    def _rules_for(self, plain: str) -> list[int]:
        general = (
            each
            for size in self._sizes
            if size < len(plain)
            for each in self._by_ending.get(plain[-size:], ())
        )
        return [*self._by_token.get(plain, ()), *general]

    @cached_property
    def _by_token(self) -> dict[str, list[int]]:
        return _grouped((token, number) for number, (_, tokens) in enumerate(self.rules) for token in tokens)

    @cached_property
    def _by_ending(self) -> dict[str, list[int]]:
        return _grouped(
            (rule.strip, number) for number, (rule, tokens) in enumerate(self.rules) if not tokens
        )

    @cached_property
    def _endings(self) -> tuple[str, ...]:
        return tuple(self._by_ending)

    @cached_property
    def _sizes(self) -> list[int]:
        return sorted(set(map(len, self._endings)))


@dataclass(frozen=True)
class Ways:
    """Proposes the ways in which a token may be words. The DAG CRF chooses between them."""

    rules: Rules
    model: Softmax
    lexicon: Lexicon
    dictionary: str | None

    @classmethod
    def learn(
        cls, templates: list[str], counted: Counter[Example], lexicon: Lexicon, dictionary: str | None
    ) -> Self:
        # Web text has *its* for *it's*, which must not cast doubt on a word that is right as it stands.
        whole = {_plain(each.token) for each in counted if len(each.words) == 1 and not each.is_typo}
        # Nor does one *Andrews* for *Andrew's*.
        common = {_plain(each.token) for each in counted if each.token.islower()} - whole
        kept = [each for each in counted if not each.is_typo or _plain(each.token) in common]
        rules = Rules.learn(kept)
        examples = [each for each in kept for _ in range(min(counted[each], _MOST_REPEATS))]
        places, options, results = rules.options(
            Spelling.of([each.token for each in examples]), lexicon, dictionary
        )
        asked = [examples[place] for place in places]
        golds = (
            each.words
            for each, count in zip(asked, np.diff(options.starts), strict=True)
            for _ in range(count)
        )
        is_gold: Bools = np.array(list(map(is_same_way, results, golds)), np.bool_)
        return cls(rules, Softmax.learn(templates, options, is_gold), lexicon, dictionary)

    def of(self, tokens: Spelling) -> dict[int, list[Way]]:
        """By place, those of the tokens that may be more than one word, the likeliest way first."""
        places, options, results = self.rules.options(tokens, self.lexicon, self.dictionary)
        chances, starts = self.model.probabilities(options), options.starts
        ways = {}
        for item in np.flatnonzero(chances[starts[:-1]] < 1 - _LEAST_CHANCE).tolist():
            own = slice(starts[item], starts[item + 1])
            best, *others = sorted(map(Way, results[own], chances[own].tolist()), key=lambda way: -way.chance)
            ways[places[item]] = [best, *(way for way in others[:2] if way.chance >= _LEAST_CHANCE)]
        return ways


def is_same_way(first: Words, second: Words) -> bool:
    return len(first) == len(second) and (
        len(first) == 1 or list(map(_plain, first)) == list(map(_plain, second))
    )


def _plain(word: str) -> str:
    return fold(with_plain_marks(word))


def _grouped(pairs: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for key, number in pairs:
        groups[key].append(number)
    return dict(groups)
