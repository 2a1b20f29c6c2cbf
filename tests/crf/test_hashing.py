"""Stored models hold these keys. A change to a value here needs a new format version and a migration."""

import numpy as np
import pytest

from mwe_models.corpus.folding import fold, fold_all
from mwe_models.features.hashing import ABSENT, Templates, feature_keys, hash_parts, hash_strings
from mwe_models.features.index import index_keys, look_up


def test_strings_hash_to_the_published_fnv_1a_values():
    assert hash_strings(["", "a", "foobar"]).tolist() == [
        0xCBF29CE484222325,
        0xAF63DC4C8601EC8C,
        0x85944171F73967E8,
    ]


def test_a_feature_key_mixes_its_seed_with_each_atom():
    def mix(key, atom):
        product = (key ^ atom) * 0x9E3779B97F4A7C15 % 2**64
        return product ^ product >> 32

    templates = Templates(np.array([7, 7], np.uint64), np.array([[0, 1], [1, -1]]), np.array([0, 0]))
    keys = feature_keys(templates, np.array([[11, ABSENT], [2**63, 5]], np.uint64))

    assert keys.tolist() == [[mix(mix(7, 11), 2**63), ABSENT], [mix(7, 2**63), mix(7, 5)]]


def test_keys_that_share_a_slot_stay_apart():
    index = index_keys(np.array([3, 1, 2], np.uint64))

    assert look_up(index, np.array([1, 2, 3, 4, ABSENT], np.uint64)).tolist() == [1, 2, 0, -1, -1]


@pytest.mark.parametrize("count", [0, 1, 2, 5, 3000])
@pytest.mark.parametrize("step", [1, 2**40])
def test_every_key_is_found_even_among_repeats_and_no_other(count, step):
    keys = np.arange(2 * count + 2, dtype=np.uint64) * np.uint64(step)
    index = index_keys(np.tile(keys[:count], 2))

    assert look_up(index, keys).tolist() == [*range(count), *[-1] * (count + 2)]


@pytest.mark.parametrize("part", [slice(1), slice(3), slice(-1, None), slice(-4, None)])
def test_a_part_of_a_string_is_counted_in_characters(part):
    strings = ["", "ż", "zażółć", "a😀b", "\n"]

    assert hash_parts(strings, part)[0].tolist() == hash_strings(each[part] for each in strings).tolist()


def test_folding_many_is_folding_each():
    words = ["İ", " STRASSE ", "\u0301a", "e\u0301\xad", "ΟΔΟΣ", ""]

    for some in (words, [*words, "a\nB"], []):
        assert fold_all(some) == list(map(fold, some))
