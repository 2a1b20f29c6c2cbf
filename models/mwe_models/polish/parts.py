"""The parts of a reading that features see. Whole tags are too sparse alone, so they are cut into tiers."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mwe_models.corpus.batch import Column
from mwe_models.corpus.lattice import Lattice
from mwe_models.corpus.tagset import Tag, Tagset
from mwe_models.features.hashing import combine, hash_strings
from mwe_models.jit import Ints, Keys

# t0 is the part of speech with the first tier, t1 the second tier, and t2 the rest with the part of speech.
_TAG_PARTS = ("tag", "pos", "t0", "t1", "t2", "case", "pos_t1", "t0_t1")
# `homonym` is the lemma as the analyser has it; `kind` is its commonness and capital; `style` its qualifiers.
PARTS = (*_TAG_PARTS, "lemma", "lemma_t0", "lemma_t1", "homonym", "kind", "style")
TAG, POS, T0, T1 = range(4)
CASE, LEMMA, KIND = map(PARTS.index, ("case", "lemma", "kind"))


def clean_lemma(lemma: str) -> str:
    """`kot:Sm2` is `kot`, and `na_przykład` two words; but `:)` and `12:30` are themselves."""
    if lemma.isalpha():
        return lemma
    stem, _, mark = lemma.rpartition(":")
    stem = stem if stem and mark[:1].isalpha() and any(map(str.isalnum, stem)) else lemma
    return stem.replace("_", " ") if "_" in stem and stem.strip("_") == stem else stem


class TagParts:
    def __init__(self, tagset: Tagset, tiers: Sequence[Sequence[str]]) -> None:
        self._tagset, self._tiers = tagset, tiers
        self._agreeing = [name for tier in tiers for name in tier][:4]
        self._split = lru_cache(2**14)(self._split_tag)

    def of_tags(self, tags: Sequence[str]) -> tuple[Keys, Ints]:
        """A row of PARTS for each tag, with no lemma, and its `graphs.Graphs.grammar`."""
        table = np.array([self._split(tag) for tag in tags], np.uint64).reshape(-1, len(_TAG_PARTS) + 1)
        parts = np.zeros((len(tags), len(PARTS)), np.uint64)
        parts[:, : len(_TAG_PARTS)] = table[:, :-1]
        return parts, table[:, -1].astype(np.int64)

    def of_rows(self, lattice: Lattice) -> tuple[Keys, Ints]:
        """The same for each row of a lattice, with its lemma."""
        by_tag, grammar = self.of_tags(lattice.tag.values)
        parts = by_tag[lattice.tag.ids]
        lemmas = lattice.lemma
        lemma = hash_strings(map(str.lower, map(clean_lemma, lemmas.values)))[lemmas.ids]
        capital = lemmas.map(lambda lemma: 1 + lemma[:1].isupper(), np.uint64)
        pos = parts[:, POS]
        lexical = (
            combine(lemma, pos),
            combine(lemma, parts[:, T0]),
            combine(combine(lemma, pos), parts[:, T1]),
            combine(_keys(lemmas), pos),
            combine(combine(_keys(lattice.commonness), capital), pos),
            _keys(lattice.qualifiers),
        )
        parts[:, len(_TAG_PARTS) :] = np.stack(lexical, axis=1)
        return parts, grammar[lattice.tag.ids]

    def _split_tag(self, text: str) -> tuple[int, ...]:
        pos, values = self._tagset.read(text) or Tag(text, {})
        first, second = (":".join(values.get(name, "") for name in tier) for tier in self._tiers)
        rest = ":".join(
            value for name, value in values.items() if not any(name in tier for tier in self._tiers)
        )
        texts = (
            text,
            pos,
            f"{pos} {first}",
            second,
            f"{pos} {rest}",
            first,
            f"{pos} {second}",
            f"{pos} {first} {second}",
        )
        grammar = sum(
            (self._tagset.attributes[name].index(values[name]) % 255 + 1) << 8 * byte
            for byte, name in enumerate(self._agreeing)
            if name in values
        )
        return *hash_strings(texts).tolist(), grammar


def _keys(column: Column) -> Keys:
    return hash_strings(column.values)[column.ids]
