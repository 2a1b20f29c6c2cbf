"""An expression's citation form: the verb's lemma, and the other words as they mostly stand."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple, Self

_REFLEXIVE = "IRV", "IReflV"
# English dictionaries cite these as *one's*.
_POSSESSIVES = {"my", "your", "his", "her", "our", "their"}
# Before a verb that comes last, these tell of a passive or a relative clause: *the decision she made*.
_SIGNS_OF_INVERSION = {"AUX", "PRON", "SCONJ"}
# With fewer uses than this, a corpus does not show where its language puts the verb.
_FEWEST_TELLING, _SHARE_IF_VERB_FINAL = 10, 0.4


class Use(NamedTuple):
    # Sorted, since they are what makes two uses the same expression.
    lemmas: tuple[str, ...]
    words: tuple[str, ...]
    # The verb's place among those, unless a pronoun fixes their order.
    verb: int | None
    is_inverted: bool
    # Whether all its words are cited as their lemmas.
    is_plain: bool

    @classmethod
    def of(
        cls,
        lemmas: Sequence[str],
        forms: Sequence[str],
        tags: Sequence[str],
        last_gap: Sequence[tuple[str, str]],
        category: str,
    ) -> Self:
        """`last_gap` has the forms and tags between its last two words. With no verb, lemmas are cited."""
        verb = next((tags.index(tag) for tag in ("VERB", "AUX") if tag in tags), None)
        words = list(lemmas)
        for at, (form, tag) in enumerate(zip(forms, tags, strict=True)):
            is_slot = words[at] in ("one's", "oneself") or (tag == "PRON" and category in _REFLEXIVE)
            if verb not in (None, at) and not is_slot:
                words[at] = form
        is_plain = [word.lower() for word in words] == list(lemmas)
        is_inverted = verb == len(words) - 1 and any(tag in _SIGNS_OF_INVERSION for _, tag in last_gap)
        if is_inverted and category not in _REFLEXIVE:
            words.insert(verb := 0, words.pop())
        elif verb is not None and tags[-1] == "NOUN":
            words[-1:-1] = _determiner(last_gap, words[-1], category)
        is_fixed = category in _REFLEXIVE or "PRON" in tags
        return cls(tuple(sorted(lemmas)), tuple(words), None if is_fixed else verb, is_inverted, is_plain)

    @property
    def cited(self) -> str:
        return " ".join(self.words)


def _determiner(gap: Sequence[tuple[str, str]], noun: str, category: str) -> list[str]:
    """What English dictionaries have before the noun, though corpora leave it out of the MWE."""
    forms = {form for form, tag in gap if tag in ("DET", "PRON")}
    if forms & {"a", "an"} and any(tag == "DET" for _, tag in gap) and noun.isascii():
        return ["an" if noun[0] in "aeiou" else "a"]
    return ["one's"] if forms & _POSSESSIVES and category == "VID" else []


def cited_lemma(lemma: str, form: str, tag: str, next_tag: str) -> str:
    """`next_tag` is that of the MWE's next word."""
    if tag in ("PRON", "DET") and next_tag in ("NOUN", "ADJ") and form.lower() in _POSSESSIVES:
        return "one's"
    return "oneself" if tag == "PRON" and form.lower().endswith(("self", "selves")) else lemma


def usual_verb_place(uses: Iterable[Counter[Use]]) -> int | None:
    """Where a corpus has its verbs: 0 for first, or -1 for last. None if it is too small to tell."""
    ends: Counter[bool] = Counter()
    for use, count in chain.from_iterable(each.items() for each in uses):
        if use.verb is not None and len(use.words) > 1:
            ends[use.verb == len(use.words) - 1] += count
    return None if ends.total() < _FEWEST_TELLING else -(ends[True] >= _SHARE_IF_VERB_FINAL * ends.total())


def headword(uses: Counter[Use], verb_place: int | None) -> str:
    """An inverted use may have its noun in another case, so it counts only if there is no other."""

    def is_in_order(use: Use) -> bool:
        return verb_place is None or use.verb in (None, verb_place % len(use.words))

    best = max(uses, key=lambda use: (not use.is_inverted, is_in_order(use), uses[use], use.is_plain))
    words = list(best.words)
    if not is_in_order(best) and best.verb in (0, len(words) - 1):
        words.insert(0 if best.verb else len(words), words.pop(best.verb))
    return " ".join(words)
