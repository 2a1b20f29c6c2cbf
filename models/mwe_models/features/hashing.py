"""Features as 64-bit keys. Stored models hold these keys, so both hash functions are part of their format."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

import numpy as np

from mwe_models.jit import Bytes, Ints, Keys, kernel, leaf_kernel

# The key of the empty string.
EMPTY = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)
GOLDEN = np.uint64(0x9E3779B97F4A7C15)

_WHOLE = slice(None)
_ROWS_AT_ONCE = 128

# An atom with this value, or a feature with this key, is not there.
ABSENT = np.uint64(0)


def hash_strings(strings: Iterable[str]) -> Keys:
    """FNV-1a of each string's UTF-8."""
    return hash_parts(list(strings), _WHOLE)[0]


def hash_parts(strings: list[str], *parts: slice) -> Annotated[Keys, "parts strings"]:
    """The same of each string's first or last few characters: `[:n]` or `[-n:]`."""
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    data = np.frombuffer("".join(strings).encode(), np.uint8)
    keys = np.empty((len(parts), len(strings)), np.uint64)
    for row, part in enumerate(parts):
        _fnv(data, lengths, part.stop or len(data), -(part.start or -len(data)), keys[row])
    return keys


@lru_cache(2**10)
def key_of(name: str) -> np.uint64:
    return hash_strings([name])[0]


@leaf_kernel
def _fnv(data: Bytes, lengths: Ints, first: int, last: int, keys: Keys) -> None:
    at = 0
    for index in range(len(lengths)):
        key = EMPTY
        for character in range(lengths[index]):
            is_wanted = lengths[index] - last <= character < first
            # All but a character's first byte are 10xxxxxx.
            while True:
                key = (key ^ np.uint64(data[at])) * _FNV_PRIME if is_wanted else key
                at += 1
                if at == len(data) or data[at] >> 6 != 2:
                    break
        keys[index] = key


def combine(first: Keys, second: Keys) -> Keys:
    mixed = (first * GOLDEN ^ second) * GOLDEN
    return mixed ^ (mixed >> np.uint64(32))


# The same of two single keys, for kernels.
combine_two: Callable[[Any, Any], Any] = leaf_kernel(combine)


class Templates(NamedTuple):
    """Template t joins seeds[t] with the columns atoms[t] of a row, up to the first -1.

    An `ascending` template fires only if its first atom is not above its second. Two of them with one
    seed and their atoms swapped make a feature of an unordered pair.
    """

    seeds: Annotated[Keys, "templates"]
    atoms: Annotated[Ints, "templates arity"]
    ascending: Annotated[Ints, "templates"]

    @classmethod
    def of(
        cls, names: Sequence[str], atoms: Sequence[Sequence[int]], ascending: Sequence[bool] = ()
    ) -> "Templates":
        columns = np.full((len(atoms), max(map(len, atoms))), -1)
        for row, some in zip(columns, atoms, strict=True):
            row[: len(some)] = some
        return cls(hash_strings(names), columns, np.array(ascending or [False] * len(atoms), np.int64))


@kernel
def feature_keys(
    templates: Templates, atoms: Annotated[Keys, "atoms rows"]
) -> Annotated[Keys, "templates rows"]:
    keys = np.empty((len(templates.seeds), atoms.shape[1]), np.uint64)
    for template in range(len(keys)):
        fill_keys(templates, template, atoms, 0, keys[template])
    return keys


@kernel
def feature_keys_by_row(
    templates: Templates, atoms: Annotated[Keys, "atoms rows"]
) -> Annotated[Keys, "rows templates"]:
    """A few rows at a time, so that they are turned round in the cache."""
    keys = np.empty((atoms.shape[1], len(templates.seeds)), np.uint64)
    column = np.empty(_ROWS_AT_ONCE, np.uint64)
    for first in range(0, len(keys), _ROWS_AT_ONCE):
        count = min(_ROWS_AT_ONCE, len(keys) - first)
        for template in range(keys.shape[1]):
            fill_keys(templates, template, atoms, first, column[:count])
            for row in range(count):
                keys[np.uint64(first + row), template] = column[row]
    return keys


@leaf_kernel
def fill_keys(templates: Templates, template: int, atoms: Keys, first: int, keys: Keys) -> None:
    """One template's keys, for the rows from `first` on."""
    seeds, columns, ascending = templates
    for row in range(len(keys)):
        keys[row] = seeds[template]
    for column in columns[template]:
        if column >= 0:
            values = atoms[column, first:]
            for row in range(len(keys)):
                mixed = (keys[row] ^ values[row]) * GOLDEN
                present = (keys[row] != ABSENT) & (values[row] != ABSENT)
                keys[row] = mixed ^ (mixed >> np.uint64(32)) if present else ABSENT
    if ascending[template]:
        lower, upper = atoms[columns[template, 0], first:], atoms[columns[template, 1], first:]
        for row in range(len(keys)):
            keys[row] = keys[row] if lower[row] <= upper[row] else ABSENT
