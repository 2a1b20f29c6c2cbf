"""Confidences, kept MWEs and a user's lexicon, through the real server."""

import json

import pytest

import mwe_client
from support import EXAMPLE, HEADER, codes_of, run, sentence

TEXT = "He kicked the trolley, and she never gives up."


@pytest.fixture
def tag(server):
    return lambda *arguments, status=0: run(
        "mwe-client", "tag", "--server", server, *arguments, status=status
    )


def giving_up(*codes):
    words = [
        "She she PRON 2 nsubj",
        "gave give VERB 0 root",
        "up up ADP 2 compound:prt",
        "hope hope NOUN 2 obj",
    ]
    return sentence(*(f"{word} {code}" for word, code in zip(words, codes, strict=True)))


def confidences(jsonl):
    return [mwe["confidence"] for line in jsonl.splitlines() for mwe in json.loads(line)["mwes"]]


def test_min_confidence_trades_recall_for_precision(tag, file):
    text = file(
        "text.txt", "She gave up. He took a walk, and we went on foot. They made a cake and a decision."
    )
    every, usual = (
        confidences(tag(text, "--format", "jsonl", *each).stdout) for each in (["--min-confidence", 0], [])
    )
    middle = sum(sorted(usual)[:2]) / 2
    sure = confidences(tag(text, "--format", "jsonl", "--min-confidence", middle).stdout)

    assert set(sure) < set(usual) < set(every)
    assert sure == [each for each in usual if each >= middle]


def test_confidences_are_comments_that_never_go_stale(tag, file):
    plain, commented = tag(EXAMPLE).stdout, tag(EXAMPLE, "--confidences").stdout
    lines = commented.splitlines(keepends=True)
    places = [at for at, line in enumerate(lines) if line.startswith("# mwe_confidence = 1:")]
    written = [float(item[2:]) for at in places for item in lines[at].split()[3:]]

    assert written == pytest.approx(confidences(tag(EXAMPLE, "--format", "jsonl").stdout), abs=1e-3)
    assert all(lines[at + 1].startswith(("1\t", "1-")) for at in places)
    assert tag(file("a.cupt", commented), "--confidences").stdout == commented
    assert tag(file("a.cupt", commented)).stdout == plain


def test_the_comment_stands_before_a_range_line(http):
    text = "1-2\tShe'd" + "\t_" * 9 + "\n" + giving_up(*"****")
    reply = http.post("/v1/tag/file?from=cupt&model=en&confidences=true", content=text).text

    assert [line[:16] for line in reply.splitlines()[1:3]] == ["# mwe_confidence", "1-2\tShe'd\t_\t_\t_\t"]


def test_kept_mwes_stay_and_only_new_ones_are_added(tag, file):
    given = giving_up("*", "7:VID", "7", "7") + giving_up(*"____") + giving_up("1:MINE", "*", "*", "1")
    done = tag(file("a.cupt", HEADER + given), "-m", "en", "--keep-mwes", "--confidences")

    assert " ".join(codes_of(done.stdout)) == "* 1:VID 1 1 * 1:VPC.full 1 * 1:MINE 2:VPC.full 2 1"
    assert [line[19:21] for line in done.stdout.splitlines() if "mwe_confidence" in line] == ["1:", "2:"]


def test_an_unreadable_code_cannot_be_kept(tag, file):
    source = file("a.cupt", HEADER + giving_up("*", "VID", "*", "*"))

    assert tag(source, "-m", "en", "--keep-mwes", status=1).stderr.startswith(f"{source}:3: the MWE code")


def test_a_lexicon_adds_expressions_without_training(tag, file, server):
    lexicon = file("mine.tsv", "kick the trolley\tVID\n")

    assert codes_of(tag(file("a.txt", TEXT), "-m", "en", "--lexicon", lexicon).stdout)[1:4] == [
        "1:VID",
        "1",
        "1",
    ]
    with mwe_client.Client(server) as client:
        listed, plain = (
            client.tag(text=TEXT, model="en", lexicon=each) for each in ({"kick the trolley": "VID"}, {})
        )
    assert listed.sentences[0].mwes[0].word_ids == [2, 3, 4]
    assert [2, 3, 4] not in [mwe.word_ids for mwe in plain.sentences[0].mwes]


def test_listed_words_may_be_apart_but_not_scrambled(http):
    text = "She took a very long walk. Large and small, by the way."
    body = {"text": text, "model": "en", "lexicon": {"take walk": "LVC.full", "by and large": "MINE"}}
    sentences = http.post("/v1/tag", json=body).json()["sentences"]

    assert [[mwe["word_ids"] for mwe in each["mwes"]] for each in sentences] == [[[2, 6]], []]


def test_codes_kept_from_misc_move_to_their_column(http):
    tagged = http.post("/v1/tag/file?to=conllu", content=EXAMPLE.read_bytes()).content

    assert (
        http.post("/v1/tag/file?keep_mwes=1", content=tagged).text
        == http.post("/v1/tag/file", content=EXAMPLE.read_bytes()).text
    )


def test_the_client_names_the_lexicon_and_never_overwrites_it(tag, file):
    lexicon = file("mine.tsv", "\ntake walk\n")

    assert tag(EXAMPLE, "--lexicon", lexicon, status=1).stderr.startswith(f"{lexicon}:2: found no tab")
    assert "would overwrite" in tag(EXAMPLE, "--lexicon", lexicon, "-o", lexicon, status=2).stderr


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"model": "toy", "lexicon": {"a b": "VID"}}, "only a combined one"),
        ({"model": "pl-morph", "min_confidence": 0.5}, "finds no MWEs"),
        ({"model": "en", "min_confidence": 1.5}, "min_confidence"),
        ({"model": "en", "lexicon": {"a b": "V;D"}}, "one word without"),
    ],
)
def test_an_option_that_cannot_work_is_refused(http, fields, cause):
    reply = http.post("/v1/tag", json={"text": "a b"} | fields)

    assert reply.status_code == 422
    assert cause in reply.json()["message"]
