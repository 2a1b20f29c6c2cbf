"""The paper's embeddings. Each maps the spellings of distinct values to a vector apiece."""

from typing import Annotated

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mwe_models.corpus.batch import run_places
from mwe_models.jit import Ints
from mwe_models.neural.batching import Ragged, padded
from mwe_models.neural.encoders import BiRnn
from mwe_models.neural.settings import Embedding, Layers, Pooling

SIZE = 100
# Of a symbol that training never saw, and of padding.
UNKNOWN = 0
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
        return functional.embedding(
            torch.as_tensor(spellings.values[values], device=self.table.device), self.table
        )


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
        places = run_places(starts, values)[:, None] + np.arange(self.widest)
        in_word = places < np.repeat(starts[values + 1], lengths)[:, None]
        spans = np.where(in_word, symbols.take(places, mode="clip"), UNKNOWN)
        # A convolution is linear in the embeddings, so filter the alphabet once, and sum look-ups in that.
        alphabet, spans = np.unique(spans, return_inverse=True)
        weights = self.filters.weight * self.within
        table = torch.einsum(
            "ac,fcw->awf", self.characters(torch.as_tensor(alphabet, device=device)), weights
        )
        rows = torch.as_tensor(spans * self.widest + np.arange(self.widest), device=device)
        outputs = functional.embedding_bag(rows, table.flatten(0, 1).float(), mode="sum")
        outputs = functional.relu(outputs + self.bias)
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
            places, real = padded(starts[values[group]], lengths[group])
            is_real = torch.as_tensor(real, device=device)
            outputs.append(
                self.rnn(self.characters(torch.as_tensor(symbols[places], device=device)), is_real)[is_real]
            )
        return _pool(torch.cat(outputs), lengths[order], self.pooling)[order.argsort()]


def _pool(outputs: Annotated[Tensor, "characters size"], lengths: Ints, pooling: Pooling) -> Embedded:
    """Of each run of `lengths` rows."""
    mode = "max" if pooling == Pooling.MAX else "mean"
    firsts = torch.as_tensor(lengths.cumsum() - lengths, device=outputs.device)
    return functional.embedding_bag(
        torch.arange(len(outputs), device=outputs.device), outputs, firsts, mode=mode
    )
