"""Each training form's most frequent lemma and tag, to stand in where the input has none that we know."""

from collections.abc import Collection
from dataclasses import replace
from typing import Self

import numpy as np

from mwe_models.corpus.batch import Batch
from mwe_models.crf.hashing import ABSENT
from mwe_models.crf.index import index_keys, look_up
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
        forms, lemmas = commonest(words.attributes["form"], words.attributes["lemma"])
        _, tags = commonest(words.attributes["form"], words.attributes["upos"])
        useful = (lemmas != ABSENT) | (tags != ABSENT)
        seen = {
            f"every_{name}": np.setdiff1d(words.attributes[name], ABSENT) for name in ("upos", "relation")
        }
        return cls({"form": forms[useful], "lemma": lemmas[useful], "upos": tags[useful], **seen})

    def knows(self, words: Words, attribute: str) -> Bools:
        """Which words have a `upos`, or a `relation`, that training had."""
        return look_up(self._seen[attribute], words.attributes[attribute]) >= 0

    def lacking(self, batch: Batch, words: Words, columns: Collection[str]) -> dict[str, Bools]:
        """The sentences without each column. Tags and relations unknown to training are worse than none."""
        lacking = {
            "LEMMA": ~batch.any_word(batch.lemma.filled()),
            "UPOS": ~batch.most_words(self.knows(words, "upos")),
            "HEAD": ~batch.has_tree,
            "DEPREL": ~batch.most_words(self.knows(words, "relation")) & batch.has_tree,
        }
        some_heads = (
            {"SOME_HEADS": batch.any_word(batch.headless) & batch.has_tree} if "HEAD" in columns else {}
        )
        return {column: sentences for column, sentences in lacking.items() if column in columns} | some_heads

    def complete(self, words: Words, own_lemmas: Keys | None = None) -> Words:
        """Fill in what is missing. An unknown form gets its lemma in `own_lemmas`, or else is its own."""
        attributes = dict(words.attributes)
        attributes["upos"] = np.where(self.knows(words, "upos"), attributes["upos"], ABSENT)
        for name in ("lemma", "upos"):
            missing = np.flatnonzero(attributes[name] == ABSENT)
            if len(missing):
                places = look_up(self._index, attributes["form"][missing])
                attributes[name] = attributes[name].copy()
                attributes[name][missing[places >= 0]] = self.arrays[name][places[places >= 0]]
        last_resort = attributes["form"] if own_lemmas is None else own_lemmas
        attributes["lemma"] = np.where(attributes["lemma"] == ABSENT, last_resort, attributes["lemma"])
        return replace(words, attributes=attributes)


def has_usable_tree(batch: Batch, lacking: dict[str, Bools]) -> Bools:
    """`lacking` is from `Glossary.lacking`, which has HEAD only if the model reads trees."""
    return batch.has_tree & ("HEAD" in lacking) & ~lacking.get("DEPREL", np.False_)


def commonest(keys: Keys, values: Keys) -> tuple[Keys, Keys]:
    """The distinct keys, and the value that each has most often, which is ABSENT only if it has no other."""
    distinct_keys, key_ids = np.unique(keys, return_inverse=True)
    distinct, value_ids = np.unique(values, return_inverse=True)
    pairs, counts = np.unique((key_ids * len(distinct) + value_ids)[values != ABSENT], return_counts=True)
    pair_keys, pair_values = np.divmod(pairs[np.argsort(-counts, kind="stable")], len(distinct))
    known, firsts = np.unique(pair_keys, return_index=True)
    result = np.full(len(distinct_keys), ABSENT)
    result[known] = distinct[pair_values[firsts]]
    return distinct_keys, result
