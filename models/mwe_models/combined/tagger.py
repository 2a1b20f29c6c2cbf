"""The `combined` kind of model, as it is stored and served."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from mwe_models import vocabulary
from mwe_models.combined import listing
from mwe_models.combined.candidates import mwes_of
from mwe_models.combined.classifier import Classifier, expit
from mwe_models.combined.design import CombinedDesign, View
from mwe_models.combined.evidence import Proposers, UserLexicon
from mwe_models.combined.guessing import Guesser, predicted_attributes, with_dictionary_lemmas
from mwe_models.combined.lexicon import Lexicon
from mwe_models.combined.listing import Listing, with_plain_forms
from mwe_models.combined.respelling import respelt, respelt_entries
from mwe_models.corpus.batch import Batch, Column, Marginals, Mwe
from mwe_models.features.hashing import ABSENT
from mwe_models.jit import Bools, Ints
from mwe_models.mwe.choice import (
    DEFAULT_OPTIONS,
    LEAST_CANDIDATE_PROBABILITY,
    MweOptions,
    by_probability,
    most_probable,
)
from mwe_models.mwe.form_lexicon import has_usable_tree
from mwe_models.mwe.labeller import Labeller
from mwe_models.mwe.words import Words
from mwe_models.store import Arrays, ModelFolder, packed, unpacked
from mwe_models.text import storage
from mwe_models.text.front_end import FrontEnd
from mwe_models.vocabulary import Vocabulary

GUESSER = "guesser"
_LOG_ODDS_IF_TELLING = 1.0


@dataclass(frozen=True)
class ViewModel:
    """All that one view needs. `listed` judges the matches of a user's expression by their structure."""

    proposers: Proposers
    # The view's own, unless only another's proposes.
    crf: Labeller | None
    classifier: Classifier
    listed: Classifier

    def __post_init__(self) -> None:
        stated = len(self.proposers.numbers), len(self.proposers.structure_numbers)
        if stated != (self.classifier.number_count, self.listed.number_count):
            raise ValueError("its classifiers were not trained with the features that it names")

    def candidates(self, words: Words, least: float, extra: UserLexicon | None) -> list[Mwe]:
        sources = self.proposers.search(words, extra)
        # Many a lone sentence has none, and describing none takes as long as describing a hundred.
        if not any(map(len, sources.sets)):
            return []
        proposal = self.proposers.describe(sources, extra, with_structure=bool(extra))
        chances = expit(self.classifier.log_odds(proposal.evidence)) * (proposal.own | proposal.seen)
        if proposal.structure and (listed := proposal.entry_lines > 0).any():
            log_odds = self.listed.log_odds(proposal.structure.select(listed))
            by_structure = expit(log_odds + _LOG_ODDS_IF_TELLING * proposal.is_telling[listed])
            # Any common words meet in some order, so that takes better evidence.
            by_structure *= proposal.in_order[listed] | (by_structure > 0.5)
            # Of an expression that training had, the model knows as much as the list does.
            by_structure = np.where(proposal.seen[listed], (by_structure + chances[listed]) / 2, by_structure)
            chances[listed] = np.maximum(chances[listed], by_structure)
        kept = chances >= least
        categories = (proposal.names[category] for category in proposal.categories[kept].tolist())
        mwes = mwes_of(proposal.sets[kept], words.starts, categories, chances[kept])
        if extra is None:
            return mwes
        lines = proposal.entry_lines[kept].tolist()
        return [mwe._replace(entry_line=line) for mwe, line in zip(mwes, lines, strict=True)]


@dataclass(frozen=True)
class CombinedTagger:
    KIND: ClassVar = "combined"

    columns: list[str]
    dictionary: str | None
    guesser: Guesser
    views: dict[View, ViewModel]
    vocabulary: Vocabulary
    # If it has learnt one, the view of bare words reads its lemmas and tags.
    front_end: FrontEnd | None
    respelling: dict[str, str]

    @classmethod
    def load(cls, folder: ModelFolder) -> Self:
        design = CombinedDesign.model_validate(folder.manifest.settings["design"])
        parts = {view: unpacked(folder.read(view)) for view in design.views}
        crfs = {
            view: Labeller.from_arrays(each.crf, parts[view]["crf"])
            for view, each in design.views.items()
            if view in each.proposers
        }
        listed = Listing(folder.read(listing.PART)) if design.views[View.WORDS].lexicons else None
        views = {
            view: ViewModel(
                Proposers(
                    each, Lexicon(parts[view]["lexicon"]), [crfs[name] for name in each.proposers], listed
                ),
                crfs.get(view),
                Classifier(parts[view]["classifier"]),
                Classifier(parts[view]["listed"]),
            )
            for view, each in design.views.items()
        }
        guesser, known = Guesser(folder.read(GUESSER)), Vocabulary(**folder.read(vocabulary.PART))
        front_end = storage.load(folder)
        own_tags = [each.crf for view, each in design.views.items() if view != View.WORDS or not front_end]
        guesser.form_lexicon.check(folder.manifest, own_tags)
        return cls(
            folder.manifest.columns_used,
            design.dictionary,
            guesser,
            views,
            known,
            front_end,
            design.respelling,
        )

    def to_parts(self) -> dict[str, Arrays]:
        parts = {GUESSER: self.guesser.arrays}
        for view, model in self.views.items():
            pieces = {
                "lexicon": model.proposers.lexicon.arrays,
                "classifier": model.classifier.arrays,
                "listed": model.listed.arrays,
            }
            parts[view] = packed(({"crf": model.crf.to_arrays()} if model.crf else {}) | pieces)
        if self._listing:
            parts[listing.PART] = self._listing.arrays
        if self.front_end:
            parts[storage.PART] = storage.to_arrays(self.front_end)
        return parts | {vocabulary.PART: self.vocabulary.to_arrays()}

    def tag(self, batch: Batch, options: MweOptions = DEFAULT_OPTIONS) -> list[Mwe]:
        return most_probable(self._candidates(batch, options))

    def marginals(self, batch: Batch, options: MweOptions = DEFAULT_OPTIONS) -> Marginals:
        """A word's probability is that of its candidates together."""
        found = by_probability(self._candidates(batch, options._replace(min_confidence=0)))
        own = self.views[View.WORDS].proposers.design.crf.categories
        categories = list(dict.fromkeys([*own, *(each.category for each in options.lexicon)]))
        words = np.zeros((batch.word_count, len(categories)))
        for mwe in found:
            words[batch.starts[mwe.sentence] + mwe.indexes, categories.index(mwe.category)] += mwe.confidence
        least = options.threshold(LEAST_CANDIDATE_PROBABILITY)
        return Marginals(categories, words.clip(max=1), [mwe for mwe in found if mwe.confidence >= least])

    def lacking(self, batch: Batch) -> dict[str, Bools]:
        return self.guesser.form_lexicon.lacking(batch, self.columns)

    def warm_up(self) -> None:
        """Run the CRFs, which a first pass keeps from made-up words."""
        word = Column.blank(1)
        words = Words.of(Batch.without_trees(np.arange(2), word, word, word), self.columns)
        words = self._listing.with_classes(words) if self._listing else words
        for crf in (model.crf for model in self.views.values() if model.crf):
            crf.groups(crf.observe(words), least=1.0)

    @property
    def _listing(self) -> Listing | None:
        return self.views[View.WORDS].proposers.listing

    @cached_property
    def _any_front_end(self) -> FrontEnd:
        return self.front_end or FrontEnd.unlearnt(self.dictionary, self.vocabulary)

    def _candidates(self, batch: Batch, options: MweOptions) -> Iterator[Mwe]:
        batch = respelt(batch, self.respelling)
        words, extra = Words.of(batch, self.columns), None
        if options.lexicon:
            extra = UserLexicon(
                *Listing.of_user(respelt_entries(options.lexicon, self.respelling), self._any_front_end)
            )
        if extra or self._listing:
            words = with_plain_forms(words, batch.form)
        lacking = self.lacking(batch)
        by_view = self._sentences_by_view(batch, lacking)
        words = self._completed(batch, words, lacking, by_view[View.WORDS])
        words = self._listing.with_classes(words) if self._listing else words
        for view, sentences in by_view.items():
            model = self.views[view]
            least = options.threshold(model.proposers.design.threshold)
            for numbers, block in words.blocks(sentences):
                for mwe in model.candidates(
                    block if view == View.TREES else View.TAGS.of(block), least, extra
                ):
                    yield mwe._replace(sentence=int(numbers[mwe.sentence]))

    def _completed(self, batch: Batch, words: Words, lacking: dict[str, Bools], bare: Ints) -> Words:
        """With a lemma and a tag for each. `bare` are the sentences of the view of bare words."""
        is_tagged = "UPOS" in self.columns and self.guesser.form_lexicon.knows_all(batch.upos, "upos")
        if is_tagged and not len(bare) and words.attributes["lemma"].all():
            return words
        is_bare, sizes = np.isin(np.arange(batch.sentence_count), bare), np.diff(batch.starts)
        no_lemmas, no_tags = (is_bare | lacking.get(name, False) for name in ("LEMMA", "UPOS"))
        if not self.front_end or not (no_lemmas | no_tags).any():
            return self._guessed(words, batch)
        ours, theirs = (
            predicted_attributes(batch.predicted or self.front_end.predict(batch)),
            words.attributes,
        )
        lemmas = np.where(
            no_lemmas.repeat(sizes) & (theirs["lemma"] == ABSENT), ours["lemma"], theirs["lemma"]
        )
        tags = np.where(no_tags.repeat(sizes), ours["upos"], theirs["upos"])
        words = replace(words, attributes=theirs | {"lemma": lemmas, "upos": tags})
        if is_bare.all():
            return words
        # The other views know only the corpus's own tags, which need not be the front end's.
        words = self._guessed(words, batch)
        return replace(
            words,
            attributes=words.attributes
            | {"upos": np.where(is_bare.repeat(sizes), tags, words.attributes["upos"])},
        )

    def _guessed(self, words: Words, batch: Batch) -> Words:
        wanted = words.attributes["lemma"] == ABSENT
        return self.guesser.complete(with_dictionary_lemmas(words, batch.form, self.dictionary, wanted))

    def _sentences_by_view(self, batch: Batch, lacking: dict[str, Bools]) -> dict[View, Ints]:
        """Each sentence goes to the richest view that it can fill."""
        on_tree = has_usable_tree(batch, lacking)
        tagged = ~lacking.get("UPOS", lacking.get("LEMMA", np.True_))
        chosen = {View.TREES: on_tree, View.TAGS: ~on_tree & tagged, View.WORDS: ~on_tree & ~tagged}
        return {view: chosen[view].nonzero()[0] for view in self.views}
