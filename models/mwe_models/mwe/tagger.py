"""The `tree-crf` kind of model: a tree CRF, and a sequential CRF for sentences that have no tree."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from mwe_models.corpus.batch import Batch, Marginals, Mwe
from mwe_models.jit import Bools, Ints
from mwe_models.mwe.glossary import Glossary
from mwe_models.mwe.labeller import Design, Labeller, Observed, most_probable
from mwe_models.mwe.words import Words, word_places
from mwe_models.store import ModelFolder

TREE, SEQUENCE, GLOSSARY = "tree", "sequence", "glossary"

# Small enough for a block's features to stay in the processor's cache.
_BLOCK_WORDS = 4096
_LEAST_CANDIDATE_PROBABILITY = 0.01


def usable_trees(batch: Batch, columns: Collection[str]) -> Bools:
    """Which sentences suit the tree CRF of a model that was trained on `columns`."""
    usable = batch.has_tree & ("HEAD" in columns)
    return usable & batch.any_word(batch.deprel.filled()) if "DEPREL" in columns else usable


@dataclass(frozen=True)
class TreeCrfTagger:
    KIND: ClassVar = "tree-crf"

    columns: list[str]
    glossary: Glossary
    labellers: dict[str, Labeller]

    @classmethod
    def load(cls, folder: ModelFolder) -> Self:
        columns, designs = folder.manifest.columns_used, folder.manifest.settings["crfs"]
        labellers = {
            name: Labeller.from_arrays(Design.model_validate(designs[name]), folder.read(name))
            for name in ((TREE, SEQUENCE) if "HEAD" in columns else (SEQUENCE,))
        }
        return cls(columns, Glossary(folder.read(GLOSSARY)), labellers)

    def tag(self, batch: Batch) -> list[Mwe]:
        return most_probable(
            mwe._replace(sentence=int(sentences[mwe.sentence]))
            for labeller, sentences, observed in self._blocks(batch)
            for mwe in labeller.candidates(observed, labeller.design.threshold)
        )

    def marginals(self, batch: Batch) -> Marginals:
        categories = self.labellers[SEQUENCE].design.categories
        words = np.zeros((batch.word_count, len(categories)))
        candidates = []
        for labeller, sentences, observed in self._blocks(batch):
            words[word_places(batch.starts, sentences)] = labeller.word_marginals(observed)
            found = labeller.candidates(
                observed, min(_LEAST_CANDIDATE_PROBABILITY, labeller.design.threshold)
            )
            candidates += [mwe._replace(sentence=int(sentences[mwe.sentence])) for mwe in found]
        return Marginals(
            categories, words, sorted(candidates, key=lambda mwe: (mwe.sentence, -mwe.confidence, mwe))
        )

    def _blocks(self, batch: Batch) -> Iterator[tuple[Labeller, Ints, Observed]]:
        words = self.glossary.complete(Words.of(batch, self.columns))
        on_tree = usable_trees(batch, self.columns)
        for name, labeller in self.labellers.items():
            for sentences, block in words.blocks(np.flatnonzero(on_tree == (name == TREE)), _BLOCK_WORDS):
                yield labeller, sentences, labeller.observe(block)
