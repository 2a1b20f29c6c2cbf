"""How a corpus's MWEs lie in its sentences and trees, as the TRAVERSAL slides count it."""

from collections import Counter, defaultdict
from itertools import groupby
from operator import attrgetter

from mwe_models.corpus.batch import Batch, Mwe
from mwe_models.crf import tree
from mwe_models.mwe.labels import neighbours, spread
from mwe_models.mwe.words import Words
from mwe_models.scoring.parseme import is_continuous

SHARES = ("continuous", "connected", "connected_lifted", "isolated", "isolated_lifted")


def count_shapes(batch: Batch, mwes: list[Mwe]) -> dict[str, Counter[str]]:
    """For each category, its `mwes`, and how many have each property in SHARES.

    A connected MWE is *isolated* if no other word of an MWE of its category is adjacent to it. Words
    without a tree are all roots, and so adjacent to their neighbours in the sentence.
    """
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    lifted = Words.tags_of(batch, ["DEPREL"]).with_case_lifted().parents
    for sentence, group in groupby(sorted(mwes), attrgetter("sentence")):
        here = list(group)
        for mwe in here:
            counts[mwe.category].update(mwes=1, continuous=int(is_continuous(mwe)))
        for suffix, parents in (("", batch.parents), ("_lifted", lifted)):
            shape = tree.from_parents(parents[batch.starts[sentence] : batch.starts[sentence + 1]])
            for mwe in here:
                others = {
                    i
                    for other in here
                    if other is not mwe and other.category == mwe.category
                    for i in other.indexes
                }
                alone, together = neighbours(shape, mwe.indexes), neighbours(shape, {*mwe.indexes, *others})
                if spread(alone, mwe.indexes[:1]) == [mwe.indexes]:
                    counts[mwe.category][f"connected{suffix}"] += 1
                    counts[mwe.category][f"isolated{suffix}"] += spread(together, mwe.indexes[:1]) == [
                        mwe.indexes
                    ]
    return dict(sorted(counts.items()))
