"""Lemmas for unknown words, by the commonest rewriting of the longest ending seen with the same tag."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from mwe_models.corpus.folding import composed

# "tag capital ending" to how many letters to cut, what to add, and whether to lower the case.
Rules = dict[str, tuple[int, str, bool]]

_LONGEST_ENDING, _SHORTEST_INFLECTED = 5, 4
_ADDRESS = re.compile(r"[@/#]|\w\.\w")
_VOWEL = re.compile(r"[aąeęioóuy]", re.IGNORECASE)


def learn_rules(examples: Iterable[tuple[str, str, str]]) -> Rules:
    """From distinct (form, tag, lemma)."""
    votes: dict[str, Counter[tuple[int, str, bool]]] = defaultdict(Counter)
    for form, tag, lemma in examples:
        shared = len(os.path.commonprefix([form.lower(), lemma.lower()]))
        rule = len(form) - shared, lemma[shared:], lemma[:1].islower() and not form.islower()
        for length, ending in enumerate(_endings(form)):
            if shared and length >= rule[0]:
                votes[tag + ending][rule] += 1
    rules: Rules = {}
    for key in sorted(votes, key=lambda key: (len(key), key)):
        [(rule, count)] = votes[key].most_common(1)
        tag, capital, ending = key.split(" ", 2)
        shorter = (rules.get(f"{tag} {capital} {ending[cut:]}") for cut in range(1, len(ending) + 1))
        # Only a rule that says more than a shorter ending's is worth its room.
        if rule != next(filter(None, shorter), None) and (count > 1 or len(ending) < 3):
            rules[key] = rule
    return rules


def guess_lemmas(rules: Rules, form: str, tags: Iterable[str]) -> list[str]:
    form = composed(form) or form
    if len(form) < _SHORTEST_INFLECTED or not any(map(str.isalpha, form)) or _ADDRESS.search(form):
        return [form for _ in tags]
    endings = _endings(form)[::-1]
    return [_rewritten(form, filter(None, map(rules.get, map(tag.__add__, endings)))) for tag in tags]


def _rewritten(form: str, rules: Iterable[tuple[int, str, bool]]) -> str:
    for cut, ending, lower in rules:
        # A rule that cuts nothing has seen no ending. It may not add one to the like of *sms*.
        if cut < len(form) and (cut or not ending or _VOWEL.search(form)):
            stem = form[: len(form) - cut]
            # An apostrophe or a hyphen may set the ending off: *iPhone'a*.
            stem = (stem.rstrip("'’-") or stem) if cut else stem
            return (stem.lower() if lower else stem) + ending
    return form


def _endings(form: str) -> list[str]:
    """What follows the tag in each key, the shortest first."""
    capital = "X" if form.isupper() else "Xx" if form[:1].isupper() else "x"
    ending = form[-_LONGEST_ENDING:].lower()
    return [f" {capital} {ending[len(ending) - length :]}" for length in range(len(ending) + 1)]
