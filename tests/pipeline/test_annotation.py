"""What becomes of the MWE codes, comments and trees that the input has already."""

import io
import json

import pytest

from mwe_models import Lack
from mwe_models.corpus.files import read_corpus
from mwe_models.store import ModelFolder
from support import (
    EXAMPLE,
    HEADER,
    codes_of,
    rows_of,
    run,
    sentence,
    ten_columns,
    toy_corpus,
    without_sources,
)

WORDS = ["She she PRON 2 nsubj", "gave give VERB 0 root", "up up ADP 2 compound:prt", "hope hope NOUN 2 obj"]
POLISH = sentence("Wziął _ _ 0 root 3:LVC.full", "udział _ _ 1 obj 3", "dziś _ _ 1 advmod *") + sentence(
    "Tak _ _ 0 root _"
)


def giving_up(*codes):
    return sentence(*(f"{word} {code}" for word, code in zip(WORDS, codes, strict=True)))


@pytest.fixture
def tag(pipeline, file):
    def tagged(text, model="en", *, verb="tag", **options):
        summary = getattr(pipeline, f"{verb}_file")(
            file("given.conllu", text), output := io.BytesIO(), model=model, **options
        )
        return output.getvalue().decode(), summary

    return tagged


@pytest.mark.parametrize("mark", ["NotMWE", "NonVMWE"])
def test_a_rejected_candidate_is_no_mwe_but_its_mark_is_kept(tag, mwe_models, file, mark):
    text = HEADER + giving_up("*", f"1:{mark}", "1", "*") + giving_up("*", "1:VPC.full", "1", "*")
    path, (kept, summary) = file("a.cupt", text), tag(text, keep_mwes=True)
    record = json.loads(tag(text, keep_mwes=True, to_format="jsonl")[0].splitlines()[0])

    assert (kept, summary.mwes, tag(text)[1].replaced) == (text, 1, 1)
    assert (record["mwes"], record["rejected"][0]["word_ids"]) == ([], [2, 3])
    assert read_corpus([path]).annotated_sentences().all()
    assert json.loads(mwe_models("eval", path, path, "--json").stdout)["global"]["mwe_based"]["gold"] == 1
    assert mark not in mwe_models("report", path).stdout + mwe_models("stats", path).stdout


def test_rejected_candidates_teach_that_they_are_no_mwe(mwe_models, file, tmp_path):
    text = toy_corpus(100).replace("1:LVC", "1:NotMWE")
    mwe_models("train", "tree-crf", file("a.cupt", text), "-o", tmp_path / "model")

    assert ModelFolder.open(tmp_path / "model").manifest.labels == ["VPC"]


def test_a_rejection_is_never_predicted(pipeline):
    asked = {"model": "en", "text": "She never gives up.", "lexicon": {"give up": "NotMWE"}}

    assert pipeline.tag(**asked).sentences[0].mwes == []
    assert "NotMWE" not in repr(pipeline.marginals(**asked))


@pytest.mark.parametrize("key", ["ParsemeMWE", "PARSEME:MWE"])
def test_codes_in_misc_are_read_under_either_key(tag, file, key):
    cupt = HEADER + giving_up("*", "1:VID", "1", "1")
    conllu = "".join(
        "\t".join([*cells[:9], f"A=b|{key}={cells[10]}" if cells[10] != "*" else "_"]) + "\n"
        for cells in rows_of(cupt)
    )
    kept, replaced = (tag(conllu, to_format="conllu", keep_mwes=keep) for keep in (True, False))

    assert [mwe[1:3] for mwe in read_corpus([file("a.conllu", conllu)]).mwes] == [((1, 2, 3), "VID")]
    assert kept[0] == conllu.replace(key, "PARSEME:MWE") + "\n"
    assert [cells[9] for cells in rows_of(replaced[0])] == [
        "_",
        "A=b|PARSEME:MWE=1:VPC.full",
        "A=b|PARSEME:MWE=1",
        "A=b",
    ]
    assert replaced[1].replaced == 1
    assert codes_of(tag(conllu, keep_mwes=True)[0]) == codes_of(cupt)


def test_the_summary_counts_replaced_mwes_and_names_the_option(server, file):
    path = file("a.cupt", HEADER + giving_up("1:A", "1;2:B", "2", "*") * 2)
    replaced, kept = (
        run("mwe-client", "tag", path, "--server", server, *more) for more in ([], ["--keep-mwes"])
    )

    assert f"{path}: 4 MWEs of the input replaced; --keep-mwes keeps them" in replaced.stderr
    assert "replaced" not in kept.stderr


@pytest.mark.parametrize(
    "options", [{"from_format": "cupt"}, {"from_format": "cupt", "to_format": "cupt", "keep_mwes": True}, {}]
)
def test_the_polish_tagger_gives_the_mwe_column_back(tag, options):
    output, _ = tag(HEADER + POLISH, "pl-morph", **options)

    assert output.startswith(HEADER)
    assert [(cells[2], cells[10]) for cells in rows_of(output)] == [
        *(("wziąć", "3:LVC.full"), ("udział", "3"), ("dziś", "*"), ("tak", "_"))
    ]


def test_the_polish_tagger_keeps_mwes_in_every_format_that_has_room(tag, server, file, tmp_path):
    odd = "# global.columns = ID FORM NOTE PARSEME:MWE\n1\tWziął\tx\t1:VID\n2\tudział\ty\t1\n"
    conllu, jsonl = (tag(HEADER + POLISH, "pl-morph", to_format=to)[0] for to in ("conllu", "jsonl"))
    parsemetsv = tag("1\tWziął\t_\t1:LVC\n2\tudział\t_\t1\n", "pl-morph", from_format="parsemetsv")[0]
    run(
        "mwe-client",
        "tag",
        file("in/a.cupt", odd).parent,
        "-m",
        "pl-morph",
        "-o",
        tmp_path / "out",
        "--server",
        server,
    )

    assert [cells[9] for cells in rows_of(conllu)] == ["PARSEME:MWE=3:LVC.full", "PARSEME:MWE=3", "_", "_"]
    assert json.loads(jsonl.splitlines()[0])["mwes"][0]["word_ids"] == [1, 2]
    assert rows_of(parsemetsv)[0][9] == "PARSEME:MWE=1:LVC"
    assert [cells[10:] for cells in rows_of((tmp_path / "out" / "a.cupt").read_text())] == [
        ["x", "1:VID"],
        ["y", "1"],
    ]


def test_each_sentence_that_becomes_cupt_says_where_it_is_from(tag):
    plain = ten_columns(giving_up(*"****"))
    text = f"# sent_id = my one\n{plain}{plain}# source_sent_id = http://a b c\n{plain}# alone\n\n{plain}"

    def sources(output):
        return [
            line.partition(" = ")[2] for line in output.splitlines() if line.startswith("# source_sent_id")
        ]

    output, _ = tag(text)
    assert sources(output) == [". . my_one", ". . 2", "http://a b c", ". . 4"]
    assert ten_columns(without_sources(output)) == without_sources(text)
    assert tag(output)[0] == output
    assert sources(tag("Go on. Give up.\n\nStop.", from_format="txt")[0]) == [
        ". . 1-1",
        ". . 1-2",
        ". . 3-1",
    ]
    assert (
        json.loads(tag(tag(EXAMPLE.read_text())[0], to_format="jsonl")[0].splitlines()[0])["sent_id"] == "1"
    )


@pytest.mark.parametrize(
    "words",
    [
        ["She she PRON 2 nsubj", "gave give VERB 0 ROOT", "up up ADP 2 prt", "hope hope NOUN 2 dobj"],
        [
            "We we PRON 2 nsubj",
            "look look VERB 0 ROOT",
            "up up ADP 2 prep",
            "it it PRON 3 pobj",
            ". . PUNCT 2 punct",
        ],
    ],
)
def test_a_tree_in_another_parsers_labels_is_set_aside_and_counted(tag, words):
    def candidates(text):
        output, summary = tag(text, verb="marginals")
        return json.loads(output)["candidates"], summary.lacking

    found, lacking = candidates(sentence(*words))
    without_tree, _ = candidates(sentence(*(" ".join([*word.split()[:3], "_", "_"]) for word in words)))

    assert found == without_tree != []
    assert lacking == {"DEPREL": Lack(1, 1)}


def test_a_rare_relation_of_ud_does_not_cost_the_tree(tag):
    assert tag(sentence(*WORDS[:3], "hope hope NOUN 2 clf"))[1].lacking == {}
