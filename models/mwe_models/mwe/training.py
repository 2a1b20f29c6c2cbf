"""Training a `tree-crf` model: which sentences teach, which tune, and what is stored."""

from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np

from mwe_models import vocabulary
from mwe_models.corpus.batch import Column, Mwe, run_places
from mwe_models.corpus.files import Corpus
from mwe_models.jit import Bools
from mwe_models.mwe import choice, templates
from mwe_models.mwe.examples import (
    check_examples,
    columns_and_trees,
    folds_of,
    mwes_within,
    one_word_categories,
    verb_tag_of,
)
from mwe_models.mwe.fitting import fit
from mwe_models.mwe.form_lexicon import FormLexicon
from mwe_models.mwe.labeller import Labeller, LabellerDesign
from mwe_models.mwe.scheme import Scheme
from mwe_models.mwe.settings import FeatureSet, TreeCrfSettings
from mwe_models.mwe.tagger import FORM_LEXICON, SEQUENCE, TREE, TreeCrfTagger
from mwe_models.mwe.threshold import FEWEST_MWES, Trial, best_threshold, pooled_score
from mwe_models.mwe.words import Words
from mwe_models.scoring.parseme import Score
from mwe_models.store import Arrays, Manifest

_FOLDS = 3
# No more folds are trained once this many MWEs have been held out.
_ENOUGH_HELD_OUT_MWES = 450


class Epoch(NamedTuple):
    """A report of progress. `stage` is "dev", "fold 2" or "final"; the last has no held-out score."""

    crf: str
    stage: str
    number: int
    loss: float
    score: Score | None
    share_done: float


class _Stage(NamedTuple):
    name: str
    taught: Bools
    held_out: Bools


class _Trained(NamedTuple):
    labeller: Labeller
    held_out_score: Score | None


def train(
    corpus: Corpus,
    is_dev: Bools,
    settings: TreeCrfSettings,
    report: Callable[[Epoch], None] = lambda epoch: None,
) -> tuple[Manifest, dict[str, Arrays]]:
    """A model's manifest and parts. `is_dev` marks the sentences of natural text to tune on, if any."""
    trainer = _Trainer(corpus, is_dev, settings, report)
    parts = {
        FORM_LEXICON: trainer.form_lexicon.arrays,
        vocabulary.PART: vocabulary.Vocabulary.of(trainer.taught_words(corpus.batch.form)).to_arrays(),
    }
    designs, scores = {}, {}
    for name, (labeller, score) in trainer.train_crfs().items():
        designs[name] = labeller.design
        parts[name] = labeller.to_arrays()
        if score:
            key = "dev" if name == TREE or TREE not in trainer.plans else "dev_without_trees"
            scores[key] = score.rates()
    manifest = Manifest(
        kind=TreeCrfTagger.KIND,
        labels=designs[SEQUENCE].categories,
        columns_needed=["FORM"],
        columns_used=trainer.columns,
        scores=scores,
        settings={
            "training": asdict(settings),
            "crfs": {name: design.model_dump() for name, design in designs.items()},
        },
    )
    return manifest, parts


class _Trainer:
    def __init__(
        self, corpus: Corpus, is_dev: Bools, settings: TreeCrfSettings, report: Callable[[Epoch], None]
    ) -> None:
        batch, annotated = corpus.batch, corpus.annotated_sentences()
        self.corpus, self.settings, self.report = corpus, settings, report
        self.dev = annotated & is_dev
        self.taught = annotated if settings.learn_from_dev else annotated & ~is_dev
        self.mwes = [mwe for mwe in corpus.mwes if self.taught[mwe.sentence]]
        self.mwe_counts = np.bincount(
            np.array([mwe.sentence for mwe in corpus.mwes], int), minlength=len(is_dev)
        )
        check_examples(corpus, self.taught, is_dev)

        self.columns, on_tree = columns_and_trees(batch, self.mwes)
        words = Words.of(batch, self.columns)
        self.form_lexicon = FormLexicon.learn(words.select(np.flatnonzero(self.taught)))
        self.words = self.form_lexicon.complete(words)
        self.plans = {TREE: self._stages(on_tree)} if "HEAD" in self.columns else {}
        self.plans[SEQUENCE] = self._stages(annotated)
        self._sentences_done = dict.fromkeys(self.plans, 0)
        self._stopped = False

    def taught_words(self, column: Column) -> Column:
        return Column(
            column.ids[run_places(self.corpus.batch.starts, np.flatnonzero(self.taught))], column.values
        )

    def train_crfs(self) -> dict[str, _Trained]:
        """They share nothing that changes, so each has a thread and the result is the same every time."""
        with ThreadPoolExecutor() as pool:
            try:
                return dict(zip(self.plans, pool.map(self._train_crf, self.plans), strict=True))
            finally:
                self._stopped = True

    def _train_crf(self, name: str) -> _Trained:
        design, trials = self._design(name), []
        for stage in self.plans[name]:
            words, gold = self._select(stage.held_out)
            held_out = trial = None
            epochs = fit(design, *self._select(stage.taught), self.settings.optimisation)
            for number, (labeller, loss) in enumerate(epochs, 1):
                if self._stopped:
                    raise CancelledError
                score = None
                if stage.held_out.any():
                    held_out = held_out or labeller.observe(words)
                    found = labeller.candidates(held_out, choice.LEAST_CANDIDATE_PROBABILITY)
                    trial = Trial(gold, choice.most_probable(found))
                    score = pooled_score([trial], best_threshold([trial], design.threshold))
                self._sentences_done[name] += int(stage.taught.sum())
                self.report(Epoch(name, stage.name, number, loss, score, self._share_done()))
            trials += [trial] if trial else []

        threshold = best_threshold(trials, design.threshold)
        tuned = replace(labeller, design=design.model_copy(update={"threshold": threshold}))
        return _Trained(tuned, pooled_score(trials, threshold) if trials else None)

    def _share_done(self) -> float:
        sentences = sum(int(stage.taught.sum()) for stages in self.plans.values() for stage in stages)
        return sum(self._sentences_done.values()) / (sentences * self.settings.optimisation.epochs)

    def _stages(self, suitable: Bools) -> list[_Stage]:
        """The fits that one CRF needs. The last is the one that is kept."""
        taught, dev = self.taught & suitable, self.dev & suitable
        if self.dev.any() and not self.settings.learn_from_dev:
            return [_Stage("dev", taught, dev)]
        natural = dev if dev.any() else taught
        stages: list[_Stage] = []
        folds = folds_of(natural, _FOLDS)
        held_out_mwes = 0
        for fold in range(_FOLDS if self.mwe_counts[natural].sum() >= FEWEST_MWES else 0):
            held_out = natural & (folds == fold)
            rest = taught & ~held_out
            if held_out_mwes < _ENOUGH_HELD_OUT_MWES and held_out.any() and self.mwe_counts[rest].any():
                stages.append(_Stage(f"fold {fold + 1}", rest, held_out))
                held_out_mwes += self.mwe_counts[held_out].sum()
        return [*stages, _Stage("final", taught, np.zeros_like(taught))]

    def _select(self, sentences: Bools) -> tuple[Words, list[Mwe]]:
        return self.words.select(np.flatnonzero(sentences)), mwes_within(self.corpus.mwes, sentences)

    def _design(self, name: str) -> LabellerDesign:
        tree_templates = {FeatureSet.RICH: templates.RICH, FeatureSet.SLIDES: templates.SLIDES}
        return LabellerDesign(
            scheme=self.settings.segmentation if name == TREE else Scheme.SEQUENCE,
            templates=tree_templates[self.settings.features] if name == TREE else templates.SEQUENCE,
            lift_case=self.settings.lift_case and name == TREE,
            verb_tag=verb_tag_of(self.corpus.batch, self.mwes),
            categories=sorted({mwe.category for mwe in self.mwes}),
            one_word_categories=one_word_categories(self.mwes),
        )
