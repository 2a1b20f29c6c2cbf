"""Sentences into batches, and long ones into windows. A *token* is a word, or else a subword."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Annotated, NamedTuple, TypeVar

import numpy as np
import torch

from mwe_common.errors import UnavailableError
from mwe_models.corpus.batch import offsets_of, run_places
from mwe_models.jit import Bools, Ints
from mwe_models.neural.devices import is_out_of_memory

Result = TypeVar("Result")
_SMALLEST_BUDGET = 32
# For each real token.
_MOST_PADDING = 0.13
# Of the budget. A batch has a fixed cost, and the budget is higher where that is.
_LEAST_SAVING = 1 / 128


class Ragged(NamedTuple):
    """Row r is values[starts[r]:starts[r + 1]]."""

    starts: Ints
    values: Ints

    @classmethod
    def of(cls, rows: list[list[int]]) -> "Ragged":
        return cls(offsets_of(list(map(len, rows))), np.fromiter(chain.from_iterable(rows), np.int64))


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


class Padded(NamedTuple):
    """Runs of places as the rows of a matrix. Padding repeats a row's last."""

    places: Annotated[Ints, "rows positions"]
    is_real: Annotated[Bools, "rows positions"]

    @classmethod
    def of(cls, firsts: Ints, lengths: Ints) -> "Padded":
        steps = np.arange(lengths.max())
        return cls(firsts[:, None] + np.minimum(steps, lengths[:, None] - 1), steps < lengths[:, None])


class Windows(NamedTuple):
    firsts: Annotated[Ints, "windows"]
    lengths: Annotated[Ints, "windows"]
    # The window that answers for each word, and the word's position in it.
    owners: Annotated[Ints, "words"]
    positions: Annotated[Ints, "words"]

    @classmethod
    def over(cls, tokens: Tokens, sentences: Ints, size: int) -> "Windows":
        """They overlap by half, so a token has a quarter of one on each side, or else its sentence's end."""
        first_words, lengths = tokens.sentence_words[sentences], tokens.lengths[sentences]
        firsts, stride, slack = tokens.word_tokens[first_words], size // 2, np.maximum(lengths - size, 0)
        counts = 1 - (-slack // stride)
        starts = offsets_of(counts)
        of_window = np.repeat(np.arange(len(counts)), counts)
        shifts = np.minimum((np.arange(starts[-1]) - starts[of_window]) * stride, slack[of_window])

        of_word = np.repeat(np.arange(len(counts)), tokens.sentence_words[sentences + 1] - first_words)
        in_sentence = tokens.word_tokens[run_places(tokens.sentence_words, sentences)] - firsts[of_word]
        owners = starts[of_word] + np.clip((in_sentence - size // 4) // stride, 0, counts[of_word] - 1)
        return cls(
            firsts[of_window] + shifts,
            np.minimum(lengths, size)[of_window],
            owners,
            in_sentence - shifts[owners],
        )

    def in_batches(self, max_tokens: int) -> tuple[list[Padded], Annotated[Ints, "words"]]:
        """With each word's place among the positions of all batches, laid end to end."""
        groups = by_length(np.arange(len(self.lengths)), self.lengths, max_tokens)
        groups = _with_little_padding(groups, self.lengths, max_tokens * _LEAST_SAVING)
        batches = [Padded.of(self.firsts[some], self.lengths[some]) for some in groups]
        widths = np.repeat([batch.places.shape[1] for batch in batches], list(map(len, groups)))
        row_starts = np.empty(len(widths), np.int64)
        row_starts[np.concatenate(groups)] = offsets_of(widths)[:-1]
        return batches, row_starts[self.owners] + self.positions


def by_length(sentences: Ints, lengths: Ints, max_tokens: int) -> list[Ints]:
    """Batches of similar sentences, each within the budget when padded. One that is over it goes alone."""
    order = sentences[np.argsort(-lengths[sentences], kind="stable")]
    batches, done = [], 0
    while done < len(order):
        batches.append(order[done : done + max(max_tokens // lengths[order[done]], 1)])
        done += len(batches[-1])
    return batches


def _with_little_padding(batches: list[Ints], lengths: Ints, least_saving: float) -> list[Ints]:
    """Cut them where that saves most, while the padding is too much and a cut is worth a further batch."""
    order, cuts = np.concatenate(batches), offsets_of(list(map(len, batches)))
    lengths = lengths[order]
    while True:
        padding = np.repeat(lengths[cuts[:-1]], np.diff(cuts)) - lengths
        savings = padding * (np.repeat(cuts[1:], np.diff(cuts)) - np.arange(len(order)))
        if padding.sum() <= _MOST_PADDING * lengths.sum() or savings.max() < least_saving:
            return np.split(order, cuts[1:-1])
        cuts = np.sort(np.append(cuts, savings.argmax()))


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
