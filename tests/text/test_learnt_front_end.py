"""A front end learnt from an invented language, in which *-lo* is a clitic and *dul* is *de lez*."""

import io
import random
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mwe_common.formats import Format
from mwe_models import load
from mwe_models.store import ModelFolder
from support import HEADER, rows_of, sentence, table_of

STEMS = ["".join(letters) for letters in product("bdkmpt", "aiu", "lnrs")]


def corpus(sentences, stems=STEMS, *, columns=True, rename=str):
    choose, text = random.Random(0).choice, HEADER
    for _ in range(sentences):
        verb, noun, name = choose([choose(stems), "zub"]), choose(stems), choose(["Ána", "Umu"])
        particle = choose(["fóg", "nunk"])
        is_mwe = (verb, particle) == ("zub", "fóg")
        # Each token is how it is written, and then its words.
        head = (f"{verb}as", f"{verb}i", "VERB", "1:VPC" if is_mwe else "*")
        tokens = [
            *choose([[], [("Sro.", ("Sro.", "sro", "NOUN", "*"))]]),
            (name, (name, name, "PROPN", "*")),
            choose([(head[0], head), (f"{head[0]}lo", head, ("lo", "lo", "PRON", "*"))]),
            choose(
                [
                    ("lez", ("lez", "lez", "DET", "*")),
                    ("dul", ("de", "de", "ADP", "*"), ("lez", "lez", "DET", "*")),
                ]
            ),
            (f"{noun}oj", (f"{noun}oj", f"{noun}o", "NOUN", "*")),
            (particle, (particle, particle, "ADV", "1" if is_mwe else "*")),
            (".", (".", ".", "PUNCT", "*")),
        ]
        number = 1
        for written, *words in tokens:
            if len(words) > 1:
                text += f"{number}-{number + 1}\t{written}" + "\t_" * 8 + "\t*\n"
            for form, lemma, tag, code in words:
                cells = [lemma, rename(tag)] if columns else ["_", "_"]
                misc = "SpaceAfter=No" if form == particle else "_"
                text += "\t".join([str(number), form, *cells, *"_____", misc, code]) + "\n"
                number += 1
        text += "\n"
    return text


@pytest.fixture(scope="module")
def train(tmp_path_factory, mwe_models):
    def folder_of(text, treebank=None):
        folder = tmp_path_factory.mktemp("front-end")
        (folder / "train.cupt").write_bytes(text.encode())
        (folder / "treebank.conllu").write_bytes((treebank or "").encode())
        options = ["--treebank", folder / "treebank.conllu"] if treebank else []
        mwe_models(
            "train", "combined", folder / "train.cupt", "-o", folder / "m", "--language", "zz", *options
        )
        return folder / "m"

    return folder_of


@pytest.fixture(scope="module")
def tagger(train):
    return load(train(corpus(300)))


def analysed(tagger, text):
    return [
        " ".join(f"{w.form}/{w.lemma}/{w.upos}" for w in each.words)
        for each in tagger.tag(text=text).sentences
    ]


def written(tagger, path, **options):
    tagger.tag_file(path, output := io.BytesIO(), **options)
    return output.getvalue().decode()


def test_new_words_get_their_cuts_tags_and_lemmas(tagger):
    assert analysed(tagger, "Sro. Umu govaslo dul fezoj nunk. Ána govas lez govoj fóg.") == [
        "Sro./sro/NOUN Umu/Umu/PROPN govas/govi/VERB lo/lo/PRON de/de/ADP lez/lez/DET fezoj/fezo/NOUN"
        " nunk/nunk/ADV ././PUNCT",
        "Ána/Ána/PROPN govas/govi/VERB lez/lez/DET govoj/govo/NOUN fóg/fóg/ADV ././PUNCT",
    ]


def test_words_that_are_cut_have_their_own_spans_and_others_share_their_tokens(tagger):
    text = "Umu zubaslo dul baloj fóg."

    [sentence] = tagger.tag(text=text).sentences

    assert [text[word.start : word.end] for word in sentence.words[1:5]] == ["zubas", "lo", "dul", "dul"]
    assert [[text[start:end] for start, end in mwe.spans] for mwe in sentence.mwes] == [["zubas", "fóg"]]


def test_a_multiword_token_has_a_range_line_and_the_text_is_as_it_was_written(tagger, file):
    output = written(tagger, file("a.txt", "Umu zubaslo dul, dul"), to_format="conllu")

    assert "# text = Umu zubaslo dul, dul\n" in output
    assert [(row[0], row[1], "SpaceAfter=No" in row[9]) for row in rows_of(output)][1:8] == [
        ("2-3", "zubaslo", False),
        ("2", "zubas", False),
        ("3", "lo", False),
        ("4-5", "dul", True),
        ("4", "de", False),
        ("5", "lez", False),
        ("6", ",", False),
    ]


PIECES = ["dul", "DUL", "balaslo", "lo", "Sro", "İ", "ß", "1", *" \n.,-'’“)_*#\u0301\xad😀", "\n\n", "-\n"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.booleans())
def test_any_text_is_covered_by_its_tokens_and_gives_a_sound_table(tagger, tmp_path_factory, text, by_line):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_bytes(text.encode())

    sentences = tagger.tag(text=text, by_line=by_line).sentences
    table = table_of(written(tagger, path, by_line=by_line, to_format="conllu"), Format.CONLLU)

    spans = dict.fromkeys((word.start, word.end) for each in sentences for word in each.words)
    assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())
    assert table.batch.form.strings() == [word.form for each in sentences for word in each.words]
    assert all(table.batch.lemma.strings())


def test_bare_words_come_back_filled_and_what_was_given_stays(tagger, file):
    def rows(*words):
        return "".join(
            "\t".join([str(at), *word.split(), *"______"]) + "\n" for at, word in enumerate(words, 1)
        )

    blocks = [
        "# a comment\n1-2\tgovaslo" + "\t_" * 8 + "\n" + rows("govas _ _", "lo _ _"),
        rows("Ána mine _", "dul _ _"),
        rows("Ána _ X", "baloj _ NOUN"),
    ]

    output = written(tagger, file("a.conllu", "\r\n".join(block.replace("\n", "\r\n") for block in blocks)))

    assert [row[1:4] for row in rows_of(output)][:4] == [
        ["govaslo", "_", "_"],
        ["govas", "govi", "VERB"],
        ["lo", "lo", "PRON"],
        ["Ána", "mine", "PROPN"],
    ]
    assert [row[1:3] for row in rows_of(output)][4:] == [["dul", "_"], ["Ána", "Ána"], ["baloj", "balo"]]
    assert [row[3] for row in rows_of(output)][5:] == ["X", "NOUN"]
    assert "# a comment\n" in output


def test_bare_words_are_filled_in_json_and_from_parsemetsv(tagger, file):
    [bare, tagged] = tagger.tag([["Ána", "govas"], [{"form": "govas", "upos": "mine"}]]).sentences
    output = written(tagger, file("a.parsemetsv", "1\tÁna\t_\t_\n2\tgovas\t_\t_\n"), to_format="cupt")

    assert [(word.lemma, word.upos) for word in bare.words] == [("Ána", "PROPN"), ("govi", "VERB")]
    assert tagged.words[0].upos == "mine"
    assert [row[2:4] for row in rows_of(output)] == [["Ána", "PROPN"], ["govi", "VERB"]]


def test_a_corpus_of_bare_words_has_no_front_end_but_a_treebank_gives_it_one(train):
    bare, text = corpus(300, STEMS[:5], columns=False), "Umu zubaslo dul tisoj fóg."
    without, with_treebank = train(bare), train(bare, corpus(400))

    assert [word.form for word in load(without).segment(text).sentences[0].words][1:3] == ["zubaslo", "dul"]
    assert "zubas/zubi/VERB lo/lo/PRON de/de/ADP" in analysed(load(with_treebank), text)[0]
    assert [mwe.word_ids for mwe in load(with_treebank).tag(text=text).sentences[0].mwes] == [[2, 7]]
    assert [each.role for each in ModelFolder.open(with_treebank).manifest.training_files] == [
        "train",
        "treebank",
    ]


def test_tags_of_another_tagset_go_in_xpos(train):
    [sentence] = load(train(corpus(100, rename=str.title))).tag(text="Ána govas.").sentences

    assert [(word.upos, word.xpos) for word in sentence.words[:2]] == [(None, "Propn"), (None, "Verb")]


def test_a_treebank_with_no_tags_is_refused(mwe_models, file, tmp_path):
    files = file("a.cupt", corpus(50)), "--treebank", file("b.cupt", corpus(5, columns=False))

    log = mwe_models("train", "combined", *files, "-o", tmp_path / "m", status=1).stderr

    assert "b.cupt: a treebank needs tags" in log


@pytest.mark.parametrize("sentences", [2, 9])
def test_a_few_sentences_are_enough_to_train(train, sentences):
    text = corpus(40, ["zub"])
    some = [block for block in text.removeprefix(HEADER).split("\n\n") if "VPC" in block][:sentences]

    assert (
        load(train(HEADER + "\n\n".join(some) + "\n\n")).tag(text="Ána govas 3-4.").sentences[0].words[0].upos
    )


def test_range_lines_with_no_spacing_teach_multiword_tokens_and_leave_marks_to_the_rules(train):
    tagger = load(train(corpus(200).replace("SpaceAfter=No", "_")))

    [sentence] = tagger.segment("Umu (govaslo) dul baloj, fóg.").sentences

    assert " ".join(word.form for word in sentence.words) == "Umu ( govas lo ) de lez baloj , fóg ."


def test_a_small_treebank_takes_nothing_away(train):
    tagger = load(train(corpus(200), HEADER + sentence("Ána Ána PROPN 0 root *")))

    assert analysed(tagger, "Umu govaslo") == ["Umu/Umu/PROPN govas/govi/VERB lo/lo/PRON"]
