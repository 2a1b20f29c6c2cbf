"""The paper's embeddings. Each maps the spellings of distinct values to a vector apiece."""

from typing import Annotated

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mwe_models.corpus.batch import distinct, run_places
from mwe_models.jit import Ints, kernel
from mwe_models.neural.batching import Padded, Ragged
from mwe_models.neural.devices import to_device
from mwe_models.neural.encoders import BiRnn
from mwe_models.neural.settings import Embedding, Layers, Pooling
from mwe_models.neural.spelling import UNKNOWN

SIZE = 100
_NARROWEST_FILTER = 2
# Spellings run through an RNN in this many groups, so that short ones are not padded to the longest.
_LENGTH_GROUPS = 3

Embedded = Annotated[Tensor, "values size"]


def build(layers: Layers, symbols: int) -> nn.Module:
    if layers.embedding == Embedding.WORD:
        return WordTable(symbols)
    if layers.embedding == Embedding.CHAR_CNN:
        return CharacterCnn(symbols, layers.widest_filter, layers.pooling)
    return CharacterRnn(
        symbols, nn.LSTM if layers.embedding == Embedding.CHAR_LSTM else nn.GRU, layers.pooling
    )


class WordTable(nn.Module):
    """A word is spelt with one symbol."""

    def __init__(self, symbols: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.1 * torch.randn(symbols, SIZE))

    def forward(self, spellings: Ragged, values: Ints) -> Embedded:
        return functional.embedding(to_device(spellings.values[values], self.table.device), self.table)


class CharacterCnn(nn.Module):
    def __init__(self, symbols: int, widest_filter: int, pooling: Pooling) -> None:
        super().__init__()
        self.characters, self.pooling = nn.Embedding(symbols, SIZE, padding_idx=UNKNOWN), pooling
        widths = range(_NARROWEST_FILTER, widest_filter + 1)
        # One bank of the widest filters, with the ends of the narrower ones masked.
        self.filters, self.widest = nn.Conv1d(SIZE, SIZE, widest_filter, bias=False), widest_filter
        self.bias = nn.Parameter(torch.zeros(SIZE))
        within = (
            torch.arange(widest_filter) < torch.tensor(widths).repeat_interleave(SIZE // len(widths))[:, None]
        )
        self.within = nn.Buffer(within[:, None], persistent=False)

    def forward(self, spellings: Ragged, values: Ints) -> Embedded:
        device, (starts, symbols) = self.characters.weight.device, spellings
        lengths = starts[values + 1] - starts[values]
        letters = np.append(symbols[run_places(starts, values)], UNKNOWN)
        # A convolution is linear in the embeddings, so filter the alphabet once, and sum look-ups in that.
        alphabet, numbers = distinct(letters, self.characters.num_embeddings)
        weights = self.filters.weight * self.within
        table = torch.einsum("ac,fcw->awf", self.characters(to_device(alphabet, device)), weights)
        rows = to_device(_spans(numbers[letters], lengths, self.widest), device)
        outputs = functional.embedding_bag(rows, table.flatten(0, 1).float(), mode="sum")
        outputs = outputs.add_(self.bias).relu_()
        return _pool(outputs, lengths, self.pooling)


class CharacterRnn(nn.Module):
    def __init__(self, symbols: int, cell: type[nn.LSTM | nn.GRU], pooling: Pooling) -> None:
        super().__init__()
        self.characters, self.pooling = nn.Embedding(symbols, SIZE, padding_idx=UNKNOWN), pooling
        self.rnn = BiRnn(cell, SIZE)

    def forward(self, spellings: Ragged, values: Ints) -> Embedded:
        device, (starts, symbols) = self.characters.weight.device, spellings
        lengths = starts[values + 1] - starts[values]
        order, outputs = lengths.argsort(kind="stable"), []
        for group in np.array_split(order, min(_LENGTH_GROUPS, len(order))):
            places, is_real = Padded.of(starts[values[group]], lengths[group])
            vectors = self.rnn(
                self.characters(to_device(symbols[places], device)), to_device(is_real, device)
            )
            outputs.append(vectors.flatten(0, 1).index_select(0, to_device(np.flatnonzero(is_real), device)))
        pooled = _pool(torch.cat(outputs), lengths[order], self.pooling)
        return pooled.index_select(0, to_device(order.argsort(), device))


@kernel
def _spans(letters: Ints, lengths: Ints, width: int) -> Annotated[Ints, "characters width"]:
    """What a filter at each character adds up: rows by letter and offset. Past the word, the letter is 0."""
    rows, stop = np.empty((lengths.sum(), width), np.int32), 0
    for length in lengths:
        stop += length
        for at in range(stop - length, stop):
            for offset in range(width):
                rows[at, offset] = (letters[at + offset] * width if at + offset < stop else 0) + offset
    return rows


def _pool(outputs: Annotated[Tensor, "characters size"], lengths: Ints, pooling: Pooling) -> Embedded:
    """Of each run of `lengths` rows."""
    mode = "max" if pooling == Pooling.MAX else "mean"
    firsts = to_device(lengths.cumsum() - lengths, outputs.device)
    return functional.embedding_bag(
        torch.arange(len(outputs), device=outputs.device), outputs, firsts, mode=mode
    )
