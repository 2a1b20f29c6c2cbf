"""Training a `combined` model. The classifier must see the proposers as new text will, so it learns from
folds that they never saw: on its own sentences the lexicon is never wrong.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from statistics import mean
from typing import NamedTuple, TypeVar

import numpy as np

from mwe_common.cores import available_cores
from mwe_models.combined import design, respelling
from mwe_models.combined.cross_validation import Fitted, Sentences, fit_classifiers
from mwe_models.combined.design import CombinedDesign, Search, View, ViewDesign
from mwe_models.combined.evidence import Proposal, Proposers
from mwe_models.combined.guessing import Guesser, predicted_attributes, with_dictionary_lemmas
from mwe_models.combined.lexicon import Lexicon
from mwe_models.combined.listing import Listing, with_plain_forms
from mwe_models.combined.numbers import STRUCTURE_NUMBERS, numbers_for
from mwe_models.combined.tagger import CombinedTagger, ViewModel
from mwe_models.corpus.batch import Column, run_places
from mwe_models.corpus.expressions import Expression
from mwe_models.corpus.files import Corpus
from mwe_models.corpus.table import Table
from mwe_models.jit import Bools
from mwe_models.mwe import examples, labeller, templates
from mwe_models.mwe.fitting import fit
from mwe_models.mwe.labeller import Labeller
from mwe_models.mwe.scheme import Scheme
from mwe_models.mwe.settings import Optimisation
from mwe_models.mwe.threshold import FEWEST_MWES
from mwe_models.mwe.words import Words
from mwe_models.store import Arrays, Manifest
from mwe_models.text import storage
from mwe_models.text.examples import Examples
from mwe_models.text.front_end import FrontEnd
from mwe_models.text.training import FrontEndTrainer
from mwe_models.vocabulary import Vocabulary

Job = TypeVar("Job")
Result = TypeVar("Result")

_FOLDS = 4
# As a fold: nothing is held out.
_FINAL = _FOLDS
# A CRF learns from the sentences with MWEs, and for each of them at most this many without.
_PLAIN_PER_MARKED = 3
# A file in which more sentences than this have an MWE is not natural text.
_PICKED_SHARE = 0.98
_MOST_THREADS = 4
# So many of the commonest last words of MWEs may also be the prefix of a verb.
_PARTICLES = 30
_VERBAL_SHARE = 0.85
# In English, this leaves the CRF under half the words, and 99% of what was tagged.
_LEAST_PROMISE = 0.02
# The threshold, over held-out F1. A secondary corpus is given for other text than the main one's, where F1 is
# lower, and where much counts that the main one leaves unmarked.
_SHARE_OF_F1, _SHARE_OF_F1_WITH_SECONDARY = 0.5, 0.42
_SCORE_NAMES = {View.TAGS: "dev_without_trees", View.WORDS: "dev_forms_only"}


@dataclass(frozen=True)
class CombinedSettings:
    # simplemma's code for the language, if it has one, and sentencex's.
    dictionary: str | None = None
    language: str | None = None
    learn_from_dev: bool = False
    # Only the sequential CRF proposes, and only where a first pass sees a chance.
    fast: bool = False
    optimisation: Optimisation = field(default_factory=lambda: Optimisation(epochs=4, prior_variance=1.5))


class FurtherSources(NamedTuple):
    # They teach only the front end.
    treebanks: Sequence[Table] = ()
    lexicons: Sequence[Sequence[Expression]] = ()
    # The numbers of the corpus's files that have other habits than the rest.
    secondary_files: Sequence[int] = ()


class Trainer:
    def __init__(
        self,
        corpus: Corpus,
        is_dev: Bools,
        settings: CombinedSettings,
        advance: Callable[[float], None] = lambda _: None,
        further: FurtherSources = FurtherSources(),
    ) -> None:
        """`advance` takes the share of the work that is done."""
        self._letters = respelling.USUAL.get(settings.language or "", {})
        corpus = replace(corpus, batch=respelling.respelt(corpus.batch, self._letters))
        batch = corpus.batch
        is_secondary = np.isin(corpus.sentence_files, further.secondary_files)
        texts = batch.texts().ids
        # A sentence that the main corpus has too would be in two folds.
        self.annotated = corpus.annotated_sentences() & ~(is_secondary & np.isin(texts, texts[~is_secondary]))
        self.corpus, self.settings, self._advance = corpus, settings, advance
        self.taught = self.annotated if settings.learn_from_dev else self.annotated & ~is_dev
        examples.check_examples(corpus, self.taught, is_dev)
        self.mwes = [mwe for mwe in corpus.mwes if self.taught[mwe.sentence]]
        self.marked = np.isin(np.arange(batch.sentence_count), [mwe.sentence for mwe in corpus.mwes])
        self.columns, on_tree = examples.columns_and_trees(batch, self.mwes)
        self.suitable = {View.TREES: on_tree & self.annotated} if "HEAD" in self.columns else {}
        if {"LEMMA", "UPOS"} & set(self.columns):
            self.suitable[View.TAGS] = self.annotated
        self.suitable[View.WORDS] = self.annotated

        picked = self._picked(is_dev, is_secondary) | is_secondary
        tuning = self.annotated & (is_dev if is_dev.any() else ~picked)
        run = int(np.clip(self.annotated.sum() // (2 * _FOLDS), 1, examples.RUN_SENTENCES))
        folds = examples.folds_of(self.annotated, _FOLDS, run)
        self.sentences = Sentences(batch.starts, corpus.mwes, folds, picked, tuning)
        self.front_end: FrontEnd | None = None
        if further.treebanks or View.TAGS in self.suitable:
            self._learn_front_end(further, (~is_dev | settings.learn_from_dev) & ~is_secondary)
        self._share_of_f1 = _SHARE_OF_F1_WITH_SECONDARY if further.secondary_files else _SHARE_OF_F1
        self._lexicon_count = len(further.lexicons)
        self.listing = self._listing_of(further.lexicons) if further.lexicons else None
        self.designs = {view: self._design(view) for view in self.suitable}
        self.crfs: dict[tuple[View, int], Labeller] = {}
        self._use_dictionary(settings.dictionary)
        if self.dictionary and "LEMMA" not in self.columns and not self.front_end:
            with_lemmas = self.fit_view(View.WORDS, []).score.f1
            self._use_dictionary(None)
            if with_lemmas >= self.fit_view(View.WORDS, []).score.f1:
                self._use_dictionary(settings.dictionary)

    def train(self) -> tuple[Manifest, dict[str, Arrays]]:
        self.fit_crfs(view for view, plan in self.designs.items() if view in plan.proposers)
        views, scores = {}, {}
        for number, (view, plan) in enumerate(self.designs.items()):
            fitted = self.fit_view(view, plan.proposers)
            self.designs[view] = plan.model_copy(update={"threshold": fitted.threshold})
            views[view] = ViewModel(
                self._proposers(view, _FINAL, plan.proposers),
                self.crfs.get((view, _FINAL)),
                fitted.classifier,
                fitted.listed,
            )
            if fitted.gold:
                scores[_SCORE_NAMES[view] if number else "dev"] = fitted.score.rates()
            self._advance(0.5 + 0.5 * (number + 1) / len(self.designs))

        batch = self.corpus.batch
        forms = batch.form.select(run_places(batch.starts, np.flatnonzero(self.taught)))
        tagger = CombinedTagger(
            self.columns,
            self.dictionary,
            self._guessers[_FINAL],
            views,
            Vocabulary.of(forms),
            self.front_end,
            self._letters,
        )
        manifest = Manifest(
            kind=CombinedTagger.KIND,
            labels=self.designs[View.WORDS].crf.categories,
            columns_needed=["FORM"],
            columns_used=self.columns,
            scores=scores,
            settings={
                "training": asdict(self.settings),
                "design": CombinedDesign(
                    dictionary=self.dictionary, views=self.designs, respelling=self._letters
                ).model_dump(),
            },
        )
        if self.front_end and self.front_end.tagger:
            manifest.settings[storage.PART] = self.front_end.tagger.design.model_dump()
        return manifest, tagger.to_parts()

    def fit_crfs(self, views: Iterable[View]) -> None:
        jobs = [(view, fold) for view in views for fold in range(_FOLDS + 1)]
        for done, (job, crf) in enumerate(zip(jobs, _in_threads(self._fit_crf, jobs), strict=True), 1):
            self.crfs[job] = crf
            self._advance(0.5 * done / len(jobs))

    def fit_view(self, view: View, crfs: list[View], *, with_lexicon: bool = True) -> Fitted:
        """A view's classifiers and held-out MWEs, from the candidates of these proposers."""

        def propose(fold: int) -> list[Proposal]:
            proposers = self._proposers(view, fold, crfs, with_lexicon=with_lexicon)
            held_out = np.flatnonzero(self.suitable[view] & (self.sentences.folds == fold))
            proposals = []
            for numbers, block in self._words(view, fold, as_new=True).blocks(held_out):
                proposal, places = proposers.propose(block), run_places(self.sentences.starts, numbers)
                proposals.append(proposal._replace(sets=np.append(places, -1)[proposal.sets]))
            return proposals

        proposals = [proposal for some in _in_threads(propose, range(_FOLDS)) for proposal in some]
        sentences = self.sentences._replace(tuning=self.sentences.tuning & self.suitable[view])
        trends = [number.trend for number in numbers_for(_with_proposers(self.designs[view], crfs)).values()]
        return fit_classifiers(
            proposals, trends, sentences, self.settings.optimisation.seed, self._share_of_f1
        )

    def _use_dictionary(self, dictionary: str | None) -> None:
        batch, self.dictionary = self.corpus.batch, dictionary
        everywhere = np.ones(batch.word_count, np.bool_)
        self._given = with_dictionary_lemmas(
            with_plain_forms(Words.of(batch, self.columns), batch.form), batch.form, dictionary, everywhere
        )
        self._guessers = [
            Guesser.learn(self._given.select(np.flatnonzero(self._teaching(fold))))
            for fold in range(_FOLDS + 1)
        ]

    def _teaching(self, fold: int) -> Bools:
        return self.taught & (self.sentences.folds != fold)

    def _learn_front_end(self, further: FurtherSources, taught: Bools) -> None:
        settings, batch = self.settings, self.corpus.batch
        trainer = FrontEndTrainer.beside(
            Examples.of(self.corpus.tables, further.treebanks, further.secondary_files),
            taught,
            self.sentences.folds,
            settings.language,
            settings.dictionary,
            settings.optimisation.seed,
        )
        self.front_end, held_out = trainer.train(batch.sentence_count, _in_threads)
        # By whether the front end is to meet the words as new.
        self._predicted = {
            True: held_out,
            False: self.front_end.predict(replace(batch, upos=Column.blank(batch.word_count))),
        }

    def _words(self, view: View, fold: int, *, as_new: bool = False) -> Words:
        """`as_new` is as a front end tags words that it never saw. A lexicon needs them as it knows them."""
        if view == View.WORDS and self.front_end:
            words = view.of(self._given)
            words = replace(
                words, attributes=words.attributes | predicted_attributes(self._predicted[as_new])
            )
        else:
            words = self._guessers[fold].complete(view.of(self._given))
        return self.listing.with_classes(words) if self.listing else words

    def _listing_of(self, lexicons: Sequence[Sequence[Expression]]) -> Listing:
        batch, categories = self.corpus.batch, sorted({mwe.category for mwe in self.mwes})
        front_end = self.front_end or FrontEnd.unlearnt(self.settings.language, Vocabulary.of(batch.form))
        lasts = Counter(
            batch.form[batch.starts[mwe.sentence] + mwe.indexes[-1]]
            for mwe in self.mwes
            if len(mwe.indexes) == 2
        )
        lexicons = [respelling.respelt_entries(tuple(each), self._letters) for each in lexicons]
        return Listing.of(
            lexicons, categories, front_end, [form for form, _ in lasts.most_common(_PARTICLES)]
        )

    def _proposers(self, view: View, fold: int, crfs: list[View], *, with_lexicon: bool = True) -> Proposers:
        plan, teaching = _with_proposers(self.designs[view], crfs), self._teaching(fold) & with_lexicon
        words, mwes = (
            self._words(view, fold).select(np.flatnonzero(teaching)),
            examples.mwes_within(self.mwes, teaching),
        )
        lexicon = Lexicon.learn(words, mwes, plan, self.listing)
        return Proposers(plan, lexicon, [self.crfs[name, fold] for name in crfs], self.listing)

    def _fit_crf(self, job: tuple[View, int]) -> Labeller:
        view, fold = job
        how, crf = self.settings.optimisation, self.designs[view].crf
        teaching = self._teaching(fold) & self.suitable[view]
        plain = np.random.default_rng(how.seed).permutation(np.flatnonzero(teaching & ~self.marked))
        teaching[plain[_PLAIN_PER_MARKED * np.count_nonzero(teaching & self.marked) :]] = False
        words = self._words(view, fold, as_new=True).select(np.flatnonzero(teaching))
        [(fitted, _)] = deque(fit(crf, words, examples.mwes_within(self.mwes, teaching), how), maxlen=1)
        # As it will be stored.
        return Labeller.from_arrays(crf, fitted.to_arrays())

    def _picked(self, is_dev: Bools, is_secondary: Bools) -> Bools:
        """The sentences of files that hold only those with MWEs, if there is natural text to compare."""
        files = self.corpus.sentence_files
        marked, totals = (np.bincount(files, some) for some in (self.marked & self.annotated, self.annotated))
        picked = (marked > _PICKED_SHARE * totals)[files] & ~is_dev
        return picked & (
            np.count_nonzero(self.marked & self.annotated & ~picked & ~is_secondary) >= FEWEST_MWES
        )

    def _design(self, view: View) -> ViewDesign:
        on_tree, batch = view == View.TREES, self.corpus.batch
        if view == View.WORDS and self.front_end:
            batch = replace(batch, upos=self._predicted[False].tag)
        features = design.ON_TREES if on_tree else design.IN_SEQUENCES
        crf_templates = design.without_word_pairs(templates.RICH if on_tree else templates.SEQUENCE)
        if self.listing:
            features = design.with_lexicons(features, on_tree=on_tree)
            crf_templates["node"] += design.CLASS_TEMPLATES[on_tree]
        crf = labeller.LabellerDesign(
            scheme=Scheme.IOB if on_tree else Scheme.SEQUENCE,
            templates=crf_templates,
            lift_case=on_tree,
            verb_tag=examples.verb_tag_of(batch, self.mwes),
            categories=sorted({mwe.category for mwe in self.mwes}),
            one_word_categories=examples.one_word_categories(self.mwes),
        )
        has_verb = [
            any(batch.upos[batch.starts[mwe.sentence] + at] == crf.verb_tag for at in mwe.indexes)
            for mwe in self.mwes
        ]
        is_verbal = mean(has_verb) >= _VERBAL_SHARE
        # On trees, the next view's sequential CRF has a say too.
        proposers = list(self.suitable)[self.settings.fast : 2] if on_tree else [view]
        plan = ViewDesign(
            crf=crf,
            proposers=[],
            features=features,
            numbers=[],
            structure_numbers=list(STRUCTURE_NUMBERS),
            search=Search(),
            lexicons=self._lexicon_count,
            listed_needs_verb=bool(self.listing) and is_verbal,
            least_promise=_LEAST_PROMISE if self.settings.fast and is_verbal else 0,
        )
        if self.listing and self.listing.arrays["sureness"].any():
            # A graded lexicon proposes most of what a stronger bias would, at less cost. Plain lists do not.
            plan = plan.model_copy(update={"biases": [templates.Bias(0.75, 0.25, 0)]})
        return _with_proposers(plan, proposers)


def _with_proposers(plan: ViewDesign, proposers: list[View]) -> ViewDesign:
    """With these CRFs, and every number that it can then have."""
    plan = plan.model_copy(update={"proposers": proposers})
    return plan.model_copy(update={"numbers": list(numbers_for(plan))})


def _in_threads(work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterable[Result]:
    """The jobs share nothing that changes, so the results are the same every time."""
    with ThreadPoolExecutor(min(available_cores(), _MOST_THREADS)) as pool:
        yield from pool.map(work, jobs)
