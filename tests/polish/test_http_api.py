"""The bundled Polish model, with the real Morfeusz and the real server."""

import json
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import dag, row, rows_of

TEXT = "Dostaliśmy list od prof. Brzęczyszczykowicza. Ten kot\njest mądry!\n\nCoś zrobił z moim rowerem?"
PIECES = [
    *"aś1.-:)'_ \n\t\x00\xad\u200b\u0328\ufffd\ufeff\x85😀İ",
    "kiedyś",
    "miałem",
    "PRL-u",
    "\n\n",
    "www.",
    "@",
]


def post(http, route, **fields):
    reply = http.post(route, json={"model": "pl-morph", **fields})
    assert reply.status_code == 200, reply.text
    return reply.json()


def words_of(reply):
    return [word for sentence in reply["sentences"] for word in sentence["words"]]


def test_text_becomes_sentences_of_tagged_words(http):
    reply = post(http, "/v1/tag", text=TEXT)
    words = {word["form"]: word for word in words_of(reply)}

    assert [sentence["words"][-1]["form"] for sentence in reply["sentences"]] == [".", "!", "?"]
    assert [
        (words[form]["lemma"], words[form]["upos"]) for form in ("Dostali", "śmy", "Ten", "kot", "jest")
    ] == [*[("dostać", "VERB"), ("być", "AUX"), ("ten", "DET"), ("kot", "NOUN"), ("być", "AUX")]]
    assert (words["kot"]["xpos"], words["kot"]["feats"]) == (
        "subst:sg:nom:m2",
        "Animacy=Nhum|Case=Nom|Gender=Masc|Number=Sing",
    )
    assert [(word["lemma"], word["upos"]) for word in words.values() if word["guessed"]] == [
        ("Brzęczyszczykowicz", "PROPN")
    ]


@pytest.mark.parametrize(
    "change", [lambda text: unicodedata.normalize("NFD", text), lambda text: text.replace("o", "o\xad")]
)
def test_decomposed_letters_and_soft_hyphens_change_no_tag(http, change):
    clean, changed = (words_of(post(http, "/v1/tag", text=text)) for text in (TEXT, change(TEXT)))

    assert [word["confidence"] for word in changed] == [word["confidence"] for word in clean]
    assert [(word["form"], word["xpos"], word["lemma"]) for word in changed] == [
        (change(word["form"]), word["xpos"], word["lemma"]) for word in clean
    ]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_segments_give_back_the_text_and_marginals_sum_to_one(http, text):
    words = words_of(post(http, "/v1/segment", text=text))
    covered = np.zeros(len(text))
    for graph in post(http, "/v1/marginals", text=text)["graphs"]:
        for edge in graph["edges"]:
            covered[edge["start"] : edge["end"]] += sum(
                reading["probability"] for reading in edge["readings"]
            )

    assert "".join(word["form"] for word in words) == "".join(text.split())
    assert all(text[word["start"] : word["end"]] == word["form"] for word in words)
    assert covered == pytest.approx([int(not character.isspace()) for character in text], abs=1e-4)


@pytest.mark.parametrize(
    "run",
    [
        "." * 12_000,
        "7" * 4_000,
        ":)" * 3_000,
        "a" * 3_000,
        "a-" * 3_000,
        "1." * 3_000,
        "a" + "\u0328\u0301" * 2_000,
        "mini " * 500,
    ],
    ids=lambda run: ascii(run[:4]),
)
def test_no_run_brings_morfeusz_down(http, run):
    assert "".join(word["form"] for word in words_of(post(http, "/v1/tag", text=run))) == run.replace(" ", "")


@pytest.mark.parametrize("quotes", ["„”", '""', "«»"])
def test_a_closing_quotation_mark_stays_with_its_sentence(http, quotes):
    sentences = ["Powiedział: {}Wracam jutro.{}", "{}Kto tam?{}", "Nikt nie odpowiedział."]
    sentences = [sentence.format(*quotes) for sentence in sentences]
    text = " ".join(sentences)
    found = [each["words"] for each in post(http, "/v1/segment", text=text)["sentences"]]

    assert [text[words[0]["start"] : words[-1]["end"]] for words in found] == sentences


def test_no_sentence_outgrows_the_limit_on_input(http):
    reply = post(http, "/v1/segment", text="1 2 3 4 5 6 7 8 9 10\n" * 1100)

    assert max(len(sentence["words"]) for sentence in reply["sentences"]) < 10_000


@pytest.mark.parametrize(
    ("form", "upos"), [("12.5", "NUM"), ("\u200b", "PUNCT"), ("👨\u200d👩\u200d👧", "SYM")], ids=ascii
)
def test_odd_words_stay_whole(http, form, upos):
    words = words_of(post(http, "/v1/tag", text=f"Mam {form} teraz"))

    assert [(word["form"], word["upos"]) for word in words[1:-1]] == [(form, upos)]


def test_a_long_paragraph_is_tagged_as_its_sentences_are(http):
    text = "Ten mądry kot siedzi spokojnie. "
    reply = post(http, "/v1/tag", text=text * 3000)

    assert {tuple(word["xpos"] for word in sentence["words"]) for sentence in reply["sentences"]} == {
        tuple(word["xpos"] for word in words_of(post(http, "/v1/tag", text=text)))
    }


def test_a_paragraph_does_not_depend_on_its_neighbours(http):
    alone = [post(http, "/v1/marginals", text=text)["graphs"][0] for text in TEXT.split("\n\n")]
    together = post(http, "/v1/marginals", text=f"{TEXT}\n\n" * 200)["graphs"]

    def readings(graphs):
        return [edge["readings"] for graph in graphs for edge in graph["edges"]]

    assert readings(together) == readings(alone) * 200


@pytest.mark.parametrize(
    ("strategy", "forms"), [("shortest", ["kiedyś"]), ("longest", ["kiedy", "ś"]), ("frequency", ["kiedyś"])]
)
def test_baselines_need_no_model_named(http, strategy, forms):
    reply = http.post("/v1/segment", json={"text": "kiedyś", "strategy": strategy}).json()

    assert (reply["model"], [word["form"] for word in words_of(reply)]) == ("pl-morph", forms)


def test_each_line_may_be_a_sentence(http):
    reply = post(http, "/v1/segment", text="Tak. Nie.\nMoże\n", by_line=True)

    assert [len(sentence["words"]) for sentence in reply["sentences"]] == [4, 1]


def test_text_becomes_conllu_with_ranges_and_spacing(http):
    reply = http.post("/v1/tag/file?model=pl-morph&from=txt", content="\ufeff\r\nTam\r\nbyliśmy, tak?\r\n")
    lines = reply.text.split("\n")

    assert lines[:3] == ["# newpar", "# sent_id = 2-1", "# text = Tam byliśmy, tak?"]
    assert [(row[0], row[1], row[9]) for row in rows_of(reply.text)] == [
        *[("1", "Tam", "_"), ("2-3", "byliśmy", "SpaceAfter=No"), ("2", "byli", "_"), ("3", "śmy", "_")],
        *[("4", ",", "_"), ("5", "tak", "SpaceAfter=No"), ("6", "?", "_")],
    ]
    assert lines[-2:] == ["", ""]


def test_tagging_our_own_conllu_keeps_its_words_and_all_else(http):
    first = http.post("/v1/tag/file?model=pl-morph&from=txt", content=TEXT.split("\n\n")[0]).text
    blank = "\n".join(
        "\t".join([*row[:2], *"____", *row[6:]]) if len(row := line.split("\t")) > 1 else line
        for line in first.split("\n")
    )

    assert http.post("/v1/tag/file?model=pl-morph", content=blank).text == first


def test_given_words_need_no_spacing(http):
    forms = ["Mieszkał", "em", "przy", "ul", ".", "Długiej", "w", "New York"]
    words = words_of(
        post(http, "/v1/tag", sentences=[{"words": [{"form": form, "deprel": "dep"} for form in forms]}])
    )

    assert [(word["form"], word["deprel"]) for word in words] == [(form, "dep") for form in forms]
    assert [word["lemma"] for word in words[:4]] == ["mieszkać", "być", "przy", "ulica"]
    assert words[-1]["guessed"]


def test_a_dag_comes_back_in_concrafts_order(http):
    graph = dag("4 5 . . interp", "3 4 Grzmotkiem x subst:sg:nom:f", "3 4 Grzmotkiem x ign")
    graph = graph[:-1] + dag(
        "2 3 z z:b prep:inst:nwok",
        "2 3 z z:a prep:inst:nwok",
        "2 3 z z:a prep:gen:nwok",
        "2 3 z z:a prep:gen:nwok",
    )
    rows = rows_of(http.post("/v1/tag/file?from=dag", content=graph).text)
    guesses = rows[1:11]

    assert rows[0] == ["4", "5", ".", ".", "interp", "", "", "1.0000", "", "eos", "", "disamb"]
    assert guesses == sorted(guesses)
    assert [row[3] for row in guesses] == ["Grzmotkiem"] * 10
    assert [row[4].split(":")[:3] for row in guesses if row[11]] == [["subst", "sg", "inst"]]
    assert rows[11][4:] == ["ign", "", "", "0.0000", "", "", "", ""]
    assert [(row[3], row[4], row[11]) for row in rows[12:]] == [
        *[
            ("z:a", "prep:gen:nwok", ""),
            ("z:a", "prep:inst:nwok", "disamb"),
            ("z:b", "prep:inst:nwok", "disamb"),
        ]
    ]


@pytest.mark.parametrize(
    "route", ["tag/file?from=dag", "segment/file", "marginals/file?from=dag", "tag/file?model=pl-morph"]
)
def test_an_empty_file_gives_an_empty_result(http, route):
    reply = http.post(f"/v1/{route}")

    assert (reply.status_code, reply.text) == (200, "")


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("/v1/tag", {"json": {"text": "a", "dag": ""}}, 422, "exactly one of"),
        ("/v1/segment", {"json": {"dag": dag("0 1 a a ign"), "model": "en"}}, 422, "cannot read a DAG"),
        ("/v1/tag", {"json": {"dag": dag("0 1 a a noun")}}, 422, "not in the tagset"),
        ("/v1/segment", {"json": {"text": "a" * 10_001}}, 413, "max_word_characters"),
        ("/v1/segment/file?from=conllu", {"content": row(1)}, 422, "already split"),
        ("/v1/tag/file?model=pl-morph&to=cupt", {"content": row(1)}, 422, "finds no MWEs"),
        ("/v1/tag/file?model=en&to=dag", {"content": row(1)}, 422, "no place for MWEs"),
    ],
)
def test_what_cannot_be_done_is_said(http, route, body, status, cause):
    reply = http.post(route, **body)

    assert reply.status_code == status
    assert cause in reply.json()["message"]


def test_parse_speaks_concrafts_protocol(http):
    reply = http.post("/parse", content=json.dumps({"dag": dag("0 1 Tak tak part"), "other": 1}))

    assert reply.headers["Content-Type"] == "application/json; charset=utf-8"
    assert reply.json() == {"dag": "0\t1\tTak\ttak\tpart\t\t\t1.0000\t\teos\t\tdisamb\n\n"}
    assert [http.post("/parse", json={"dag": text}).json() for text in ("", "\n")] == [{"dag": "\n"}] * 2
    for body in ("{", "{}", "[]", '{"dag": 1}'):
        refusal = http.post("/parse", content=body)
        assert (refusal.status_code, refusal.text) == (400, '{"error":"Invalid request"}')
    assert http.post("/parse", json={"dag": "\n0 1"}).json()["error"].startswith("line 2: ")
    assert http.get("/parse").status_code == 404
