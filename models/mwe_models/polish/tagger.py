"""The `dag-crf` kind of model. Four hashed linear models run in turn on a lattice:

1. `lemmas` picks a lemma for each tag of each edge, which makes the edge's readings.
2. `guesser` ranks each edge's readings alone. For an unknown edge, those are all the open tags.
3. `crf` picks the path and its readings, which settles words and tags together.
4. `ends` marks the sentence ends on that path.

In a model with a network, that ranks the readings, and the guesser has a say only on unknown edges.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from mwe_common.choices import Strategy
from mwe_common.errors import InputError
from mwe_models.corpus.batch import Column, offsets_of
from mwe_models.corpus.lattice import Lattice, Tagging, firsts_of_runs, owners_of
from mwe_models.corpus.tagset import Tagset
from mwe_models.crf import graphs, hashed
from mwe_models.crf.hashed import Choices, HashedWeights, places_among
from mwe_models.crf.templates import Observer, transitions
from mwe_models.jit import Bools, Floats, Ints, Keys
from mwe_models.polish import baselines, network
from mwe_models.polish.analyser import Additions, Analyser
from mwe_models.polish.context import EdgeContext
from mwe_models.polish.lemmas import Rules, guess_lemmas
from mwe_models.polish.network import Network
from mwe_models.polish.network_input import NetworkDesign
from mwe_models.polish.options import Frequencies, MorphOptions, Probabilities
from mwe_models.polish.parts import PARTS, TagParts, clean_lemma
from mwe_models.polish.sentence_ends import settle_ends
from mwe_models.polish.windows import cut_windows
from mwe_models.store import Arrays, ModelFolder

STAGES = LEMMAS, GUESSER, CRF, ENDS = "lemmas", "guesser", "crf", "ends"
LEXICON = "lexicon"

# The CRF weighs at most this many readings of an edge, and twice as many of all that meet at a node.
_MOST_READINGS = 20
# Nor does it weigh one that is this much less likely than its edge's best, on unknown and on known edges.
_LEAST_WEIGHED = 0.0, 0.003
_BLOCK_EDGES = 32_768
_LEAST_PROBABILITY = 1e-30


class DagCrfDesign(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    tagset: Tagset
    tiers: tuple[list[str], list[str]]
    # The parts of speech that features look for around an edge, by role.
    word_classes: dict[str, list[str]]
    dictionary: str | None
    guesses: int
    # The weight of the guesser's log probability in the CRF's score, on unknown and on known edges.
    trust_in_guesses: float = 0.5
    trust_in_ranking: float = 0.15
    # With no network, in place of _LEAST_WEIGHED.
    least_weighed: tuple[float, float] = _LEAST_WEIGHED
    open_tags: list[str]
    templates: dict[str, list[str]]


class MorphLexicon(Additions):
    lemma_rules: Rules = Field({})
    frequencies: Frequencies = Field({})


class Readings(NamedTuple):
    """Edge e has the readings starts[e]:starts[e + 1]. Each is a row of a `Prepared` lattice's tables."""

    starts: Ints
    rows: Ints


class Prepared(NamedTuple):
    """A lattice with tables whose rows are: the start, the open tags, and from `first_row` its own rows."""

    lattice: Lattice
    context: EdgeContext
    parts: Keys
    grammar: Ints
    tags: Column
    first_row: int


class DagCrfTagger:
    KIND: ClassVar = "dag-crf"

    def __init__(
        self,
        design: DagCrfDesign,
        lexicon: MorphLexicon,
        weights: dict[str, HashedWeights],
        network: Network | None = None,
    ) -> None:
        self.network = network
        self.design, self.lexicon, self.weights = design, lexicon, weights
        self.tagset = design.tagset
        self.tag_parts = TagParts(design.tagset, design.tiers)
        self._fixed_tags = Column.of(["<start>", *design.open_tags])
        self._fixed_rows = self.tag_parts.of_tags(self._fixed_tags.values)
        self._observers = {stage: Observer(design.templates[stage], PARTS) for stage in STAGES}
        self._pairs = transitions(design.templates["pairs"], 2, PARTS)
        self._triples = transitions(design.templates["triples"], 3, PARTS)

    @classmethod
    def load(cls, folder: ModelFolder) -> Self:
        weights = {stage: HashedWeights.from_arrays(folder.read(stage)) for stage in STAGES}
        lexicon = MorphLexicon.model_validate_json(folder.read(LEXICON)["json"].tobytes())
        settings, scorer = folder.manifest.settings, None
        if network.PART in settings:
            scorer = Network(NetworkDesign.model_validate(settings[network.PART]), folder.read(network.PART))
        return cls(DagCrfDesign.model_validate(settings["design"]), lexicon, weights, scorer)

    def to_parts(self) -> dict[str, Arrays]:
        parts: dict[str, Arrays] = {
            LEXICON: {"json": np.frombuffer(self.lexicon.model_dump_json().encode(), np.uint8)}
        }
        if self.network:
            parts[network.PART] = self.network.arrays
        return parts | {stage: table.to_arrays() for stage, table in self.weights.items()}

    @cached_property
    def analyser(self) -> Analyser:
        return Analyser(self.design.dictionary, self.tagset, self.lexicon)

    def tag(self, lattice: Lattice, options: MorphOptions = MorphOptions()) -> Tagging:
        if not lattice.edge_count:
            return Tagging(
                np.zeros(1, np.int64),
                Column.of([]),
                Column.of([]),
                np.zeros(0),
                np.zeros(0, np.int64),
                np.zeros(0, np.bool_),
            )
        if options.strategy != Strategy.CRF:
            frequencies = self.lexicon.frequencies if options.frequencies is None else options.frequencies
            path = baselines.baseline_path(lattice, options.strategy, frequencies, options.smoothing)
            tagging = self.tag(lattice.select(path), replace(options, strategy=Strategy.CRF))
            counts = np.zeros(lattice.edge_count, np.int64)
            counts[path] = np.diff(tagging.reading_starts)
            return replace(tagging, reading_starts=offsets_of(counts))

        windows = self.in_windows(lattice, options)
        blocks = np.split(np.arange(lattice.edge_count), block_starts(windows, _BLOCK_EDGES))
        tagging = Tagging.concatenate([self._tag_block(windows.select(edges), options) for edges in blocks])
        path = tagging.path_edges
        ends = np.roll(firsts_of_runs(lattice.edge_graphs[path]), -1)
        if options.split_sentences:
            ends |= settle_ends(lattice, windows, tagging)
        return replace(tagging, ends_sentence=ends)

    def count_readings(self, lattice: Lattice) -> int:
        return int(lattice.row_starts[-1] + self.design.guesses * lattice.unknown.sum() + lattice.edge_count)

    def in_windows(self, lattice: Lattice, options: MorphOptions) -> Lattice:
        counts = np.where(lattice.unknown, len(self.design.open_tags), np.diff(lattice.row_starts))
        return lattice.cut(cut_windows(lattice, np.minimum(counts, self._most_readings(lattice, options))))

    def _tag_block(self, lattice: Lattice, options: MorphOptions) -> Tagging:
        prepared = self.prepare(lattice)
        readings, guessed, edge_odds = self.likely_readings(prepared, options)
        wanted = {
            Probabilities.NONE: graphs.NO_PROBABILITIES,
            Probabilities.MAX_PROBS: graphs.BEST_PATH_RATIOS,
        }
        edges = owners_of(readings.starts)
        least = np.where(lattice.unknown, *(_LEAST_WEIGHED if self.network else self.design.least_weighed))
        weighed = guessed >= (least * guessed[readings.starts[:-1]])[edges]
        likely = Readings(offsets_of(weighed)[readings.starts], readings.rows[weighed])
        chosen, probabilities = np.zeros(len(edges), np.bool_), np.zeros(len(edges))
        steps, step = self.weights[CRF]
        chosen[weighed], probabilities[weighed] = graphs.decode(
            self.graphs(prepared, likely, self._priors(lattice, likely, guessed[weighed], edge_odds)),
            HashedWeights(steps, step * (self.network.design.trust_in_features if self.network else 1)),
            wanted.get(options.probabilities, graphs.MARGINALS),
        )
        if options.probabilities == Probabilities.GUESSED:
            # The guesser sees one edge at a time, so the edge's own probability is the CRF's.
            probabilities = guessed * (np.bincount(edges, probabilities) / np.bincount(edges, guessed))[edges]
        path = np.flatnonzero(chosen)
        ends = hashed.probabilities(self.sentence_end_choices(prepared, readings, path), self.weights[ENDS])

        tags = prepared.tags.select(readings.rows)
        lemmas = self._lemmas(prepared, readings, tags) if options.lemmas else Column.blank(len(edges))
        return Tagging(readings.starts, tags, lemmas, probabilities, path, ends[1::2] > 0.5)

    def _lemmas(self, prepared: Prepared, readings: Readings, tags: Column) -> Column:
        lattice, rules = prepared.lattice, self.lexicon.lemma_rules
        lemmas = lattice.lemma.select(np.maximum(readings.rows - prepared.first_row, 0))
        ids, values = lemmas.ids, list(map(clean_lemma, lemmas.values))
        for edge in np.flatnonzero(lattice.unknown).tolist():
            guesses = range(*readings.starts[edge : edge + 2])
            ids[guesses] = range(len(values), len(values) + len(guesses))
            values += guess_lemmas(rules, lattice.form[edge], map(tags.__getitem__, guesses))
        return Column(ids, values)

    def prepare(self, lattice: Lattice) -> Prepared:
        own = self.tag_parts.of_rows(lattice)
        parts, grammar = (
            np.concatenate([self._fixed_rows[0], own[0]]),
            np.concatenate([self._fixed_rows[1], own[1]]),
        )
        tags = Column.concatenate([self._fixed_tags, lattice.tag])
        return Prepared(
            lattice, EdgeContext.of(lattice, own[0]), parts, grammar, tags, len(self._fixed_tags.ids)
        )

    def lemma_choices(self, prepared: Prepared) -> tuple[Choices, Ints]:
        """An item for each tag of each known edge, with its rows as candidates; and each item's edge."""
        lattice = prepared.lattice
        rows, starts = lattice.rows_by_tag
        edges, counts = lattice.row_edges[rows[starts[:-1]]], np.diff(starts)
        known = ~lattice.unknown[edges]
        candidates = Readings(offsets_of(counts[known]), prepared.first_row + rows[known.repeat(counts)])
        choices = self._choices(LEMMAS, prepared.context, candidates, prepared.parts, edges=edges[known])
        return choices, edges[known]

    def guesser_choices(
        self, prepared: Prepared, unknown: Bools, never_guess: Collection[str] = ()
    ) -> Choices:
        """Every reading of each edge, with the edges `unknown` taken to be so."""
        lemmas, edges = self.lemma_choices(prepared)
        chances = hashed.probabilities(lemmas, self.weights[LEMMAS])
        rows = lemmas.rows[hashed.likeliest(chances, lemmas.starts, np.arange(len(lemmas.starts)))]
        open_rows = [row for row, tag in enumerate(self.design.open_tags, 1) if tag not in never_guess]
        if not open_rows:
            raise InputError("the blacklist leaves no tag to guess")
        counts = np.where(unknown, len(open_rows), np.bincount(edges, minlength=len(unknown)))
        all_rows, is_guess = np.empty(counts.sum(), np.int64), np.repeat(unknown, counts)
        all_rows[is_guess], all_rows[~is_guess] = np.tile(open_rows, unknown.sum()), rows[~unknown[edges]]
        context = prepared.context.with_unknown(unknown)
        return self._choices(GUESSER, context, Readings(offsets_of(counts), all_rows), prepared.parts)

    def likely_readings(self, prepared: Prepared, options: MorphOptions) -> tuple[Readings, Floats, Floats]:
        """The best for each edge, the likeliest first; their probabilities; and each edge's own log-odds."""
        choices = self.guesser_choices(prepared, prepared.lattice.unknown, options.never_guess)
        if self.network:
            probabilities, edge_odds = self.network.opinion(prepared.lattice, prepared.context, choices)
            self._add_guessers_opinion(probabilities, choices, np.flatnonzero(prepared.lattice.unknown))
        else:
            probabilities = hashed.probabilities(choices, self.weights[GUESSER])
            edge_odds = np.zeros(prepared.lattice.edge_count)
        counts = np.minimum(np.diff(choices.starts), self._most_readings(prepared.lattice, options))
        starts = offsets_of(counts)
        kept = hashed.likeliest(probabilities, choices.starts, starts)
        return Readings(starts, choices.rows[kept]), probabilities[kept], edge_odds

    def _add_guessers_opinion(self, probabilities: Floats, choices: Choices, edges: Ints) -> None:
        """On unknown words the two err differently."""
        assert self.network
        places, some = choices.of_items(edges)
        guessed = hashed.probabilities(some, self.weights[GUESSER]) ** self.network.design.trust_in_guesser
        both, owners = probabilities[places] * guessed + _LEAST_PROBABILITY, owners_of(some.starts)
        probabilities[places] = both / np.bincount(owners, both)[owners]

    def graphs(self, prepared: Prepared, readings: Readings, priors: Floats | None = None) -> graphs.Graphs:
        """Training has no priors, since the guesser is too good on its own data."""
        lattice, likeliest = prepared.lattice, prepared.parts[readings.rows[readings.starts[:-1]]]
        context = prepared.context.with_readings(likeliest, self.design.word_classes)
        choices = self._choices(CRF, context, readings, prepared.parts, avoidable=lattice.ambiguous)
        return graphs.Graphs(
            lattice.starts,
            lattice.tails,
            lattice.heads,
            choices,
            prepared.grammar,
            np.zeros(len(readings.rows)) if priors is None else priors,
            self._pairs,
            self._triples,
        )

    def _priors(self, lattice: Lattice, readings: Readings, guessed: Floats, edge_odds: Floats) -> Floats:
        counts, design = np.diff(readings.starts), self.design
        # Relative to each edge's likeliest, so that they have no say in the choice between paths.
        ratios = np.log(np.maximum(guessed / guessed[readings.starts[:-1]].repeat(counts), 1e-9))
        if self.network:
            by_edge = self.network.design.trust_in_edges * edge_odds * lattice.ambiguous
            return self.network.design.trust_in_readings * ratios + by_edge.repeat(counts)
        return (
            np.where(lattice.unknown, design.trust_in_guesses, design.trust_in_ranking).repeat(counts)
            * ratios
        )

    def sentence_end_choices(self, prepared: Prepared, readings: Readings, path: Ints) -> Choices:
        """Two candidates for each reading of the path: no, and yes."""
        edges = owners_of(readings.starts)[path]
        context = prepared.context.along(edges, prepared.lattice.edge_graphs[edges])
        context = context.with_readings(prepared.parts[readings.rows[path]], self.design.word_classes)
        answers = Readings(np.arange(len(path) + 1) * 2, np.tile([0, 1], len(path)))
        return self._choices(
            ENDS, context, answers, np.array([[0], [1]], np.uint64).repeat(len(PARTS), axis=1)
        )

    def _choices(
        self,
        stage: str,
        context: EdgeContext,
        candidates: Readings,
        parts: Keys,
        *,
        edges: Ints | None = None,
        avoidable: Bools | bool = False,
    ) -> Choices:
        """An item for each edge, or for those. One with a single candidate is seen only if `avoidable`."""
        observer, is_open = self._observers[stage], (np.diff(candidates.starts) > 1) | avoidable
        atoms = context.atoms(observer.atoms, np.flatnonzero(is_open) if edges is None else edges[is_open])
        return Choices(observer.observe(atoms), places_among(is_open), observer.parts, *candidates, parts)

    def _most_readings(self, lattice: Lattice, options: MorphOptions) -> Ints:
        most = np.where(lattice.unknown, options.guesses or self.design.guesses, _MOST_READINGS)
        return np.where(lattice.fans > 2, np.clip(2 * _MOST_READINGS // lattice.fans, 1, most), most)


def block_starts(lattice: Lattice, size: int) -> Ints:
    """Where to split the edges for whole graphs, about `size` edges at a time."""
    starts = lattice.starts[:-1]
    return starts[firsts_of_runs(starts // size)][1:]
