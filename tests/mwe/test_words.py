import pytest

from mwe_models.features.hashing import feature_keys
from mwe_models.mwe.scheme import Scheme
from mwe_models.mwe.templates import FeatureSpace
from mwe_models.mwe.words import WordContext, Words
from support import sentence, table_of

RELY = sentence("We we PRON 2 nsubj", "rely rely VERB 0 root", "on on ADP 4 case", "luck luck NOUN 2 obl")
IN_VAIN = sentence("In in ADP 2 case", "vain vain ADJ 0 root")


def context_of(text):
    words = Words.of(table_of(text).batch, ["LEMMA", "UPOS", "DEPREL"])
    return WordContext(words, lift_case=True, verb_tag="VERB")


def test_case_words_move_to_their_grandparent_where_there_is_one():
    assert context_of(RELY + IN_VAIN).words.parents.tolist() == [1, -1, 1, 1, 1, -1]


@pytest.mark.parametrize(
    ("role", "places"),
    [
        ("parent", [1, -1, 1, 1, 5, -1]),
        ("sibling", [-1, -1, 0, 2, -1, -1]),
        ("marker", [-1, -1, -1, 2, -1, 4]),
        ("sibling.parent", [-1, -1, 1, 1, -1, -1]),
        ("-1", [-1, 0, 1, 2, -1, 4]),
        ("+2", [2, 3, -1, -1, -1, -1]),
        ("verb_before", [-1, -1, 1, 1, -1, -1]),
        ("verb_after", [1, -1, -1, -1, -1, -1]),
    ],
)
def test_roles_stay_within_the_sentence(role, places):
    assert context_of(RELY + IN_VAIN).place(role).tolist() == places


def test_old_and_new_relation_names_look_alike():
    old, new = (context_of(RELY.replace("obl", name)).atoms(["deprel"]).tolist() for name in ("dobj", "obj"))

    assert old == new


def test_an_unordered_pair_is_one_feature_whichever_word_is_the_head():
    space = FeatureSpace({"unordered": ["lemma"]}, Scheme.ADJACENT, 1)

    def fired(*words):
        keys = feature_keys(space.templates, context_of(sentence(*words)).atoms(space.atoms))
        [template], _ = keys.nonzero()
        return keys.max(), space.factors[template].endswith("swapped")

    key, swapped = fired("a a X 0 dep", "b b X 1 dep")

    assert fired("a a X 2 dep", "b b X 0 dep") == (key, not swapped)
    assert fired("a a X 0 dep", "b b X 0 dep") == (key, swapped)
