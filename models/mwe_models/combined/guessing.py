"""Lemmas and tags for words that come without, where no front end gives them."""

from dataclasses import replace
from typing import Self

import numpy as np

from mwe_models.corpus.batch import Column, Predicted
from mwe_models.corpus.folding import fold
from mwe_models.features.hashing import ABSENT, hash_strings
from mwe_models.features.index import index_keys, look_up
from mwe_models.jit import Bools, Keys
from mwe_models.mwe.form_lexicon import FormLexicon, commonest
from mwe_models.mwe.words import Words
from mwe_models.store import Arrays
from mwe_models.text.dictionary import lemmatise

_LOOKED_UP = "dictionary_lemma"
# Each maps one attribute to the other's commonest value in training.
_TABLES = {_LOOKED_UP: "lemma", "lemma": "upos", "suffix": "upos"}


def with_dictionary_lemmas(words: Words, forms: Column, dictionary: str | None, wanted: Bools) -> Words:
    """Ready for a `Guesser`. With no dictionary, or where none is wanted, the form stands in."""
    keys = words.attributes["form"].copy()
    if dictionary and wanted.any():
        lemmas = lemmatise(forms.select(np.flatnonzero(wanted)), dictionary)
        keys[wanted] = hash_strings(map(fold, lemmas.values))[lemmas.ids]
    return replace(words, attributes=words.attributes | {_LOOKED_UP: keys})


def predicted_attributes(predicted: Predicted) -> dict[str, Keys]:
    return {
        "lemma": predicted.lemma.keys[predicted.lemma.ids],
        "upos": predicted.tag.keys[predicted.tag.ids],
    }


class Guesser:
    """A form from training gets what it had there. Another gets the dictionary's lemma, as the corpus spells
    it, and a tag by that lemma or by its suffix.
    """

    def __init__(self, arrays: Arrays) -> None:
        self.arrays, self.form_lexicon = arrays, FormLexicon(arrays)
        self._indexes = {name: index_keys(arrays[f"{name}_keys"]) for name in _TABLES}

    @classmethod
    def learn(cls, words: Words) -> Self:
        arrays = FormLexicon.learn(words).arrays
        # A suffix is counted once for each form, since unknown words are like rare ones.
        _, firsts = np.unique(words.attributes["form"], return_index=True)
        for name, other in _TABLES.items():
            rows = firsts if name == "suffix" else slice(None)
            keys, values = commonest(words.attributes[name][rows], words.attributes[other][rows])
            useful = (keys != ABSENT) & (values != ABSENT) & (values != keys)
            arrays |= {f"{name}_keys": keys[useful], f"{name}_values": values[useful]}
        return cls(arrays)

    def complete(self, words: Words) -> Words:
        respelt = self._by(_LOOKED_UP, words)
        words = self.form_lexicon.complete(
            words, np.where(respelt == ABSENT, words.attributes[_LOOKED_UP], respelt)
        )
        tags = words.attributes["upos"]
        for name in ("lemma", "suffix"):
            tags = np.where(tags == ABSENT, self._by(name, words), tags)
        return replace(words, attributes=words.attributes | {"upos": tags})

    def _by(self, name: str, words: Words) -> Keys:
        places = look_up(self._indexes[name], words.attributes[name])
        return np.append(self.arrays[f"{name}_values"], ABSENT)[places]
