"""What a user chooses about training a `dag-crf` model."""

from dataclasses import dataclass
from enum import StrEnum


class MorphFormat(StrEnum):
    DAG = "dag"
    CONLLU = "conllu"


@dataclass(frozen=True)
class DagCrfSettings:
    tiers: tuple[list[str], list[str]] | None = None
    dictionary: str | None = None
    guesses: int = 10
    epochs: int = 4
    learning_rate: float = 0.08
    seed: int = 0
