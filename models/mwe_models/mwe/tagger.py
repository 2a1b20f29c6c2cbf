"""The `tree-crf` kind of model: a tree CRF, and a sequential CRF for sentences that have no tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from mwe_models.corpus.batch import Batch, Marginals, Mwe, run_places
from mwe_models.jit import Bools, Ints
from mwe_models.mwe.choice import LEAST_CANDIDATE_PROBABILITY, by_probability, most_probable
from mwe_models.mwe.glossary import Glossary
from mwe_models.mwe.labeller import Design, Labeller, Observed
from mwe_models.mwe.words import Words
from mwe_models.store import ModelFolder

TREE, SEQUENCE, GLOSSARY = "tree", "sequence", "glossary"

# Small enough for a block's features to stay in the processor's cache.
_BLOCK_WORDS = 4096


@dataclass(frozen=True)
class TreeCrfTagger:
    KIND: ClassVar = "tree-crf"
    device: ClassVar = "cpu"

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
            words[run_places(batch.starts, sentences)] = labeller.word_marginals(observed)
            found = labeller.candidates(observed, LEAST_CANDIDATE_PROBABILITY)
            candidates += [mwe._replace(sentence=int(sentences[mwe.sentence])) for mwe in found]
        return Marginals(categories, words, by_probability(candidates))

    def lacking(self, batch: Batch) -> dict[str, Bools]:
        lacking = self._unusable(batch, Words.tags_of(batch, self.columns))
        if "HEAD" in lacking:
            lacking["SOME_HEADS"] = batch.any_word(batch.headless) & batch.has_tree
        return lacking

    def _unusable(self, batch: Batch, words: Words) -> dict[str, Bools]:
        """Tags and relations from a scheme that training never saw are worse than none."""
        lacking = {
            "LEMMA": ~batch.any_word(batch.lemma.filled()),
            "UPOS": ~batch.most_words(self.glossary.knows(words, "upos")),
            "HEAD": ~batch.has_tree,
            "DEPREL": ~batch.most_words(self.glossary.knows(words, "relation")) & batch.has_tree,
        }
        return {column: sentences for column, sentences in lacking.items() if column in self.columns}

    def _blocks(self, batch: Batch) -> Iterator[tuple[Labeller, Ints, Observed]]:
        words = Words.of(batch, self.columns)
        on_tree = (
            batch.has_tree & ("HEAD" in self.columns) & ~self._unusable(batch, words).get("DEPREL", np.False_)
        )
        words = self.glossary.complete(words)
        for name, labeller in self.labellers.items():
            for sentences, block in words.blocks(np.flatnonzero(on_tree == (name == TREE)), _BLOCK_WORDS):
                yield labeller, sentences, labeller.observe(block)
