"""The expressions of the training data, with how often they were and were not an MWE."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Annotated, NamedTuple, Self

import numpy as np

from mwe_models.combined.candidates import Sets, Union, sets_of, short_enough
from mwe_models.combined.design import Search, ViewDesign
from mwe_models.combined.listing import Listing
from mwe_models.combined.matching import NO_MATCHES, Entries, Matcher, Matches
from mwe_models.combined.traits import Surroundings, Traits
from mwe_models.corpus.batch import Mwe
from mwe_models.features.index import KeyIndex, index_keys, look_up
from mwe_models.jit import Floats, Ints, Keys
from mwe_models.mwe.form_lexicon import commonest
from mwe_models.mwe.words import Words
from mwe_models.store import Arrays

Counts = Annotated[Floats, "yes_and_no keys"]

# Each says more of an expression's category than the one before.
_SHAPES = "sizes", "tags", "tags verb.lemma", "tags other.lemma"
# In words. A lexicon's common words meet in most sentences, and mean nothing when they are further apart.
_REACH, _WIDEST_GAP, _WIDEST_REVERSED_GAP = 8, 5, 3


def plausible_matches(listing: Listing, words: Words, around: Surroundings, design: ViewDesign) -> Matches:
    matches = listing.match(words, _narrowed(design.search))
    if not len(matches.sets):
        return matches
    traits, in_order = Traits(around, matches.sets), matches.in_usual_order
    # Out of their order, two words are mostly a noun or a pronoun before its verb. More seldom mean anything.
    is_close = traits["gaps"] <= np.where(in_order, _WIDEST_GAP, _WIDEST_REVERSED_GAP)
    is_plausible = (traits["near"] > 0) | (is_close & (in_order | (traits["sizes"] < 3)))
    return matches.select(is_plausible & (traits["verb_counts"] >= design.listed_needs_verb))


@cache
def _narrowed(search: Search) -> Search:
    return search.model_copy(update={"reach": min(search.reach, _REACH)})


def _without_articles(sets: Sets, words: Words) -> Sets:
    kept = np.where(words.has("upos", "DET")[sets], -1, sets)
    return np.take_along_axis(kept, np.argsort(kept < 0, axis=1, kind="stable"), axis=1)


class LemmaCounts(NamedTuple):
    """For each word: how often its lemma was in any MWE and how often not, and the share of the former."""

    counts: Counts
    shares: Floats


class Lexicon:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.matcher = Matcher(Entries(*(arrays[name] for name in Entries._fields)))
        self._entries, self._counted = index_keys(arrays["entry_keys"]), index_keys(arrays["count_keys"])
        # An unknown key reads the last row.
        self._categories = np.append(arrays["categories"], -1)
        self._counts = np.append(arrays["counts"], [[0, 0]], axis=0).astype(np.float32)
        self._commonest_category = np.bincount(arrays["categories"], minlength=1).argmax()

    @classmethod
    def learn(cls, words: Words, mwes: Sequence[Mwe], design: ViewDesign, listing: Listing | None) -> Self:
        categories, verb_tag, templates = design.crf.categories, design.crf.verb_tag, design.features.counted
        mwes, lemmas = short_enough(mwes), words.attributes["lemma"]
        gold, around = sets_of(mwes, words.starts), Surroundings.of(words, verb_tag)
        seen: dict[int, list[tuple[tuple[int, ...], str]]] = defaultdict(list)
        for key, mwe, places in zip(Traits(around, gold)["entry"].tolist(), mwes, gold, strict=True):
            seen[key].append((tuple(lemmas[places[places >= 0]].tolist()), mwe.category))
        usual = [
            [Counter(some).most_common(1)[0][0] for some in zip(*occurrences, strict=True)]
            for occurrences in seen.values()
        ]
        entries = Entries.of([order for order, _ in usual], Counter(lemmas.tolist()))

        listed = plausible_matches(listing, words, around, design) if listing else NO_MATCHES
        union = Union.of([gold, Matcher(entries).match(words, design.search).sets, listed.sets])
        is_mwe = np.isin(np.arange(len(union.sets)), union.rows[0])
        counted = np.ones(len(is_mwe), np.bool_)
        if listing:
            # Sources differ on articles, so *take look* is no literal use where *take a look* is marked.
            rows, bare_gold = Union.of([union.sets, _without_articles(gold, words)]).rows
            counted = is_mwe | ~np.isin(rows, bare_gold)
        traits, is_mwe = Traits(around, union.sets[counted]), is_mwe[counted]
        in_mwe = np.isin(np.arange(len(lemmas)), gold)
        # Each lemma has its own counts too, of the times that it was in any MWE.
        keys = np.concatenate([*traits.keys(templates).T, lemmas])
        outcomes = np.concatenate([np.tile(is_mwe, len(templates)), in_mwe])
        distinct, rows = np.unique(keys, return_inverse=True)
        counts = np.bincount(2 * rows + ~outcomes, minlength=2 * len(distinct)).reshape(-1, 2)
        # One literal use says little, and such keys are most of all.
        telling = (counts[:, 0] > 0) | (counts[:, 1] > 1)
        numbers = np.array([categories.index(mwe.category) for mwe in mwes], np.uint64) + np.uint64(1)
        shapes = Traits(around, gold).keys(_SHAPES).T.ravel()
        shape_keys, shape_categories = commonest(shapes, np.tile(numbers, len(_SHAPES)))
        arrays: Arrays = {
            "entry_keys": np.array(list(seen), np.uint64),
            "categories": np.array([categories.index(category) for _, category in usual], np.int16),
            "count_keys": distinct[telling],
            "counts": counts[telling].clip(max=2**16 - 1).astype(np.uint16),
            "shape_keys": shape_keys,
            "shape_categories": shape_categories.astype(np.int16) - 1,
        }
        return cls(entries._asdict() | arrays)

    def categories(self, entries: Keys) -> Ints:
        """Each entry's commonest, or -1 if training never had it."""
        return self._categories[look_up(self._entries, entries)]

    def likely_categories(self, traits: Traits) -> Ints:
        """For new expressions, that of the MWEs in training which are most like them."""
        index, shape_categories = self._shapes
        by_shape = shape_categories[look_up(index, traits.keys(_SHAPES))]
        categories = np.full(len(by_shape), self._commonest_category)
        for found in by_shape.T:
            categories = np.where(found >= 0, found, categories)
        return categories

    @cached_property
    def _shapes(self) -> tuple[KeyIndex, Ints]:
        return index_keys(self.arrays["shape_keys"]), np.append(self.arrays["shape_categories"], -1)

    def counts(self, keys: Keys) -> Counts:
        pairs = self._counts.take(look_up(self._counted, keys), axis=0)
        return pairs.transpose(keys.ndim, *range(keys.ndim)).copy()

    def of_lemmas(self, words: Words) -> LemmaCounts:
        yes, no = counts = self.counts(words.attributes["lemma"])
        return LemmaCounts(counts, (yes / (yes + no + 1)).astype(np.float64))
