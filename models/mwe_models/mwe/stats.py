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
            members: dict[str, set[int]] = defaultdict(set)
            for mwe in here:
                members[mwe.category].update(mwe.indexes)
            together = {category: neighbours(shape, words) for category, words in members.items()}
            for mwe in here:
                if spread(neighbours(shape, mwe.indexes), mwe.indexes[:1]) == [mwe.indexes]:
                    own = set(mwe.indexes)
                    is_isolated = all(own.issuperset(together[mwe.category][index]) for index in own)
                    counts[mwe.category][f"connected{suffix}"] += 1
                    counts[mwe.category][f"isolated{suffix}"] += is_isolated
    return dict(sorted(counts.items()))
