"""Training a front end. The CRF must meet unknown words as it will in new text, so it learns from graphs that
were proposed without their own fold. The same folds give the tags that an MWE model learns from.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from typing import NamedTuple, Self

import numpy as np

from mwe_models.corpus.batch import Column, Predicted, offsets_of, run_places
from mwe_models.crf import graphs
from mwe_models.crf.hashed import HashedWeights
from mwe_models.jit import Bools, Ints
from mwe_models.text.design import TEMPLATES, FrontEndDesign
from mwe_models.text.examples import Examples
from mwe_models.text.front_end import FrontEnd
from mwe_models.text.graph import Features, WordGraph
from mwe_models.text.lemmas import Lemmatiser
from mwe_models.text.lexicon import Analyser
from mwe_models.text.multiword import Example, Ways, is_same_way
from mwe_models.text.sentences import Stops
from mwe_models.text.softmax import Softmax, as_stored, new_optimiser, with_lesser
from mwe_models.text.spelling import Spelling
from mwe_models.text.splitting import Splitter, are_last
from mwe_models.text.tagger import WordTagger
from mwe_models.text.tokens import Joints, Proposal, is_doubtful
from mwe_models.vocabulary import Vocabulary

_EPOCHS, _RATE, _SLOTS_A_WORD = 4, 0.05, 6
# An epoch takes the folds in turns, this many times.
_TURNS = 10
# Neighbours share their topic, so a fold has runs of them.
_RUN_SENTENCES = 50
# Of a word of the lesser source, where lemmas disagree.
_LESSER_WEIGHT = 0.01
_MOST_REPEATS = 10
# In letters. The *nt* of *dont* is a typo too, and has only that one meaning.
_USUAL_CLITIC = 2
_FEWEST_STOPS = 30


class _Lesson(NamedTuple):
    graphs: graphs.Graphs
    is_gold: Bools


@dataclass(frozen=True)
class FrontEndTrainer:
    examples: Examples
    # Of each sentence.
    taught: Bools
    folds: Ints
    language: str | None
    dictionary: str | None
    seed: int = 0

    @classmethod
    def beside(
        cls,
        examples: Examples,
        taught: Bools,
        folds: Ints,
        language: str | None,
        dictionary: str | None,
        seed: int,
    ) -> Self:
        """`taught` and `folds` are of the first sentences, an MWE model's own. The others are treebanks'.

        A sentence that both have is held out of both at once, and only the treebank's teaches.
        """
        texts, own = examples.batch.texts(), len(folds)
        twin_folds = np.full(len(texts.values), -1)
        twin_folds[texts.ids[:own]] = folds
        others = twin_folds[texts.ids[own:]]
        others = np.where(others < 0, np.arange(len(others)) // _RUN_SENTENCES % (folds.max() + 1), others)
        taught = np.append(
            taught & ~np.isin(texts.ids[:own], texts.ids[own:]), np.ones(len(others), np.bool_)
        )
        return cls(examples, taught, np.append(folds, others), language, dictionary, seed)

    def train(
        self, asked: int, in_threads: Callable[..., Iterable[WordTagger]]
    ) -> tuple[FrontEnd, Predicted]:
        """With what it makes of that many first sentences when it has not seen their fold."""
        folds = np.unique(self.folds).tolist()
        untrained = list(in_threads(self._untrained, [*folds, None]))
        lessons = dict(zip(folds, map(self._lesson, folds, untrained), strict=False))

        def trained(number: int) -> WordTagger:
            others = [each for fold, each in lessons.items() if [fold] != folds[number : number + 1]]
            return replace(untrained[number], weights=self._fit(others))

        *held_out, final = in_threads(trained, range(len(untrained)))
        batch, columns, places = self.examples.batch, [], []
        for fold, tagger in zip(folds, held_out, strict=True):
            sentences = np.flatnonzero(self.folds[:asked] == fold)
            places.append(words := run_places(batch.starts, sentences))
            starts = offsets_of(np.diff(batch.starts)[sentences])
            columns.append(Predicted(*tagger.tag(starts, batch.form.select(words), may_cut=False)[2:]))
        return FrontEnd(self._splitter(), final), Predicted.concatenate(columns).select(
            np.concatenate(places).argsort()
        )

    def _untrained(self, fold: int | None) -> WordTagger:
        """All but the CRF's weights, from the other folds."""
        examples, batch, dictionary = self.examples, self.examples.batch, self.dictionary
        sentences = self.taught & (self.folds != fold)
        is_tagged = examples.words_of(sentences) & (examples.tags >= 0)
        words, count = np.flatnonzero(is_tagged), len(examples.tagset)
        analyser = Analyser.learn(
            TEMPLATES["guesser"], batch.form.select(words), examples.tags[words], count, dictionary
        )

        # A typo has the lemma of what was meant, but *chilly* is seldom *chili*.
        is_misspelt = examples.is_typo & (batch.form.map(len, np.int64) != _USUAL_CLITIC)
        words = np.flatnonzero(is_tagged & batch.lemma.filled() & ~is_misspelt)
        lemmatiser = Lemmatiser.learn(
            TEMPLATES["lemmas"],
            (batch.form.select(words), examples.tags[words], batch.lemma.select(words)),
            np.where(examples.words_of(examples.is_lesser)[words], _LESSER_WEIGHT, 1),
            analyser.lexicon,
            dictionary,
        )
        ways = Ways.learn(
            TEMPLATES["ways"], self._tokens(sentences & ~examples.is_lesser), analyser.lexicon, dictionary
        )
        design = FrontEndDesign(
            language=self.language, dictionary=dictionary, tags=examples.tagset, templates=TEMPLATES
        )
        return WordTagger(design, analyser, ways, HashedWeights(np.zeros(1, np.int8)), lemmatiser)

    def _tokens(self, sentences: Bools) -> Counter[Example]:
        examples = self.examples
        has_typo = np.logical_or.reduceat(examples.is_typo, np.flatnonzero(examples.opens_token))

        def of(some: Bools) -> list[Example]:
            _, tokens, firsts = examples.tokens(np.flatnonzero(some))
            is_typo = has_typo[examples.opens_token.cumsum()[firsts] - 1].tolist()
            return list(map(Example, tokens.strings(), examples.words_from(firsts), is_typo))

        # A file that does not say how it was written shows French *des* only where that is one word.
        written, others = of(sentences & examples.is_written), of(sentences & ~examples.is_written)
        multiword = {each.token.lower() for each in written if len(each.words) > 1}
        return Counter(
            [
                *written,
                *(each for each in others if len(each.words) > 1 or each.token.lower() not in multiword),
            ]
        )

    def _lesson(self, fold: int, tagger: WordTagger) -> _Lesson:
        examples, sentences = self.examples, np.flatnonzero(self.taught & (self.folds == fold))
        starts, tokens, firsts = examples.tokens(sentences)
        ways = tagger.ways.of(Spelling.of(tokens.values))
        graph = WordGraph.of(starts, tokens, ways)
        readings = tagger.analyser.readings(Spelling.of(graph.forms))
        owners = np.repeat(np.arange(len(firsts)), np.diff(graph.token_edges))
        is_lesser = examples.words_of(examples.is_lesser)[firsts][owners]
        whole = Features(TEMPLATES).graphs(graph, readings, is_lesser)

        # A token whose way was not proposed, and a word whose tag was not, leave the choice open.
        gold_ways = np.where(np.append(examples.opens_token, True)[firsts + 1], 0, -1)
        doubtful, is_written = (
            np.flatnonzero(np.isin(tokens.ids, list(ways))),
            examples.words_of(examples.is_written)[firsts],
        )
        for token, words in zip(doubtful.tolist(), examples.words_from(firsts[doubtful]), strict=True):
            same = [is_same_way(way.words, words) for way in ways[tokens.ids[token]]]
            gold_ways[token] = same.index(True) if any(same) and (is_written[token] or len(words) > 1) else -1
        is_on_way = graph.ways == gold_ways[owners]
        edges = np.arange(len(owners))
        way_starts = np.maximum.accumulate(
            np.where(np.append(True, graph.ends_token[:-1])[: len(edges)], edges, 0)
        )
        gold_tags = np.where(
            is_on_way, examples.tags.take(firsts[owners] + edges - way_starts, mode="clip"), -1
        )
        counts = np.diff(whole.choices.starts)
        is_gold = readings.tags[whole.choices.rows - 1] == gold_tags.repeat(counts)
        has_gold = np.diff(offsets_of(is_gold)[whole.choices.starts]) > 0
        return _Lesson(whole, is_gold | (~has_gold & (is_on_way | (gold_ways[owners] < 0))).repeat(counts))

    def _fit(self, lessons: list[_Lesson]) -> HashedWeights:
        optimiser = new_optimiser(_SLOTS_A_WORD * self.examples.batch.word_count, _RATE)
        random = np.random.default_rng(self.seed)
        for _ in range(_EPOCHS):
            orders = [
                np.array_split(random.permutation(len(each.graphs.windows) - 1), _TURNS) for each in lessons
            ]
            for turn in zip(*orders, strict=True):
                for lesson, order in zip(lessons, turn, strict=True):
                    graphs.learn(*lesson, order, optimiser)
        return as_stored(optimiser)

    def _splitter(self) -> Splitter:
        examples = self.examples
        taught = np.flatnonzero(examples.words_of(self.taught))
        multiword = taught[(examples.opens_token & ~np.roll(examples.opens_token, -1))[taught]]
        known = Vocabulary.of(
            Column.concatenate([examples.batch.form.select(taught), examples.surface.select(multiword)])
        )
        splitter, sentences = (
            Splitter(self.language, self.dictionary, known),
            np.flatnonzero(self.taught & examples.has_spaces),
        )
        if not len(sentences):
            return splitter
        starts, tokens = examples.runs(sentences)
        runs, opens = Column.of(map("".join, tokens)), np.isin(np.arange(len(tokens)), starts)
        opens_paragraph = np.isin(
            np.arange(len(tokens)), [0, *starts[:-1][examples.opens_paragraph[sentences]]]
        )
        is_lesser = examples.is_lesser[sentences].repeat(np.diff(starts))
        return replace(
            splitter,
            ends=_learn_ends(splitter.stops(runs, opens_paragraph), opens),
            joints=_learn_joints(
                Counter(zip(tokens, are_last(runs, opens).tolist(), is_lesser.tolist(), strict=True)), known
            ),
        )


def _learn_ends(stops: Stops, opens_sentence: Bools) -> Softmax | None:
    """A few examples of one reason are no ground to overrule it."""
    reasons = stops.reasons
    taught = np.flatnonzero(np.bincount(reasons)[reasons] >= _FEWEST_STOPS)
    if not len(taught):
        return None
    atoms = {name: keys[taught] for name, keys in stops.atoms().items()}
    return Softmax.learn_to_correct(
        TEMPLATES["ends"], atoms, stops.proposed[taught], opens_sentence[stops.openers[taught]]
    )


def _learn_joints(runs: Counter[tuple[tuple[str, ...], bool, bool]], known: Vocabulary) -> Softmax | None:
    """Each run is its tokens, whether it is its sentence's last, and whether it is of the lesser source."""
    doubtful = [
        run
        for run, count in runs.items()
        if is_doubtful("".join(run[0]), run[1])
        for _ in range(min(count, _MOST_REPEATS))
    ]
    if not doubtful:
        return None
    tokens, is_last, is_lesser = zip(*doubtful, strict=True)
    joints = Joints([Proposal.of("".join(some), known) for some in tokens], np.array(is_last), known)
    token_ends = list(accumulate(map(len, chain.from_iterable(tokens))))
    is_cut = np.isin(joints.pieces.map(len, np.int64).cumsum(), token_ends)
    atoms = with_lesser(joints.atoms(is_cut), np.array(is_lesser)[joints.runs])
    return Softmax.learn_to_correct(
        TEMPLATES["joints"], atoms, joints.cuts[joints.places], is_cut[joints.places]
    )
