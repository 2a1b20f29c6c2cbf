import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwe_common.errors import InputError, LimitError
from mwe_models.corpus.dag_format import read_dag
from mwe_models.corpus.limits import Limits
from mwe_models.corpus.tagset import Tag, Tagset
from support import dag

TAGSET = Tagset.parse(
    "[ATTR]\ncas = nom acc # cases\nvlc = wok\nalt = nom\n\n[RULE]\nn = cas [vlc] [alt]\nx =\n"
)
FORK = dag("5 6 Co co n:nom 1", "5 6 Co co n:acc", "6 7 ś być x 1 eos", "5 7 Coś coś ign")
CLEAN = FORK + dag("0 1 # # x 1")


def summary(text):
    file = read_dag(text.encode(), TAGSET)
    lattice = file.lattice
    edges = zip(lattice.tails.tolist(), lattice.heads.tolist(), lattice.form.strings(), strict=True)
    return list(edges), lattice.tag.strings(), file.weights.tolist()


def test_tags_are_matched_left_to_right():
    assert TAGSET.read("n:nom:nom") == Tag("n", {"cas": "nom", "alt": "nom"})
    assert [TAGSET.read(tag) for tag in ("n", "n:wok", "n:nom.acc", "x:nom", "y", "ign")] == [None] * 6
    assert TAGSET.expand("n:acc") == {"n:acc:wok:nom"}


@pytest.mark.parametrize("text", ["[ATTR]\na b", "\nx = y", "[RULE]\nn = [cas]"])
def test_a_bad_tagset_is_located(text):
    with pytest.raises(InputError) as caught:
        Tagset.parse(text)

    assert caught.value.line == 2


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN[:-1],
        CLEAN[:-2],
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n" + CLEAN.replace("\n\n", "\n\n \n\n"),
        CLEAN.replace("\t\n", "\n"),
        CLEAN.replace("\t\t\t\n", "\n"),
        CLEAN.replace("\t\n", "\t\tdisamb\tlater\n"),
        CLEAN.replace("\n\n", "\n" + dag("5 9 gone gone x -1"), 1),
    ],
)
def test_ordinary_files_equal_a_clean_one(text):
    assert summary(text) == (
        [(0, 1, "Co"), (0, 2, "Coś"), (1, 2, "ś"), (3, 4, "#")],
        ["n:nom", "n:acc", "ign", "x", "x"],
        [1, 0, 0, 1, 1],
    )


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1 2 b b x\n", "found 1 of the 11"),
        (dag("one 2 b b x"), "the nodes are 'one'"),
        (dag("1 2 b b x nan"), "the probability is 'nan'"),
        (dag("1 2 b b n:nom.acc"), "not in the tagset"),
        (dag("1 2  b x"), "the form is empty"),
        (dag("1 0 b b x"), "cycle"),
        (dag("1 1 b b x"), "cycle"),
        (dag("0 2 b b x", "1 3 c c x"), "gap"),
    ],
)
def test_a_bad_graph_is_located(row, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read_dag((FORK + dag("0 1 a a x")[:-1] + row).encode(), TAGSET, first_line=11)

    assert caught.value.line == 17


@pytest.mark.parametrize(
    "limit", ["max_graph_edges", "max_node_edges", "max_edge_readings", "max_word_characters"]
)
def test_each_limit_is_named(limit):
    with pytest.raises(LimitError, match=limit):
        read_dag(FORK.encode(), TAGSET, Limits(**{limit: 1}))


def test_gold_weights_must_flow_along_paths():
    halves = dag("0 1 a a x 0.5", "1 2 b b x 0.5", "0 2 ab ab x 0.5")
    text = FORK + halves + halves.replace("0.5", "1") + dag("0 1 a a x")

    assert read_dag(text.encode(), TAGSET).unbalanced().tolist() == [False, False, True, True]


def test_ambiguity_is_found_however_many_paths_there_are():
    rows = [
        f"{2 * n + start} {2 * n + end} a a x" for n in range(70) for start, end in ((0, 1), (1, 2), (0, 2))
    ]

    assert read_dag(dag(*rows, "140 141 . . x").encode(), TAGSET).lattice.ambiguous.tolist() == [
        True
    ] * 210 + [False]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=6))
def test_any_edges_are_a_located_error_or_all_on_paths(edges):
    try:
        lattice = read_dag(dag(*(f"{tail} {head} a a x" for tail, head in edges)).encode(), TAGSET).lattice
    except InputError as error:
        line = error.line
    else:
        tails, heads = set(lattice.tails.tolist()), set(lattice.heads.tolist())
        assert (tails - heads, heads - tails) == ({0}, {lattice.node_count - 1})
        return
    assert 1 <= line <= len(edges)
