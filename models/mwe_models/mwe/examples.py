"""What any MWE model needs to know of its training data."""

import numpy as np

from mwe_models.corpus.batch import Batch, Mwe
from mwe_models.corpus.files import Corpus
from mwe_models.errors import InputError
from mwe_models.jit import Bools, Ints

_RUN_SENTENCES = 20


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


def folds_of(sentences: Bools, count: int) -> Ints:
    """Folds are runs of the marked sentences, since neighbours share their topic and their MWEs."""
    return np.cumsum(sentences) // _RUN_SENTENCES % count
