"""Finding keys with no branch to mispredict, by a perfect hash ("hash and displace").

Keys fall into small buckets. Each bucket has a *pilot*, under which its keys land in slots of their own.
"""

import secrets
from typing import Annotated, NamedTuple

import numpy as np

from mwe_models.features.hashing import GOLDEN, Templates, fill_keys
from mwe_models.jit import Ints, Keys, leaf_kernel

# Few enough for their keys to stay in the nearest cache.
_ROWS_AT_ONCE = 1024


class KeyIndex(NamedTuple):
    keys: Keys
    # Odd and random, so that no list of words can be made to fill one bucket. No result depends on it.
    multiplier: Annotated[Keys, "1"]
    pilots: Keys
    # Each has a place in `keys`, or -1.
    slots: Ints


def index_keys(keys: Keys) -> KeyIndex:
    """Of equal keys, the first is found."""
    size = 2 ** (len(keys) + len(keys) // 4).bit_length()
    pilots, slots = np.zeros(max(size // 4, 1), np.uint64), np.full(size, -1, np.int32)
    index = KeyIndex(keys, np.array([secrets.randbits(64) | 1], np.uint64), pilots, slots)
    _displace(index, np.full(len(pilots), -1), np.full(len(keys), -1), np.zeros(len(pilots), np.int64))
    return index


def look_up(index: KeyIndex, keys: Keys) -> Ints:
    """Each key's place in the index, or -1, in an array of the same shape."""
    places = np.empty(keys.shape, np.int32)
    _look_up(index, keys.ravel(), places.ravel())
    return places


def find_features(
    templates: Templates, atoms: Annotated[Keys, "atoms rows"], index: KeyIndex
) -> Annotated[Ints, "rows templates"]:
    """`look_up` of `feature_keys`, without ever holding all the keys."""
    features = np.empty((atoms.shape[1], len(templates.seeds)), np.int32)
    scratch = np.empty(_ROWS_AT_ONCE, np.uint64), np.empty(_ROWS_AT_ONCE, np.int32)
    _find_features(templates, atoms, index, features, *scratch)
    return features


@leaf_kernel
def _find_features(
    templates: Templates, atoms: Keys, index: KeyIndex, features: Ints, all_keys: Keys, places: Ints
) -> None:
    for first in range(0, len(features), _ROWS_AT_ONCE):
        keys = all_keys[: len(features) - first]
        for template in range(features.shape[1]):
            fill_keys(templates, template, atoms, first, keys)
            _look_up(index, keys, places)
            for row in range(len(keys)):
                features[np.uint64(first + row), template] = places[row]


@leaf_kernel
def _look_up(index: KeyIndex, keys: Keys, places: Ints) -> None:
    """A pass for each load, so that the processor has many cache misses under way at once."""
    known, multiplier, pilots, slots = index.keys, index.multiplier[0], index.pilots, index.slots
    for at in range(len(keys)):
        pilot = pilots[_spread(keys[at], multiplier, len(pilots))]
        places[at] = _spread(keys[at] ^ pilot, multiplier, len(slots))
    for at in range(len(keys)):
        places[at] = slots[np.uint32(places[at])]
    for at in range(len(keys) if len(known) else 0):
        places[at] |= -np.int32(known[np.uint32(max(places[at], 0))] != keys[at])


@leaf_kernel
def _displace(index: KeyIndex, firsts: Ints, following: Ints, sizes: Ints) -> None:
    """The three arrays become each bucket's keys, as a linked list, and their number."""
    keys, multiplier, pilots, slots = index.keys, index.multiplier[0], index.pilots, index.slots
    largest = 0
    for place in range(len(keys)):
        bucket = _spread(keys[place], multiplier, len(pilots))
        other = firsts[bucket]
        while other >= 0 and keys[other] != keys[place]:
            other = following[other]
        if other < 0:
            following[place], firsts[bucket] = firsts[bucket], place
            sizes[bucket] += 1
            largest = max(largest, sizes[bucket])
    # The largest go first, while there is most room.
    for size in range(largest, 0, -1):
        for number in range(len(pilots)):
            place = firsts[number] if sizes[number] == size else -1
            while place >= 0:
                slot = _spread(keys[place] ^ pilots[number], multiplier, len(slots))
                if slots[slot] < 0 and pilots[number]:
                    slots[slot], place = place, following[place]
                    continue
                # Take the bucket's keys out again, and try the next pilot.
                other = firsts[number]
                while other != place:
                    slots[_spread(keys[other] ^ pilots[number], multiplier, len(slots))] = -1
                    other = following[other]
                pilots[number], place = pilots[number] + GOLDEN, firsts[number]


@leaf_kernel
def _spread(key: np.uint64, multiplier: np.uint64, size: int) -> np.uint64:
    mixed = key * multiplier
    return ((mixed ^ (mixed >> np.uint64(32))) * GOLDEN >> np.uint64(32)) & np.uint64(size - 1)
