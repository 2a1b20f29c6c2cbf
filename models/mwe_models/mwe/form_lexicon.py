"""Each training form's most frequent lemma and tag, to stand in where the input has none that we know."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache, cached_property
from operator import attrgetter
from typing import Self

import numpy as np

from mwe_models.corpus.batch import Batch, Column
from mwe_models.corpus.folding import fold
from mwe_models.features.hashing import ABSENT, hash_strings, key_of
from mwe_models.features.index import index_keys, look_up
from mwe_models.jit import Bools, Keys
from mwe_models.mwe.labeller import LabellerDesign
from mwe_models.mwe.words import Words, label_keys
from mwe_models.store import Arrays, Manifest

# Of both versions, less those that `Words` renames.
_UD_RELATIONS = (
    "acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse dislocated"
    " expl fixed flat foreign goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis punct"
    " remnant reparandum root vocative xcomp"
)
_LEAST_UD_SHARE = 0.8


@cache
def _ud_keys() -> set[int]:
    return set(hash_strings(_UD_RELATIONS.split()).tolist())


class FormLexicon:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self._index = index_keys(arrays["form"])
        self._seen = {name: set(arrays[f"every_{name}"].tolist()) for name in ("upos", "relation")}
        self._tags = index_keys(arrays["every_upos"])

    @classmethod
    def learn(cls, words: Words) -> Self:
        forms, lemmas = commonest(words.attributes["form"], words.attributes["lemma"])
        _, tags = commonest(words.attributes["form"], words.attributes["upos"])
        useful = (lemmas != ABSENT) | (tags != ABSENT)
        seen = {
            f"every_{name}": np.setdiff1d(words.attributes[name], ABSENT) for name in ("upos", "relation")
        }
        return cls({"form": forms[useful], "lemma": lemmas[useful], "upos": tags[useful], **seen})

    def check(self, manifest: Manifest, designs: Collection[LabellerDesign]) -> None:
        """Raise ValueError unless these say what training read."""
        has = {
            "FORM": True,
            "LEMMA": (self.arrays["lemma"] != ABSENT).any(),
            "UPOS": len(self.arrays["every_upos"]),
            "DEPREL": len(self.arrays["every_relation"]),
            "HEAD": any(design.scheme.is_tree for design in designs),
        }
        if set(manifest.columns_used) != {column for column in has if has[column]}:
            raise ValueError("its columns_used are not those that the weights were trained with")
        tags = self.arrays["every_upos"]
        # VERB is the default, which a corpus need not have.
        if any(
            design.verb_tag != "VERB" and key_of(fold(design.verb_tag)) not in tags
            for design in designs
            if len(tags)
        ):
            raise ValueError("its verb_tag is not one that training had")
        if any(design.categories != manifest.labels for design in designs):
            raise ValueError("its labels and its categories differ")

    def knows_all(self, labels: Column, attribute: str) -> bool:
        """Whether training had each as a `upos`, or as a `relation`."""
        return self._seen[attribute].issuperset(map(attrgetter(attribute), map(label_keys, labels.values)))

    def lacking(self, batch: Batch, columns: Collection[str]) -> dict[str, Bools]:
        """The sentences without each column. Tags and relations unknown to training are worse than none."""
        lacking, none = {}, np.zeros(batch.sentence_count, np.bool_)
        if "LEMMA" in columns:
            lacking["LEMMA"] = batch.sentences_without(batch.lemma)
        if "UPOS" in columns:
            is_plain = self.knows_all(batch.upos, "upos")
            lacking["UPOS"] = none if is_plain else ~batch.most_words(self._knows(batch.upos, "upos"))
        if "HEAD" in columns:
            lacking["HEAD"] = ~batch.has_tree
        if "DEPREL" in columns:
            is_plain = self.knows_all(batch.deprel, "relation")
            lacking["DEPREL"] = none if is_plain else self._has_other_relations(batch) & batch.has_tree
        if "HEAD" in columns:
            lacking["SOME_HEADS"] = batch.any_word(batch.headless) & batch.has_tree
        return lacking

    def _knows(self, labels: Column, attribute: str) -> Bools:
        return labels.map(
            lambda label: getattr(label_keys(label), attribute) in self._seen[attribute], np.bool_
        )

    def _has_other_relations(self, batch: Batch) -> Bools:
        """Which sentences are in other labels than training had.

        One of the other kind, UD's or not, is enough to tell: its parser also hangs words elsewhere.
        """

        def is_of_other_kind(label: str) -> bool:
            key = label_keys(label).relation
            return key != ABSENT and (key in _ud_keys()) != self._was_trained_on_ud

        is_known = self._knows(batch.deprel, "relation")
        return ~batch.most_words(is_known) | batch.any_word(
            ~is_known & batch.deprel.map(is_of_other_kind, np.bool_)
        )

    @cached_property
    def _was_trained_on_ud(self) -> bool:
        return len(self._seen["relation"] & _ud_keys()) >= _LEAST_UD_SHARE * len(self._seen["relation"])

    def complete(self, words: Words, own_lemmas: Keys | None = None) -> Words:
        """Fill in what is missing. An unknown form gets its lemma in `own_lemmas`, or else is its own."""
        attributes = dict(words.attributes)
        attributes["upos"] = np.where(
            look_up(self._tags, attributes["upos"]) >= 0, attributes["upos"], ABSENT
        )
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
    """`lacking` is from `FormLexicon.lacking`, which has HEAD only if the model reads trees."""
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
