"""The learnt tagger: a DAG CRF chooses the words and their tags at once, and lemmas follow from those."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mwe_models.corpus.batch import Column
from mwe_models.crf import graphs
from mwe_models.crf.hashed import HashedWeights
from mwe_models.jit import Ints
from mwe_models.text.design import FrontEndDesign
from mwe_models.text.graph import Features, WordGraph
from mwe_models.text.lemmas import Lemmatiser
from mwe_models.text.lexicon import Analyser
from mwe_models.text.multiword import Ways
from mwe_models.text.softmax import without_lesser
from mwe_models.text.spelling import Spelling


class Tagged(NamedTuple):
    """Token t is the words token_words[t]:token_words[t + 1]."""

    token_words: Ints
    form: Column
    lemma: Column
    tag: Column


@dataclass(frozen=True)
class WordTagger:
    design: FrontEndDesign
    analyser: Analyser
    ways: Ways
    weights: HashedWeights
    lemmatiser: Lemmatiser

    def tag(self, starts: Ints, tokens: Column, *, may_cut: bool, given: Column | None = None) -> Tagged:
        """`starts` are those of sentences. Words that are not cut may have tags `given`, for their lemmas."""
        spelling = Spelling.of(tokens.values)
        graph = WordGraph.of(starts, tokens, self.ways.of(spelling) if may_cut else {})
        spelling = spelling.followed_by(graph.forms[len(tokens.values) :])
        readings = self.analyser.readings(spelling)
        whole = self._features.graphs(graph, readings)
        chosen = np.flatnonzero(graphs.decode(whole, self.weights, graphs.NO_PROBABILITIES)[0])

        edges = np.searchsorted(whole.choices.starts, chosen, "right") - 1
        forms, tags = graph.form_ids[edges], readings.tags[whole.choices.rows[chosen] - 1]
        if given:
            numbers = given.map(lambda tag: self._numbers.get(tag, -1), np.int64)
            tags = np.where(numbers < 0, tags, numbers)
        distinct = Column.of(graph.forms)
        return Tagged(
            np.append(0, np.flatnonzero(graph.ends_token[edges]) + 1),
            distinct.select(forms),
            self.lemmatiser.lemmas(spelling, forms, tags),
            Column(tags, self.design.tags),
        )

    @cached_property
    def _features(self) -> Features:
        return Features({name: without_lesser(some) for name, some in self.design.templates.items()})

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {tag: number for number, tag in enumerate(self.design.tags)}
