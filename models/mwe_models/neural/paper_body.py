"""The paper's first two layers: embeddings of form, lemma and tag, and an encoder over them."""

import json
from collections.abc import Iterator, Sequence
from typing import Annotated, Self

import numpy as np
import torch
from torch import Tensor, nn

from mwe_models.corpus.batch import Batch, Column, distinct
from mwe_models.corpus.folding import fold
from mwe_models.jit import Bools, Ints
from mwe_models.neural import embeddings, encoders, spelling
from mwe_models.neural.batching import Padded, Tokens
from mwe_models.neural.devices import to_device
from mwe_models.neural.network import Body
from mwe_models.neural.settings import Embedding, Layers

# Training hides some words, to prepare for unknown ones, and the lemmas and tags of some sentences.
_HIDDEN_WORDS, _HIDDEN_COLUMNS = 0.05, 0.1


class PaperBody(Body):
    window, is_large = 128, False

    def __init__(self, layers: Layers, symbols: dict[str, list[str]], tags: list[str]) -> None:
        """`symbols` has each column's characters, or for word-level embeddings its values."""
        super().__init__()
        self.layers, self.symbols, self.tags = layers, symbols, tags
        self.columns, self.size = list(symbols), embeddings.SIZE * len(symbols)
        speller = spelling.ByWord if layers.embedding == Embedding.WORD else spelling.ByCharacter
        self._spellers = [speller(some) for some in symbols.values()]
        self.embeddings = nn.ModuleList(embeddings.build(layers, len(some) + 1) for some in symbols.values())
        self.norm = nn.LayerNorm(self.size)
        self.encoder = encoders.build(layers, self.size)
        self.dropout = encoders.Dropout()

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
        return cls(layers, dict.fromkeys(columns, [spelling.START, spelling.END, *alphabet]), tags)  # noqa: RUF024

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
        for name, speller in zip(self.columns, self._spellers, strict=True):
            column = _column(batch, name)
            values = Column.of(["", *_looked_up(column)])
            ids.append(values.ids[1:][column.ids] * (self._known_tags(batch) if name == "UPOS" else 1))
            spellings.append(speller.spell(values.values))
        return Tokens(batch.starts, np.arange(batch.word_count + 1), np.stack(ids, axis=1), spellings)

    def forward(self, tokens: Tokens, batches: list[Padded], max_tokens: int) -> Iterator[Tensor]:
        ids = np.concatenate([self._partly_hidden(tokens.ids[places]) for places, _ in batches])
        table, rows = self._embedded(tokens, ids, max_tokens)
        sizes = [places.size for places, _ in batches]
        for batch, own_rows in zip(batches, to_device(rows, table.device).split(sizes), strict=True):  # type: ignore[no-untyped-call]
            vectors = nn.functional.embedding(own_rows, table).view(*batch.places.shape, self.size)
            is_real = to_device(batch.is_real, table.device)
            yield self.dropout(self.encoder(self.dropout(self.norm(vectors)), is_real))

    def _partly_hidden(
        self, ids: Annotated[Ints, "rows positions columns"]
    ) -> Annotated[Ints, "places columns"]:
        if self.training:
            is_word, is_optional = np.array([(name != "UPOS", name != "FORM") for name in self.columns]).T
            ids *= ~((torch.rand(*ids.shape[:2], 1).numpy() < _HIDDEN_WORDS) & is_word)
            ids *= ~((torch.rand(len(ids), 1, 1).numpy() < _HIDDEN_COLUMNS) & is_optional)
        return ids.reshape(-1, len(self.columns))

    def _embedded(
        self, tokens: Tokens, ids: Annotated[Ints, "places columns"], at_once: int
    ) -> tuple[Tensor, Ints]:
        """A vector for each distinct value of each column, and the ids as rows of that table."""
        tables: list[Tensor] = []
        rows = np.empty_like(ids)
        for number, (embedding, spellings) in enumerate(zip(self.embeddings, tokens.spellings, strict=True)):
            values, places = distinct(ids[:, number], len(spellings.starts) - 1)
            rows[:, number] = places[ids[:, number]] + sum(map(len, tables))
            tables += [
                embedding(spellings, values[at : at + at_once]) for at in range(0, len(values), at_once)
            ]
        return torch.cat(tables), rows

    def _known_tags(self, batch: Batch) -> Bools:
        return batch.upos.map(lambda tag: fold(tag) in self.tags, np.bool_)


def _column(batch: Batch, name: str) -> Column:
    return {"FORM": batch.form, "LEMMA": batch.lemma, "UPOS": batch.upos}[name]


def _looked_up(column: Column) -> list[str]:
    values = column.folded.copy()
    for place in column.blanks:
        values[place] = ""
    return values
