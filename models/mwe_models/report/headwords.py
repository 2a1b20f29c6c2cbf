"""An expression's citation form: the verb's lemma, and the other words as they mostly stand."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

_REFLEXIVE = "IRV", "IReflV"
# English dictionaries cite these as *one's*.
_POSSESSIVES = {"my", "your", "his", "her", "our", "their"}
# Before a verb that comes last, these tell of a passive or a relative clause: *the decision she made*.
_SIGNS_OF_INVERSION = {"AUX", "PRON", "SCONJ"}


class Use(NamedTuple):
    # Sorted, since they are what makes two uses the same expression.
    lemmas: tuple[str, ...]
    cited: str
    is_inverted: bool
    # Whether all its words are cited as their lemmas.
    is_plain: bool

    @classmethod
    def of(
        cls,
        lemmas: Sequence[str],
        forms: Sequence[str],
        tags: Sequence[str],
        last_gap: Collection[str],
        category: str,
    ) -> Self:
        """`last_gap` has the tags between its last two words. With no verb, lemmas are cited."""
        verb = next((tags.index(tag) for tag in ("VERB", "AUX") if tag in tags), None)
        words = list(lemmas)
        for at, (form, tag) in enumerate(zip(forms, tags, strict=True)):
            is_slot = words[at] in ("one's", "oneself") or (tag == "PRON" and category in _REFLEXIVE)
            if verb not in (None, at) and not is_slot:
                words[at] = form if tag == "PROPN" else form.lower()
        is_plain = words == list(lemmas)
        is_inverted = verb == len(words) - 1 and not _SIGNS_OF_INVERSION.isdisjoint(last_gap)
        if is_inverted and category not in _REFLEXIVE:
            words.insert(0, words.pop())
        return cls(tuple(sorted(lemmas)), " ".join(words), is_inverted, is_plain)


def cited_lemma(lemma: str, form: str, tag: str, next_tag: str) -> str:
    """`next_tag` is that of the MWE's next word."""
    if tag in ("PRON", "DET") and next_tag in ("NOUN", "ADJ") and form.lower() in _POSSESSIVES:
        return "one's"
    return "oneself" if tag == "PRON" and form.lower().endswith(("self", "selves")) else lemma


def headword(uses: Counter[Use]) -> str:
    """An inverted use may have its noun in another case, so it counts only if there is no other."""
    best = max(uses, key=lambda use: (not use.is_inverted, uses[use], use.is_plain))
    return best.cited
