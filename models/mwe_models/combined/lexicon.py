"""The expressions of the training data, with how often they were and were not an MWE."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np

from mwe_models.combined.candidates import Union, sets_of, short_enough
from mwe_models.combined.design import ViewDesign
from mwe_models.combined.matching import Entries, Matcher
from mwe_models.combined.traits import Traits
from mwe_models.corpus.batch import Mwe
from mwe_models.features.index import index_keys, look_up
from mwe_models.jit import Floats, Ints, Keys
from mwe_models.mwe.words import Words
from mwe_models.store import Arrays

Counts = Annotated[Floats, "keys yes_and_no"]


class Lexicon:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.matcher = Matcher.of(Entries(*(arrays[name] for name in Entries._fields)))
        self._entries, self._counted = index_keys(arrays["entry_keys"]), index_keys(arrays["count_keys"])
        # An unknown key reads the last row.
        self._categories = np.append(arrays["categories"], -1)
        self._counts = np.append(arrays["counts"], [[0, 0]], axis=0).astype(np.float32)

    @classmethod
    def learn(cls, words: Words, mwes: Sequence[Mwe], design: ViewDesign) -> Self:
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

        union = Union.of([gold, Matcher.of(entries).match(words, design.search).sets])
        traits = Traits(words, union.sets, verb_tag)
        is_mwe = np.isin(np.arange(len(union.sets)), union.rows[0])
        in_mwe = np.isin(np.arange(len(lemmas)), gold)
        # Each lemma has its own counts too, of the times that it was in any MWE.
        keys = np.concatenate([*map(traits.keys, templates), lemmas])
        outcomes = np.concatenate([np.tile(is_mwe, len(templates)), in_mwe])
        distinct, rows = np.unique(keys, return_inverse=True)
        counts = np.bincount(2 * rows + ~outcomes, minlength=2 * len(distinct)).reshape(-1, 2)
        # One literal use says little, and such keys are most of all.
        telling = (counts[:, 0] > 0) | (counts[:, 1] > 1)
        return cls(
            entries._asdict()
            | {
                "entry_keys": np.array(list(seen), np.uint64),
                "categories": np.array([categories.index(category) for _, category in usual], np.int16),
                "count_keys": distinct[telling],
                "counts": counts[telling].clip(max=2**16 - 1).astype(np.uint16),
            }
        )

    def categories(self, entries: Keys) -> Ints:
        """Each entry's commonest, or -1 if training never had it."""
        return self._categories[look_up(self._entries, entries)]

    def counts(self, keys: Keys) -> Counts:
        return self._counts[look_up(self._counted, keys)]
