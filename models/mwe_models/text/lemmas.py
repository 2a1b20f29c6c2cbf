"""Lemmas as edits of forms. A form has the edit that it had with its tag, or else a model's choice."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from os.path import commonprefix
from typing import NamedTuple, Self

import numpy as np

from mwe_models.corpus.batch import Column, distinct, offsets_of
from mwe_models.corpus.folding import composed
from mwe_models.crf.hashed import likeliest
from mwe_models.features.hashing import combine, hash_strings
from mwe_models.features.index import KeyIndex, index_keys, look_up
from mwe_models.jit import Bools, Floats, Ints, Keys
from mwe_models.text.dictionary import entries_of
from mwe_models.text.lexicon import Lexicon
from mwe_models.text.softmax import Options, Softmax, keys_of
from mwe_models.text.spelling import LOWER, Spelling, with_plain_marks

_CASINGS: tuple[Callable[[str], str], ...] = str.lower, str.capitalize, str, str.upper
# An edit is tried on new forms if this many had it, and it strips no more than this.
_FEWEST_FORMS, _LONGEST_STRIPPED = 3, 5
_SHORTEST_STEM, _MOST_EDITS_OF_AN_ENDING = 2, 4
_MOST_EXAMPLES = 40_000
# About 10 MB. A text's words come again in its next chunk.
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 40_000, 30
# Beside the numbers of edits.
_LISTED, _ITSELF = -1, -2


class Edit(NamedTuple):
    casing: int
    strip: str
    add: str

    @classmethod
    def between(cls, form: str, lemma: str) -> "Edit":
        form = with_plain_marks(composed(form))
        shares = [len(commonprefix([casing(form), with_plain_marks(lemma)])) for casing in _CASINGS]
        casing = shares.index(shared := max(shares))
        return cls(casing, _CASINGS[casing](form)[shared:].lower(), lemma[shared:])

    def of(self, form: str) -> str:
        cased = _CASINGS[self.casing](form if form.isascii() else composed(form))
        return cased[: len(cased) - len(self.strip)] + self.add or form


@dataclass(frozen=True)
class Lemmatiser:
    edits: list[Edit]
    # The edit of each form with a tag, by `_keys`.
    keys: Keys
    key_edits: Ints
    # For each tag, the edits that are tried on new forms.
    productive: list[list[int]]
    model: Softmax
    # Whether the lemma of a curly apostrophe or quotation mark has a straight one.
    has_plain_marks: bool
    lexicon: Lexicon
    dictionary: str | None

    @classmethod
    def learn(
        cls,
        templates: list[str],
        words: tuple[Column, Ints, Column],
        weights: Floats,
        lexicon: Lexicon,
        dictionary: str | None,
    ) -> Self:
        """From forms, their tags and their lemmas. Where those disagree, the greater weight wins."""
        forms, tags, lemmas = words
        curly_forms, curly_lemmas = (
            each.map(lambda word: word != with_plain_marks(word), np.bool_) for each in (forms, lemmas)
        )
        has_plain_marks = bool(2 * weights[curly_forms & curly_lemmas].sum() < weights[curly_forms].sum())
        cells, rows = np.unique(
            (forms.ids * lexicon.tag_count + tags) * len(lemmas.values) + lemmas.ids, return_inverse=True
        )
        cells = cells[np.argsort(-np.bincount(rows, weights), kind="stable")]
        pairs, lemma_ids = np.divmod(cells, max(len(lemmas.values), 1))
        form_ids, tags = np.divmod(pairs, lexicon.tag_count)
        spelling = Spelling.of(forms.values).select(form_ids)
        keys, firsts = np.unique(_keys(spelling, tags, spelling.cases == LOWER), return_index=True)
        spelling, tags, gold = (
            spelling.select(firsts),
            tags[firsts],
            Column(lemma_ids[firsts], lemmas.values).strings(),
        )

        own = list(map(Edit.between, spelling.forms, gold))
        numbers = {edit: number for number, edit in enumerate(dict.fromkeys(own))}
        productive: list[list[int]] = [[] for _ in range(lexicon.tag_count)]
        for (tag, edit), count in Counter(zip(tags.tolist(), own, strict=True)).most_common():
            if count >= _FEWEST_FORMS and len(edit.strip) <= _LONGEST_STRIPPED:
                productive[tag].append(numbers[edit])
        key_edits = np.array([numbers[edit] for edit in own], np.int32)

        # Keys are hashes, so the first are a fair sample.
        taught = np.arange(min(len(keys), _MOST_EXAMPLES))
        untrained = _Proposer(list(numbers), productive, lexicon, dictionary)
        options, results = untrained.options(spelling.select(taught), tags[taught])
        is_gold = np.array(results, object) == np.repeat(
            np.array(gold[: len(taught)], object), np.diff(options.starts)
        )
        model = Softmax.learn(templates, options, is_gold)
        return cls(list(numbers), keys, key_edits, productive, model, has_plain_marks, lexicon, dictionary)

    def lemmas(self, spelling: Spelling, forms: Ints, tags: Ints) -> Column:
        """Of words with those forms of `spelling`, and those tags."""
        own = forms * self.lexicon.tag_count + tags
        pairs, places = distinct(own, len(spelling.forms) * self.lexicon.tag_count)
        forms, tags = np.divmod(pairs, self.lexicon.tag_count)
        asked = list(zip(Column(forms, spelling.forms).strings(), tags.tolist(), strict=True))
        remembered = self._remembered
        lemmas = list(map(remembered.get, asked, repeat("")))
        if new := [place for place, lemma in enumerate(lemmas) if not lemma]:
            if len(remembered) > _MOST_REMEMBERED:
                remembered.clear()
            for place, lemma in zip(
                new, self._of_distinct(spelling.select(forms[new]), tags[new]), strict=True
            ):
                lemmas[place] = lemma
                if len(asked[place][0]) <= _LONGEST_REMEMBERED:
                    remembered[asked[place]] = lemma
        return Column(places[own], lemmas)

    def _of_distinct(self, spelling: Spelling, tags: Ints) -> list[str]:
        places, others = (
            look_up(self._index, _keys(spelling, tags, (spelling.cases == LOWER) ^ flip))
            for flip in (False, True)
        )
        places = np.where(places < 0, others, places)
        lemmas, known = spelling.forms.copy(), np.flatnonzero(places >= 0)
        for place, edit in zip(known.tolist(), self.key_edits[places[known]].tolist(), strict=True):
            lemmas[place] = self.edits[edit].of(lemmas[place])

        if len(new := np.flatnonzero(places < 0)):
            options, results = self._proposer.options(spelling.select(new), tags[new])
            best = likeliest(self.model.probabilities(options), options.starts, np.arange(len(new) + 1))
            for place, candidate in zip(new.tolist(), best.tolist(), strict=True):
                lemmas[place] = results[candidate]
        return list(map(with_plain_marks, lemmas)) if self.has_plain_marks else lemmas

    @cached_property
    def _remembered(self) -> dict[tuple[str, int], str]:
        return {}

    @cached_property
    def _index(self) -> KeyIndex:
        return index_keys(self.keys)

    @cached_property
    def _proposer(self) -> "_Proposer":
        return _Proposer(self.edits, self.productive, self.lexicon, self.dictionary)


class _Proposer:
    """The lemmas that a new form may have: itself, the dictionary's, and what its tag's edits make of it."""

    def __init__(
        self, edits: list[Edit], productive: list[list[int]], lexicon: Lexicon, dictionary: str | None
    ) -> None:
        self._lexicon, self._dictionary = lexicon, dictionary
        self._by_ending: list[dict[str, list[tuple[int, Edit]]]] = [defaultdict(list) for _ in productive]
        for by_ending, numbers in zip(self._by_ending, productive, strict=True):
            for number in numbers:
                if len(same := by_ending[edits[number].strip]) < _MOST_EDITS_OF_AN_ENDING:
                    same.append((number, edits[number]))

    def options(self, spelling: Spelling, tags: Ints) -> tuple[Options, list[str]]:
        entries, counts = entries_of(spelling.plain, self._dictionary), []
        results: list[str] = []
        rules: list[int] = []
        for form, plain, tag, (listed, _) in zip(
            spelling.forms, spelling.plain, tags.tolist(), entries, strict=True
        ):
            own: dict[str, int] = {}
            by_ending = self._by_ending[tag]
            for size in range(min(max(len(plain) - _SHORTEST_STEM, 0), _LONGEST_STRIPPED) + 1):
                for number, edit in by_ending.get(plain[len(plain) - size :], ()):
                    own.setdefault(edit.of(form), number)
            own.setdefault(listed or form, _LISTED)
            own.setdefault(form, _ITSELF)
            results += own
            rules += own.values()
            counts.append(len(own))

        items, lemmas = np.repeat(np.arange(len(counts)), counts), Spelling.of(results)
        keys, seen = lemmas.atoms["form"], self._lexicon.counts_of(lemmas.atoms["form"]).sum(1)
        is_listed = keys == hash_strings(listed.lower() for listed, _ in entries)[items]
        is_form = keys == spelling.atoms["form"][items]
        # Training has every form that it asks about, so that says nothing.
        as_form = np.where(
            is_form, 3, seen.any(1).astype(np.int64) + (seen[np.arange(len(items)), tags[items]] > 0)
        )
        has_entry = np.array([bool(listed) for listed, _ in entries], np.int64)[items]
        parts = {
            "rule": keys_of(np.array(rules, np.int64) - _ITSELF),
            "support": keys_of(3 * as_form + has_entry + is_listed),
            "casing": keys_of(lemmas.cases),
        }
        atoms = spelling.atoms | {"tag": keys_of(tags), "edit": hash_strings(edit for _, edit in entries)}
        return Options(atoms, offsets_of(counts), np.arange(len(results)), parts), results


def _keys(spelling: Spelling, tags: Ints, is_lower: Bools) -> Keys:
    return combine(spelling.atoms["form"], keys_of(2 * tags + is_lower))
