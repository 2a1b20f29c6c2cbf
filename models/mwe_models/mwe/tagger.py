"""The `tree-crf` kind of model: a tree CRF, and a sequential CRF for sentences that have no tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from mwe_models.corpus.batch import Batch, Marginals, Mwe, run_places
from mwe_models.jit import Bools, Ints
from mwe_models.mwe.choice import (
    DEFAULT_OPTIONS,
    LEAST_CANDIDATE_PROBABILITY,
    MweOptions,
    by_probability,
    most_probable,
)
from mwe_models.mwe.form_lexicon import FormLexicon, has_usable_tree
from mwe_models.mwe.labeller import Labeller, LabellerDesign, Observed
from mwe_models.mwe.words import Words
from mwe_models.store import ModelFolder

TREE, SEQUENCE, FORM_LEXICON = "tree", "sequence", "glossary"


@dataclass(frozen=True)
class TreeCrfTagger:
    KIND: ClassVar = "tree-crf"

    columns: list[str]
    form_lexicon: FormLexicon
    labellers: dict[str, Labeller]

    @classmethod
    def load(cls, folder: ModelFolder) -> Self:
        designs = {
            name: LabellerDesign.model_validate(each)
            for name, each in folder.manifest.settings["crfs"].items()
        }
        form_lexicon = FormLexicon(folder.read(FORM_LEXICON))
        form_lexicon.check(folder.manifest, [designs[SEQUENCE], *designs.values()])
        labellers = {
            name: Labeller.from_arrays(design, folder.read(name)) for name, design in designs.items()
        }
        return cls(folder.manifest.columns_used, form_lexicon, labellers)

    def tag(self, batch: Batch, options: MweOptions = DEFAULT_OPTIONS) -> list[Mwe]:
        return most_probable(
            mwe._replace(sentence=int(sentences[mwe.sentence]))
            for labeller, sentences, observed in self._blocks(batch)
            for mwe in labeller.candidates(observed, options.threshold(labeller.design.threshold))
        )

    def marginals(self, batch: Batch, options: MweOptions = DEFAULT_OPTIONS) -> Marginals:
        categories = self.labellers[SEQUENCE].design.categories
        words = np.zeros((batch.word_count, len(categories)))
        candidates = []
        for labeller, sentences, observed in self._blocks(batch):
            words[run_places(batch.starts, sentences)] = labeller.word_marginals(observed)
            found = labeller.candidates(observed, options.threshold(LEAST_CANDIDATE_PROBABILITY))
            candidates += [mwe._replace(sentence=int(sentences[mwe.sentence])) for mwe in found]
        return Marginals(categories, words, by_probability(candidates))

    def lacking(self, batch: Batch) -> dict[str, Bools]:
        return self.form_lexicon.lacking(batch, self.columns)

    def _blocks(self, batch: Batch) -> Iterator[tuple[Labeller, Ints, Observed]]:
        words = Words.of(batch, self.columns)
        on_tree = has_usable_tree(batch, self.lacking(batch))
        words = self.form_lexicon.complete(words)
        for name, labeller in self.labellers.items():
            for sentences, block in words.blocks(np.flatnonzero(on_tree == (name == TREE))):
                yield labeller, sentences, labeller.observe(block)
