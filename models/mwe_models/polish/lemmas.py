"""Lemmas for unknown words, by the commonest rewriting of the longest ending seen with the same tag."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable

from mwe_models.vocabulary import composed

# "tag capital ending" to how many letters to cut, what to add, and whether to lower the case.
Rules = dict[str, tuple[int, str, bool]]

_LONGEST_ENDING = 5


def learn_rules(examples: Iterable[tuple[str, str, str]]) -> Rules:
    """From distinct (form, tag, lemma)."""
    votes: dict[str, Counter[tuple[int, str, bool]]] = defaultdict(Counter)
    for form, tag, lemma in examples:
        shared = len(os.path.commonprefix([form.lower(), lemma.lower()]))
        rule = len(form) - shared, lemma[shared:], lemma[:1].islower() and not form.islower()
        for length, key in enumerate(_keys(form, tag)):
            if shared and length >= rule[0]:
                votes[key][rule] += 1
    rules: Rules = {}
    for key in sorted(votes, key=lambda key: (len(key), key)):
        [(rule, count)] = votes[key].most_common(1)
        tag, capital, ending = key.split(" ", 2)
        shorter = (rules.get(f"{tag} {capital} {ending[cut:]}") for cut in range(1, len(ending) + 1))
        # Only a rule that says more than a shorter ending's is worth its room.
        if rule != next(filter(None, shorter), None) and (count > 1 or len(ending) < 3):
            rules[key] = rule
    return rules


def guess_lemma(rules: Rules, form: str, tag: str) -> str:
    form = composed(form) or form
    for key in reversed(_keys(form, tag)):
        if key in rules and rules[key][0] < len(form):
            cut, ending, lower = rules[key]
            stem = form[: len(form) - cut]
            # An apostrophe or a hyphen may set the ending off: *iPhone'a*.
            stem = (stem.rstrip("'’-") or stem) if cut else stem
            return (stem.lower() if lower else stem) + ending
    return form


def _keys(form: str, tag: str) -> list[str]:
    capital = "X" if form.isupper() else "Xx" if form[:1].isupper() else "x"
    ending = form[-_LONGEST_ENDING:].lower()
    return [f"{tag} {capital} {ending[len(ending) - length :]}" for length in range(len(ending) + 1)]
