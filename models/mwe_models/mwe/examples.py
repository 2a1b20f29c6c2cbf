"""What any MWE model needs to know of its training data."""

from collections import Counter

import numpy as np

from mwe_common.errors import InputError
from mwe_models.corpus.batch import NO_VALUE, Batch, Mwe
from mwe_models.corpus.files import Corpus
from mwe_models.jit import Bools, Ints

RUN_SENTENCES = 20
_ONE_WORD_SHARE = 0.05


def check_examples(corpus: Corpus, taught: Bools, is_dev: Bools) -> None:
    if not any(taught[mwe.sentence] for mwe in corpus.mwes):
        raise InputError(
            "the training data has no annotated MWE. Expected codes such as 1:VID in the PARSEME:MWE"
            " column, and `*` on the other words: `_` leaves a sentence unannotated"
        )
    dev = is_dev & corpus.annotated_sentences()
    if is_dev.any() and not any(dev[mwe.sentence] for mwe in corpus.mwes):
        raise InputError("the dev data has no annotated MWE, so nothing can be tuned on it")


def columns_of(batch: Batch, mwes: list[Mwe]) -> list[str]:
    """A column that most examples lack would make a model that is weak with it."""
    examples = [mwe.sentence for mwe in mwes]
    return ["FORM", *(name for name, lacks in batch.lacking().items() if lacks[examples].mean() <= 0.5)]


def columns_and_trees(batch: Batch, mwes: list[Mwe]) -> tuple[list[str], Bools]:
    """The columns that a model with a tree CRF reads, and the sentences whose trees can teach that."""
    columns = columns_of(batch, mwes)
    on_tree = batch.has_tree & ("HEAD" in columns) & ~(batch.lacking()["DEPREL"] & ("DEPREL" in columns))
    if not any(on_tree[mwe.sentence] for mwe in mwes):
        columns = [name for name in columns if name not in ("HEAD", "DEPREL")]
    return columns, on_tree


def verb_tag_of(batch: Batch, mwes: list[Mwe]) -> str:
    """VERB, or in another tagset the tag that the most MWEs have: every verbal MWE has a verb."""
    tags = Counter(
        tag
        for mwe in mwes
        for tag in sorted({batch.upos[batch.starts[mwe.sentence] + index] for index in mwe.indexes})
        if tag not in NO_VALUE
    )
    return "VERB" if "VERB" in tags or not tags else tags.most_common(1)[0][0]


def one_word_categories(mwes: list[Mwe]) -> list[str]:
    totals = Counter(mwe.category for mwe in mwes)
    one_word = Counter(mwe.category for mwe in mwes if len(mwe.indexes) == 1)
    return sorted(name for name, count in one_word.items() if count > _ONE_WORD_SHARE * totals[name])


def mwes_within(mwes: list[Mwe], sentences: Bools) -> list[Mwe]:
    """Those of the marked sentences, which are numbered anew."""
    numbers = (np.cumsum(sentences) - 1).tolist()
    return [mwe._replace(sentence=numbers[mwe.sentence]) for mwe in mwes if sentences[mwe.sentence]]


def folds_of(sentences: Bools, count: int, run: int = RUN_SENTENCES) -> Ints:
    """Folds are runs of the marked sentences, since neighbours share their topic and their MWEs."""
    return np.cumsum(sentences) // run % count
