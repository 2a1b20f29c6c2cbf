"""Lexicons and secondary corpora in training, and citation forms in any lexicon."""

import random
import re
from itertools import product

import pytest

from mwe_common.errors import InputError
from mwe_models import load
from mwe_models.corpus.lexicon_file import read_training_lexicon
from support import HEADER, sentence, toy_corpus

VERBS = ["".join(letters) for letters in product("bdkmptsv", "aiueo", "lnrs")]
# Every other verb makes an idiom with *fóg*. Nothing but a lexicon says which.
IDIOMATIC, UNSEEN = VERBS[::2], VERBS[-20:]


def corpus(sentences, marked=IDIOMATIC, seed=0):
    choose, text = random.Random(seed).choice, HEADER
    for number in range(sentences):
        verb, adverb = choose(VERBS[:-20]), choose(["fóg", "fóg", "nunk"])
        is_mwe = verb in marked and adverb == "fóg"
        text += sentence(
            f"{seed}-{number} n NUM 2 nsubj *",
            f"{verb}as {verb} VERB 0 root {'1:VPC' if is_mwe else '*'}",
            f"{adverb} {adverb} ADV 2 advmod {'1' if is_mwe else '*'}",
        )
    return text


def found_among(folder, verbs):
    sentences = (
        load(folder.path).tag(text="\n".join(f"7-7 {verb}as fóg" for verb in verbs), by_line=True).sentences
    )
    return {
        verb: [mwe.category for mwe in each.mwes]
        for verb, each in zip(verbs, sentences, strict=True)
        if each.mwes
    }


def test_a_lexicon_finds_what_training_never_had_and_one_of_literal_phrases_is_not_believed(train, file):
    idioms = file("idioms.txt", "".join(f"{verb} fóg\n" for verb in IDIOMATIC))
    noise = file("noise.txt", "".join(f"{verb} fóg\n" for verb in VERBS))

    folder = train(corpus(300), options=["--lexicon", idioms, "--lexicon", noise])

    assert found_among(folder, UNSEEN) == {verb: ["VPC"] for verb in UNSEEN[::2]}
    assert [each.role for each in folder.manifest.training_files] == ["train", "lexicon", "lexicon"]


def test_a_secondary_corpus_teaches_but_nothing_is_tuned_on_it(train, file):
    freer = file("freer.cupt", corpus(600, VERBS, seed=1))

    folder = train(corpus(900), options=["--secondary", freer])

    assert folder.manifest.scores["dev"]["precision"] > 0.9
    assert folder.manifest.training_files[1].name == "freer.cupt"


def test_a_lexicon_for_training_may_be_a_plain_list_or_have_grades():
    plain, too_long = read_training_lexicon(
        "\ufeff# mine\r\ngive up\r\n\r\nbe_off / go off\r\n".encode() + b"a " * 11
    )
    graded, _ = read_training_lexicon(b"give up\tVPC\tAlways\ngo on\tVPC\tsometimes\ntake walk\tLVC\n")

    assert ([(" ".join(each.lemmas), each.line) for each in plain], too_long) == (
        [("give up", 2), ("be off", 4), ("go off", 4)],
        1,
    )
    assert [(each.category, each.sureness) for each in graded] == [("VPC", 3), ("VPC", 1), ("LVC", 0)]
    sheet, _ = read_training_lexicon(b"give up,VPC,always,a note\ngo on,sometimes\n")
    assert [(each.lemmas, each.category, each.sureness) for each in sheet] == [
        (("give", "up"), "VPC", 3),
        (("go", "on"), "", 1),
    ]


def test_a_grade_is_not_taken_for_the_entry():
    with pytest.raises(InputError, match="'always' is a grade"):
        read_training_lexicon(b"always\tVPC\tgive up\n")


def test_an_empty_lexicon_is_refused(mwe_models, file, tmp_path):
    options = "--lexicon", file("none.txt", "# soon\n"), "-o", tmp_path / "model", "--language", "zz"

    assert (
        "none.txt: the lexicon has no entries"
        in mwe_models("train", "combined", file("a.cupt", corpus(20)), *options, status=1).stderr
    )


@pytest.mark.parametrize(
    ("entry", "text", "expected"),
    [
        ("polish one's halo", "She polished her halo.", "polished halo"),
        ("salt someone's porridge", "He salts Omar's porridge.", "salts porridge"),
        ("to lend (sb/sth) a spoon", "Could you lend me a spoon?", "lend a spoon"),
        ("butter oneself", "They buttered themselves.", "buttered themselves"),
        ("count the spoons", "We counted the spoons.", "counted the spoons"),
        ("count the spoons", "We were counting spoons.", "counting spoons"),
        ("count the spoons", "He counts the spoon.", "counts the spoon"),
    ],
)
def test_a_users_citation_form_matches_with_its_slots_articles_and_inflections(
    pipeline, entry, text, expected
):
    [tagged] = pipeline.tag(text=text, model="en", lexicon={entry: "MINE"}).sentences

    assert [(mwe.category, " ".join(text[start:end] for start, end in mwe.spans)) for mwe in tagged.mwes] == [
        ("MINE", expected)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She gave the job up.", ["gave up"]),
        ("I got up and went home.", ["got up"]),
        ("Tom spilled the beans at dinner.", ["spilled the beans"]),
        ("We went on foot.", []),
        ("They went on Monday.", []),
    ],
)
def test_the_bundled_english_tells_expressions_from_their_literal_twins(pipeline, text, expected):
    [tagged] = pipeline.tag(text=text, model="en").sentences

    assert [" ".join(text[start:end] for start, end in mwe.spans) for mwe in tagged.mwes] == expected


def test_the_categories_of_parseme_2_train_tag_and_score(train, mwe_models, file):
    """One of them has no verb."""
    text = toy_corpus(300).replace(":VPC", ":NV.IVPC.full").replace(":LVC", ":AdvID")
    text = re.sub(r"\tmek\tVERB", "\tmek\tADP", text)
    folder = train(text, options=["--lexicon", file("list.tsv", "vid nunk\tAdpID\tsometimes\n")])
    gold = file("gold.cupt", text)
    load(folder.path).tag_file(gold, tagged := gold.with_name("tagged.cupt"))
    report = mwe_models("eval", gold, tagged).output

    assert folder.manifest.labels == ["AdvID", "NV.IVPC.full"]
    assert re.search(r"AdvID +100.00 +100.00", report)
    assert re.search(r"NV.IVPC.full +100.00 +100.00", report)
