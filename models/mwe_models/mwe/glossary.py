"""Each training form's most frequent lemma and tag, to stand in where the input has none that we know."""

from dataclasses import replace
from typing import Self

import numpy as np

from mwe_models.crf.hashing import ABSENT, index_keys, look_up
from mwe_models.jit import Bools, Keys
from mwe_models.mwe.words import Words
from mwe_models.store import Arrays


class Glossary:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self._index = index_keys(arrays["form"])
        self._seen = {name: index_keys(arrays[f"every_{name}"]) for name in ("upos", "relation")}

    @classmethod
    def learn(cls, words: Words) -> Self:
        forms, form_ids = np.unique(words.attributes["form"], return_inverse=True)

        def commonest(values: Keys) -> Keys:
            distinct, value_ids = np.unique(values, return_inverse=True)
            pairs, counts = np.unique(
                (form_ids * len(distinct) + value_ids)[values != ABSENT], return_counts=True
            )
            pair_forms, pair_values = np.divmod(pairs[np.argsort(-counts, kind="stable")], len(distinct))
            known, firsts = np.unique(pair_forms, return_index=True)
            result = np.full(len(forms), ABSENT)
            result[known] = distinct[pair_values[firsts]]
            return result

        lemmas, tags = commonest(words.attributes["lemma"]), commonest(words.attributes["upos"])
        useful = (lemmas != ABSENT) | (tags != ABSENT)
        seen = {
            f"every_{name}": np.setdiff1d(words.attributes[name], ABSENT) for name in ("upos", "relation")
        }
        return cls({"form": forms[useful], "lemma": lemmas[useful], "upos": tags[useful], **seen})

    def knows(self, words: Words, attribute: str) -> Bools:
        """Which words have a `upos`, or a `relation`, that training had."""
        return look_up(self._seen[attribute], words.attributes[attribute]) >= 0

    def complete(self, words: Words) -> Words:
        """Fill in what is missing. An unknown form is its own lemma."""
        attributes = dict(words.attributes)
        attributes["upos"] = np.where(self.knows(words, "upos"), attributes["upos"], ABSENT)
        for name in ("lemma", "upos"):
            missing = np.flatnonzero(attributes[name] == ABSENT)
            if len(missing):
                places = look_up(self._index, attributes["form"][missing])
                attributes[name] = attributes[name].copy()
                attributes[name][missing[places >= 0]] = self.arrays[name][places[places >= 0]]
        attributes["lemma"] = np.where(attributes["lemma"] == ABSENT, attributes["form"], attributes["lemma"])
        return replace(words, attributes=attributes)
