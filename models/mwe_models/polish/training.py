"""Training a `dag-crf` model, one stage after another."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mwe_common.errors import InputError
from mwe_models.corpus.batch import Column
from mwe_models.corpus.lattice import SPACING_UNKNOWN, owners_of
from mwe_models.corpus.tagset import Tagset
from mwe_models.crf import graphs, hashed
from mwe_models.crf.hashed import AdaGrad, Choices, HashedWeights
from mwe_models.jit import Bools, Ints
from mwe_models.polish import templates
from mwe_models.polish.baselines import count_frequencies
from mwe_models.polish.gold import Gold
from mwe_models.polish.lemmas import learn_rules
from mwe_models.polish.options import MorphOptions
from mwe_models.polish.parts import clean_lemma
from mwe_models.polish.preparation import TrainingData
from mwe_models.polish.settings import DagCrfSettings
from mwe_models.polish.tagger import (
    CRF,
    ENDS,
    GUESSER,
    LEMMAS,
    DagCrfDesign,
    DagCrfTagger,
    MorphLexicon,
    Prepared,
    Readings,
)

DEFAULT_TIERS = ["cas", "per"], ["nmb", "gnd"]
# In another tagset, features that look for a class with no members simply see nothing.
WORD_CLASSES = {
    "preposition": ["prep"],
    "verb": [
        "fin",
        "praet",
        "inf",
        "impt",
        "imps",
        "bedzie",
        "winien",
        "pred",
        "pcon",
        "pant",
        "pact",
        "ppas",
    ],
    "noun": ["subst", "depr", "ger"],
    "subject": ["subst nom:", "ppron3 nom:ter", "ppron12 nom:pri", "ppron12 nom:sec"],
}

_BLOCK_EDGES = 8192
# Some graphs are taught without their spacing, since DAG input has none.
_SHARE_WITHOUT_SPACING = 0.3
_MOST_OPEN_TAGS = 300


class _Stage(NamedTuple):
    slots_per_edge: int
    most_slots: int
    # The CRF has these two from the settings.
    epochs: int | None = None
    rate: float | None = None


_STAGES = {
    LEMMAS: _Stage(1, 2**19, 3, 0.2),
    GUESSER: _Stage(16, 2**21, 3, 0.15),
    CRF: _Stage(64, 2**23),
    ENDS: _Stage(4, 2**19, 4, 0.15),
}


class Epoch(NamedTuple):
    """A report of progress, with the model as it stands. Only the CRF has a loss."""

    stage: str
    number: int
    loss: float | None
    tagger: DagCrfTagger
    share_done: float


def train(
    data: TrainingData, settings: DagCrfSettings, report: Callable[[Epoch], None] = lambda epoch: None
) -> tuple[DagCrfTagger, list[tuple[Gold, Prepared]]]:
    """Also the blocks that it learnt from, for a network to learn from too."""
    tagset, golds = data.tagset, data.golds
    words = Counter(word for gold in golds for word in _words(gold))
    if not words:
        raise InputError(
            "the training data has no tagged word; expected XPOS in CoNLL-U, or a DAG with a path of weight 1"
        )
    form_counts: Counter[str] = Counter()
    for (form, _, _, _), count in words.items():
        form_counts[form.lower()] += count
    # Words seen once are the nearest thing to unknown words, of which there are few.
    rare = [word for word in words if word.unknown or form_counts[word.form.lower()] == 1] or list(words)
    open_tags = Counter(word.tag for word in rare) + Counter(word.tag for word in rare if word.unknown)
    design = DagCrfDesign(
        tagset=tagset,
        tiers=settings.tiers or _default_tiers(tagset),
        word_classes=WORD_CLASSES,
        dictionary=settings.dictionary,
        guesses=settings.guesses,
        least_weighed=(0.02, 0.01),
        open_tags=sorted(tag for tag, _ in open_tags.most_common(_MOST_OPEN_TAGS)),
        templates={
            LEMMAS: templates.LEMMAS,
            GUESSER: templates.GUESSER,
            CRF: templates.READINGS,
            ENDS: templates.SENTENCE_ENDS,
            "pairs": templates.PAIRS,
            "triples": templates.TRIPLES,
        },
    )
    lexicon = MorphLexicon(
        **dict(data.additions),
        lemma_rules=learn_rules((word.form, word.tag, word.lemma) for word in rare if word.lemma),
        frequencies=count_frequencies((gold.lattice, gold.right) for gold in golds),
    )
    edges = sum(gold.lattice.edge_count for gold in golds)
    weights = {
        stage: HashedWeights(np.zeros(min(2 ** (edges * slots + 4096).bit_length(), most), np.float32))
        for stage, (slots, most, _, _) in _STAGES.items()
    }
    tagger = DagCrfTagger(design, lexicon, weights)
    trainer = _Trainer(tagger, golds + data.bare, form_counts, settings, report)
    trainer.run()
    return tagger, trainer.blocks


class _Word(NamedTuple):
    form: str
    tag: str
    lemma: str
    unknown: bool


def _words(gold: Gold) -> Iterator[_Word]:
    edges = np.flatnonzero(gold.tag.filled())
    columns = (column.select(edges).strings() for column in (gold.lattice.form, gold.tag, gold.lemma))
    return map(_Word, *columns, gold.lattice.unknown[edges].tolist())


def _default_tiers(tagset: Tagset) -> tuple[list[str], list[str]]:
    if all(name in tagset.attributes for tier in DEFAULT_TIERS for name in tier):
        return DEFAULT_TIERS
    uses = Counter(name.strip("[]") for names in tagset.rules.values() for name in names)
    commonest = [name for name, _ in uses.most_common(3)]
    return commonest[:1], commonest[1:]


class _Trainer:
    def __init__(
        self,
        tagger: DagCrfTagger,
        golds: Sequence[Gold],
        form_counts: Counter[str],
        settings: DagCrfSettings,
        report: Callable[[Epoch], None],
    ) -> None:
        self.tagger, self.form_counts, self.settings, self.report = tagger, form_counts, settings, report
        self.random = np.random.default_rng(settings.seed)
        self.epochs = {stage: epochs or settings.epochs for stage, (_, _, epochs, _) in _STAGES.items()}
        self.blocks = [
            (block, tagger.prepare(block.lattice)) for gold in golds for block in self._blocks(gold)
        ]
        self._epochs_done = 0

    def run(self) -> None:
        tagger = self.tagger
        self._learn_choices(LEMMAS, [self._lemma_lesson(*block) for block in self.blocks])
        self._learn_choices(
            GUESSER, [lesson for block in self.blocks for lesson in self._guesser_lessons(*block)]
        )

        readings = [tagger.likely_readings(prepared, MorphOptions())[0] for _, prepared in self.blocks]
        lessons = [
            (tagger.graphs(prepared, likely), _allowed(gold, prepared, likely))
            for (gold, prepared), likely in zip(self.blocks, readings, strict=True)
        ]
        optimiser, averaged = self._optimiser(CRF), tagger.weights[CRF].steps
        optimiser = optimiser._replace(weights=averaged.copy())
        for number in range(1, self.epochs[CRF] + 1):
            loss = 0.0
            for structure, allowed in (lessons[at] for at in self.random.permutation(len(lessons))):
                order = self.random.permutation(len(structure.windows) - 1)
                loss += graphs.learn(structure, allowed, order, optimiser)
            # The model is the mean of the weights after each epoch but the first, which is steadier.
            averaged += (optimiser.weights - averaged) / max(number - 1, 1)
            self._report(CRF, number, loss / sum(gold.lattice.edge_count for gold, _ in self.blocks))

        paths = [
            np.flatnonzero(graphs.decode(structure, HashedWeights(averaged), graphs.NO_PROBABILITIES)[0])
            for structure, _ in lessons
        ]
        del lessons
        self._learn_choices(
            ENDS,
            [
                self._end_lesson(*block, likely, path)
                for block, likely, path in zip(self.blocks, readings, paths, strict=True)
            ],
        )

    def _blocks(self, gold: Gold) -> Iterator[Gold]:
        """Each has graphs from all over the corpus, so that no topic is learnt last."""
        lattice = self.tagger.in_windows(gold.lattice, MorphOptions())
        graph_count = len(lattice.starts) - 1
        hidden = self.random.random(graph_count) < _SHARE_WITHOUT_SPACING
        spacing = np.where(hidden[lattice.edge_graphs], SPACING_UNKNOWN, lattice.spacing)
        gold = replace(gold, lattice=replace(lattice, spacing=spacing))
        places = self.random.integers(lattice.edge_count // _BLOCK_EDGES + 1, size=graph_count)[
            lattice.edge_graphs
        ]
        order = places.argsort(kind="stable")
        return (
            gold.select(edges)
            for edges in np.split(order, np.flatnonzero(np.diff(places[order])) + 1)
            if len(edges)
        )

    def _lemma_lesson(self, gold: Gold, prepared: Prepared) -> tuple[Choices, Bools]:
        choices, item_edges = self.tagger.lemma_choices(prepared)
        edges, lemmas = (
            item_edges[owners_of(choices.starts)],
            gold.lattice.lemma.select(choices.rows - prepared.first_row),
        )
        clean = Column(lemmas.ids, list(map(clean_lemma, lemmas.values)))
        right = gold.has_tag(prepared.tags.select(choices.rows), edges) & clean.equals(
            gold.lemma.select(edges)
        )
        return _only_taught(choices, right)

    def _guesser_lessons(self, gold: Gold, prepared: Prepared) -> Iterator[tuple[Choices, Bools]]:
        """Once as the analyser has it, and once with the rare words as if unknown."""
        lattice = gold.lattice
        rare = lattice.form.map(lambda form: self.form_counts[form.lower()] == 1, np.bool_) & ~lattice.unknown
        for unknown, taught in ((lattice.unknown, gold.right), (rare, rare)):
            choices = self.tagger.guesser_choices(prepared, lattice.unknown | unknown)
            edges = owners_of(choices.starts)
            yield _only_taught(
                choices, gold.has_tag(prepared.tags.select(choices.rows), edges) & taught[edges]
            )

    def _end_lesson(
        self, gold: Gold, prepared: Prepared, readings: Readings, path: Ints
    ) -> tuple[Choices, Bools]:
        ends = gold.ends_sentence[owners_of(readings.starts)[path]]
        return self.tagger.sentence_end_choices(prepared, readings, path), np.stack(
            [~ends, ends], axis=1
        ).ravel()

    def _learn_choices(self, stage: str, lessons: list[tuple[Choices, Bools]]) -> None:
        optimiser = self._optimiser(stage)
        for number in range(1, self.epochs[stage] + 1):
            for choices, right in (lessons[at] for at in self.random.permutation(len(lessons))):
                hashed.learn_choices(
                    choices, right, self.random.permutation(len(choices.starts) - 1), optimiser
                )
            self._report(stage, number, None)

    def _optimiser(self, stage: str) -> AdaGrad:
        weights = self.tagger.weights[stage].steps
        return AdaGrad(
            weights, np.full_like(weights, 0.1), _STAGES[stage].rate or self.settings.learning_rate
        )

    def _report(self, stage: str, number: int, loss: float | None) -> None:
        self._epochs_done += 1
        self.report(Epoch(stage, number, loss, self.tagger, self._epochs_done / sum(self.epochs.values())))


def _only_taught(choices: Choices, right: Bools) -> tuple[Choices, Bools]:
    """Without the items that have nothing to teach, which are most."""
    items = np.flatnonzero(np.logical_or.reduceat(right, choices.starts[:-1]) & (np.diff(choices.starts) > 1))
    places, taught = choices.of_items(items)
    return taught, right[places]


def _allowed(gold: Gold, prepared: Prepared, readings: Readings) -> Bools:
    """The gold readings. An edge that lacks its gold tag may have any."""
    edges = owners_of(readings.starts)
    right = gold.has_tag(prepared.tags.select(readings.rows), edges)
    return gold.possible[edges] & (right | ~np.logical_or.reduceat(right, readings.starts[:-1])[edges])
