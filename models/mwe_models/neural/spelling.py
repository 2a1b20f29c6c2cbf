"""Values as the symbols that their embeddings read, numbered from 1. No Python runs for each value."""

from itertools import count, repeat

import numpy as np

from mwe_models.corpus.batch import offsets_of
from mwe_models.jit import Ints, kernel
from mwe_models.neural.batching import Ragged

# Of a symbol that training never saw, and of padding.
UNKNOWN = 0
# Symbols of more than one character, which no word has.
START, END = "<w>", "</w>"
# Of a longer word, this many characters from each end are read.
_END_CHARACTERS = 16


class ByWord:
    """A value is one symbol."""

    def __init__(self, symbols: list[str]) -> None:
        self._numbers = dict(zip(symbols, count(1)))

    def spell(self, values: list[str]) -> Ragged:
        numbers = np.fromiter(map(self._numbers.get, values, repeat(UNKNOWN)), np.int64)
        return Ragged(np.arange(len(values) + 1), numbers)


class ByCharacter:
    def __init__(self, symbols: list[str]) -> None:
        self._ends = symbols.index(START) + 1, symbols.index(END) + 1
        known = {ord(symbol): number for number, symbol in enumerate(symbols, 1) if len(symbol) == 1}
        # By code point. The last stands for all higher ones.
        self._numbers = np.full(max(known, default=0) + 2, UNKNOWN)
        self._numbers[list(known)] = list(known.values())

    def spell(self, values: list[str]) -> Ragged:
        points = np.frombuffer("".join(values).encode("utf-32-le", "surrogatepass"), "<u4")
        starts = offsets_of(np.fromiter(map(len, values), np.int64))
        return Ragged(*_between_ends(starts, self._numbers.take(points, mode="clip"), *self._ends))


@kernel
def _between_ends(starts: Ints, characters: Ints, start_symbol: int, end_symbol: int) -> tuple[Ints, Ints]:
    new_starts, symbols = (
        np.zeros(len(starts), np.int64),
        np.empty(len(characters) + 2 * len(starts), np.int64),
    )
    for value in range(len(starts) - 1):
        start, stop, done = starts[value], starts[value + 1], new_starts[value] + 1
        for at in range(start, stop):
            if at < start + _END_CHARACTERS or at >= stop - _END_CHARACTERS:
                symbols[done] = characters[at]
                done += 1
        symbols[new_starts[value]], symbols[done] = start_symbol, end_symbol
        new_starts[value + 1] = done + 1
    return new_starts, symbols[: new_starts[-1]]
