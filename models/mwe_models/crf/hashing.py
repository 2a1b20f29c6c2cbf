"""Features as 64-bit keys. Stored models hold these keys, so both hash functions are part of their format."""

from collections.abc import Iterable, Sequence
from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.jit import Bytes, Ints, Keys, kernel

_FNV_START = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)
GOLDEN = np.uint64(0x9E3779B97F4A7C15)

# An atom with this value, or a feature with this key, is not there.
ABSENT = np.uint64(0)


def hash_strings(strings: Iterable[str]) -> Keys:
    """FNV-1a of each string's UTF-8."""
    encoded = [string.encode() for string in strings]
    lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
    return _fnv(np.frombuffer(b"".join(encoded), np.uint8), lengths)


@kernel
def _fnv(data: Bytes, lengths: Ints) -> Keys:
    keys = np.empty(len(lengths), np.uint64)
    start = 0
    for index, length in enumerate(lengths):
        key = _FNV_START
        for at in range(start, start + length):
            key = (key ^ np.uint64(data[at])) * _FNV_PRIME
        keys[index] = key
        start += length
    return keys


def combine(first: Keys, second: Keys) -> Keys:
    mixed = (first * GOLDEN ^ second) * GOLDEN
    return mixed ^ (mixed >> np.uint64(32))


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
    for template, seed in enumerate(templates.seeds):
        out = keys[template]
        for row in range(len(out)):
            out[row] = seed
        for column in templates.atoms[template]:
            if column >= 0:
                values = atoms[column]
                for row in range(len(out)):
                    mixed = (out[row] ^ values[row]) * GOLDEN
                    present = (out[row] != ABSENT) & (values[row] != ABSENT)
                    out[row] = mixed ^ (mixed >> np.uint64(32)) if present else ABSENT
        if templates.ascending[template]:
            first, second = atoms[templates.atoms[template, 0]], atoms[templates.atoms[template, 1]]
            for row in range(len(out)):
                out[row] = out[row] if first[row] <= second[row] else ABSENT
    return keys


class KeyIndex(NamedTuple):
    """Finds a key's place in `keys`, by open addressing. Nothing collides: an unknown key is not found."""

    keys: Keys
    slots: Ints


@kernel
def index_keys(keys: Keys) -> KeyIndex:
    size = 2
    while size < 4 * len(keys):
        size *= 2
    slots = np.full(size, -1, np.int32)
    for place, key in enumerate(keys):
        slot = np.int64(key >> np.uint64(24)) & (size - 1)
        while slots[slot] >= 0:
            slot = (slot + 1) & (size - 1)
        slots[slot] = place
    return KeyIndex(keys, slots)


def look_up(index: KeyIndex, keys: Keys) -> Ints:
    """Each key's place in the index, or -1, in an array of the same shape."""
    return _look_up(index, keys.ravel()).reshape(keys.shape)


@kernel
def _look_up(index: KeyIndex, keys: Keys) -> Ints:
    known, slots = index
    places = np.empty(len(keys), np.int32)
    for at, key in enumerate(keys):
        slot = np.int64(key >> np.uint64(24)) & (len(slots) - 1)
        while slots[slot] >= 0 and known[slots[slot]] != key:
            slot = (slot + 1) & (len(slots) - 1)
        places[at] = slots[slot]
    return places
