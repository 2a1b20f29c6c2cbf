"""The expressions of the training data, with how often they were and were not an MWE."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Self

import numpy as np

from mwe_models.combined.candidates import Sets, Union, sets_of, short_enough
from mwe_models.combined.design import ViewDesign
from mwe_models.combined.listing import Listing
from mwe_models.combined.matching import NO_MATCHES, Entries, Matcher, Matches
from mwe_models.combined.traits import Traits
from mwe_models.corpus.batch import Mwe
from mwe_models.features.index import KeyIndex, index_keys, look_up
from mwe_models.jit import Floats, Ints, Keys
from mwe_models.mwe.form_lexicon import commonest
from mwe_models.mwe.words import Words
from mwe_models.store import Arrays

Counts = Annotated[Floats, "keys yes_and_no"]

# Each says more of an expression's category than the one before.
_SHAPES = "sizes", "tags", "tags verb.lemma", "tags other.lemma"
# In words. A lexicon's common words meet in most sentences, and mean nothing when they are further apart.
_REACH, _WIDEST_GAP, _WIDEST_REVERSED_GAP = 8, 5, 3


def plausible_matches(listing: Listing, words: Words, design: ViewDesign) -> Matches:
    search = design.search.model_copy(update={"reach": min(design.search.reach, _REACH)})
    matches = listing.match(words, search)
    if design.listed_needs_verb:
        is_verb = np.append(words.has("upos", design.crf.verb_tag), False)
        matches = matches.select(is_verb[matches.sets].sum(axis=1) > 0)
    traits = Traits(words, matches.sets, design.crf.verb_tag)
    is_close = traits.gaps <= np.where(matches.in_usual_order, _WIDEST_GAP, _WIDEST_REVERSED_GAP)
    is_close |= traits.near
    # Out of their order, two words are mostly a noun or a pronoun before its verb. More seldom mean anything.
    return matches.select(is_close & (matches.in_usual_order | (traits.sizes < 3) | traits.near))


def _without_articles(sets: Sets, words: Words) -> Sets:
    kept = np.where(words.has("upos", "DET")[sets], -1, sets)
    return np.take_along_axis(kept, np.argsort(kept < 0, axis=1, kind="stable"), axis=1)


class Lexicon:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.matcher = Matcher.of(Entries(*(arrays[name] for name in Entries._fields)))
        self._entries, self._counted = index_keys(arrays["entry_keys"]), index_keys(arrays["count_keys"])
        # An unknown key reads the last row.
        self._categories = np.append(arrays["categories"], -1)
        self._counts = np.append(arrays["counts"], [[0, 0]], axis=0).astype(np.float32)

    @classmethod
    def learn(cls, words: Words, mwes: Sequence[Mwe], design: ViewDesign, listing: Listing | None) -> Self:
        categories, verb_tag, templates = design.crf.categories, design.crf.verb_tag, design.features.counted
        mwes, lemmas = short_enough(mwes), words.attributes["lemma"]
        gold = sets_of(mwes, words.starts)
        seen: dict[int, list[tuple[tuple[int, ...], str]]] = defaultdict(list)
        for key, mwe, places in zip(Traits(words, gold, verb_tag).entry.tolist(), mwes, gold, strict=True):
            seen[key].append((tuple(lemmas[places[places >= 0]].tolist()), mwe.category))
        usual = [
            [Counter(some).most_common(1)[0][0] for some in zip(*occurrences, strict=True)]
            for occurrences in seen.values()
        ]
        entries = Entries.of([order for order, _ in usual], Counter(lemmas.tolist()))

        listed = plausible_matches(listing, words, design) if listing else NO_MATCHES
        union = Union.of([gold, Matcher.of(entries).match(words, design.search).sets, listed.sets])
        is_mwe = np.isin(np.arange(len(union.sets)), union.rows[0])
        counted = np.ones(len(is_mwe), np.bool_)
        if listing:
            # Sources differ on articles, so *take look* is no literal use where *take a look* is marked.
            rows, bare_gold = Union.of([union.sets, _without_articles(gold, words)]).rows
            counted = is_mwe | ~np.isin(rows, bare_gold)
        traits, is_mwe = Traits(words, union.sets[counted], verb_tag), is_mwe[counted]
        in_mwe = np.isin(np.arange(len(lemmas)), gold)
        # Each lemma has its own counts too, of the times that it was in any MWE.
        keys = np.concatenate([*map(traits.keys, templates), lemmas])
        outcomes = np.concatenate([np.tile(is_mwe, len(templates)), in_mwe])
        distinct, rows = np.unique(keys, return_inverse=True)
        counts = np.bincount(2 * rows + ~outcomes, minlength=2 * len(distinct)).reshape(-1, 2)
        # One literal use says little, and such keys are most of all.
        telling = (counts[:, 0] > 0) | (counts[:, 1] > 1)
        numbers = np.array([categories.index(mwe.category) for mwe in mwes], np.uint64) + np.uint64(1)
        shapes = np.concatenate(list(map(Traits(words, gold, verb_tag).keys, _SHAPES)))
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
        categories = np.full(len(traits.sets), np.bincount(self._categories[:-1], minlength=1).argmax())
        for template in _SHAPES:
            found = np.append(self.arrays["shape_categories"], -1)[
                look_up(self._shapes, traits.keys(template))
            ]
            categories = np.where(found >= 0, found, categories)
        return categories

    @cached_property
    def _shapes(self) -> KeyIndex:
        return index_keys(self.arrays["shape_keys"])

    def counts(self, keys: Keys) -> Counts:
        return self._counts[look_up(self._counted, keys)]
