"""What a user may ask of the Polish tagger."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from mwe_common.choices import Strategy

# For each ambiguous form, how often it was the right segment, and how often not.
Frequencies = dict[str, tuple[int, int]]


class Probabilities(StrEnum):
    NONE = "none"
    MARGINALS = "marginals"
    MAX_PROBS = "maxprobs"
    GUESSED = "guessedmarginals"


@dataclass(frozen=True)
class MorphOptions:
    probabilities: Probabilities = Probabilities.MARGINALS
    strategy: Strategy = Strategy.CRF
    # These two default to the model's.
    guesses: int | None = None
    frequencies: Frequencies | None = None
    smoothing: float = 1.0
    never_guess: Collection[str] = ()
    # Otherwise each graph is one sentence.
    split_sentences: bool = True
    # Otherwise they are left blank. A DAG file keeps its own.
    lemmas: bool = True
