"""Sentences into batches, and long ones into windows. A *token* is a word, or else a subword."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple, TypeVar

import numpy as np
import torch

from mwe_common.errors import UnavailableError
from mwe_models.corpus.batch import offsets_of
from mwe_models.jit import Bools, Ints
from mwe_models.neural.devices import is_out_of_memory

Result = TypeVar("Result")
_SMALLEST_BUDGET = 32


class Ragged(NamedTuple):
    """Row r is values[starts[r]:starts[r + 1]]."""

    starts: Ints
    values: Ints

    @classmethod
    def of(cls, rows: list[list[int]]) -> "Ragged":
        values = np.array([value for row in rows for value in row], np.int64)
        return cls(offsets_of([len(row) for row in rows]), values)


@dataclass(frozen=True)
class Tokens:
    """A batch as a network reads it."""

    sentence_words: Annotated[Ints, "sentences+1"]
    # Where each word's tokens start. The first stands for the word.
    word_tokens: Annotated[Ints, "words+1"]
    ids: Annotated[Ints, "tokens columns"]
    # For each column, the symbols that spell each id.
    spellings: list[Ragged]

    @cached_property
    def lengths(self) -> Annotated[Ints, "sentences"]:
        return np.diff(self.word_tokens[self.sentence_words])


def padded(firsts: Ints, lengths: Ints) -> tuple[Ints, Bools]:
    """Runs of places as the rows of a matrix, and where those are real. Padding repeats a row's last."""
    steps = np.arange(lengths.max())
    return firsts[:, None] + np.minimum(steps, lengths[:, None] - 1), steps < lengths[:, None]


class Windows(NamedTuple):
    firsts: Annotated[Ints, "windows"]
    lengths: Annotated[Ints, "windows"]
    # The window that answers for each of the tokens asked about.
    owners: Annotated[Ints, "sentences words"]

    @classmethod
    def over(
        cls, firsts: Ints, lengths: Ints, size: int, asked: Annotated[Ints, "sentences words"]
    ) -> "Windows":
        """They overlap by half, so a token has a quarter of one on each side, or else its sentence's end."""
        stride, slack = size // 2, np.maximum(lengths - size, 0)
        counts = 1 - (-slack // stride)
        starts = offsets_of(counts)
        sentences = np.repeat(np.arange(len(counts)), counts)
        shifts = np.minimum((np.arange(starts[-1]) - starts[sentences]) * stride, slack[sentences])
        nearest = np.clip((asked - firsts[:, None] - size // 4) // stride, 0, counts[:, None] - 1)
        return cls(
            firsts[sentences] + shifts, np.minimum(lengths, size)[sentences], starts[:-1, None] + nearest
        )


def by_length(sentences: Ints, lengths: Ints, max_tokens: int) -> list[Ints]:
    """Batches of similar sentences, each within the budget when padded. One that is over it goes alone."""
    order = sentences[np.argsort(-lengths[sentences], kind="stable")]
    batches, done = [], 0
    while done < len(order):
        batches.append(order[done : done + max(max_tokens // lengths[order[done]], 1)])
        done += len(batches[-1])
    return batches


@dataclass
class Budget:
    max_tokens: int

    def run(self, work: Callable[[int], Result]) -> Result:
        """Do work that takes the budget. Out of memory, halve it and start again."""
        while True:
            try:
                return work(self.max_tokens)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if self.max_tokens <= _SMALLEST_BUDGET:
                    raise UnavailableError(
                        "the GPU is out of memory even for one sentence; free some, or give --device cpu"
                    ) from None
            # Outside the handler, whose traceback holds the tensors.
            self.max_tokens //= 2
            torch.cuda.empty_cache()
