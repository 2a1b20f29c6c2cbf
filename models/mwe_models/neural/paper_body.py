"""The paper's first two layers: embeddings of form, lemma and tag, and an encoder over them."""

import json
from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
import torch
from torch import Tensor, nn

from mwe_models.corpus.batch import NO_VALUE, Batch, Column
from mwe_models.corpus.folding import fold
from mwe_models.jit import Bools, Ints
from mwe_models.neural import embeddings, encoders
from mwe_models.neural.batching import Ragged, Tokens
from mwe_models.neural.network import Body
from mwe_models.neural.settings import Embedding, Layers

# Symbols of more than one character, which no word has.
_START, _END = "<w>", "</w>"
# Of a longer word, this many characters from each end are read.
_END_CHARACTERS = 16
# Training hides some words, to prepare for unknown ones, and the lemmas and tags of some sentences.
_HIDDEN_WORDS, _HIDDEN_COLUMNS = 0.05, 0.1


class PaperBody(Body):
    window = 128

    def __init__(self, layers: Layers, symbols: dict[str, list[str]], tags: list[str]) -> None:
        """`symbols` has each column's characters, or for word-level embeddings its values."""
        super().__init__()
        self.layers, self.symbols, self.tags = layers, symbols, tags
        self.columns, self.size = list(symbols), embeddings.SIZE * len(symbols)
        self._numbers = {
            column: {symbol: number for number, symbol in enumerate(some, 1)}
            for column, some in symbols.items()
        }
        self.embeddings = nn.ModuleList(embeddings.build(layers, len(some) + 1) for some in symbols.values())
        self.norm = nn.LayerNorm(self.size)
        self.encoder = encoders.build(layers, self.size)
        self.dropout = nn.Dropout(encoders.DROPOUT)

    @classmethod
    def learn(cls, layers: Layers, batch: Batch, words: Ints, columns: Sequence[str]) -> Self:
        """Untrained, with the symbols of some of the batch's words."""
        values = {
            name: sorted(set(_looked_up(_column(batch, name).select(words))) - {""}) for name in columns
        }
        tags = values.get("UPOS", [])
        if layers.embedding == Embedding.WORD:
            return cls(layers, values, tags)
        alphabet = sorted({character for some in values.values() for value in some for character in value})
        return cls(layers, dict.fromkeys(columns, [_START, _END, *alphabet]), tags)  # noqa: RUF024

    @classmethod
    def from_description(cls, description: bytes) -> Self:
        layers, symbols, tags = json.loads(description)
        return cls(Layers(**layers), symbols, tags)

    def describe(self) -> bytes:
        return json.dumps([vars(self.layers), self.symbols, self.tags]).encode()

    def lacking(self, batch: Batch) -> dict[str, Bools]:
        lacking = {"LEMMA": batch.lacking()["LEMMA"], "UPOS": ~batch.most_words(self._known_tags(batch))}
        return {column: sentences for column, sentences in lacking.items() if column in self.columns}

    def read(self, batch: Batch) -> Tokens:
        """Id 0 is a missing value. So is a tag that training never saw, which is worse than none."""
        ids, spellings = [], []
        for name in self.columns:
            column = _column(batch, name)
            distinct = Column.of(["", *_looked_up(column)])
            ids.append(distinct.ids[1:][column.ids] * (self._known_tags(batch) if name == "UPOS" else 1))
            spellings.append(Ragged.of([self._spell(name, value) for value in distinct.values]))
        return Tokens(batch.starts, np.arange(batch.word_count + 1), np.stack(ids, axis=1), spellings)

    def forward(
        self, tokens: Tokens, places: Annotated[Ints, "windows positions"], is_real: Tensor
    ) -> Tensor:
        ids = tokens.ids[places]
        if self.training:
            is_word, is_optional = np.array([(name != "UPOS", name != "FORM") for name in self.columns]).T
            ids[(torch.rand(*places.shape, 1).numpy() < _HIDDEN_WORDS) & is_word] = 0
            ids *= ~((torch.rand(len(places), 1, 1).numpy() < _HIDDEN_COLUMNS) & is_optional)
        vectors = []
        for number, (embedding, spellings) in enumerate(zip(self.embeddings, tokens.spellings, strict=True)):
            distinct, rows = np.unique(ids[..., number], return_inverse=True)
            table = embedding(spellings, distinct)
            vectors.append(nn.functional.embedding(torch.as_tensor(rows, device=table.device), table))
        return self.dropout(self.encoder(self.dropout(self.norm(torch.cat(vectors, 2))), is_real))

    def _spell(self, column: str, value: str) -> list[int]:
        if self.layers.embedding == Embedding.WORD:
            symbols = [value]
        else:
            symbols = [_START, *value[:_END_CHARACTERS], *value[_END_CHARACTERS:][-_END_CHARACTERS:], _END]
        return [self._numbers[column].get(symbol, embeddings.UNKNOWN) for symbol in symbols]

    def _known_tags(self, batch: Batch) -> Bools:
        return batch.upos.map(lambda tag: fold(tag) in self.tags, np.bool_)


def _column(batch: Batch, name: str) -> Column:
    return {"FORM": batch.form, "LEMMA": batch.lemma, "UPOS": batch.upos}[name]


def _looked_up(column: Column) -> list[str]:
    return ["" if value in NO_VALUE else fold(value) for value in column.values]
