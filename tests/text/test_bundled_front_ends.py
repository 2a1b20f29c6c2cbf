"""Words, tags and lemmas from the bundled models, by every route."""

import io

import pytest

from mwe_client import Client, RequestError
from support import rows_of, run

TEXT = "She didn’t pick Prof. Vale up. It rained."


def words_of(pipeline, text, model="en"):
    return [word for sentence in pipeline.tag(text=text, model=model).sentences for word in sentence.words]


@pytest.mark.parametrize(
    ("model", "text", "expected"),
    [
        ("en", "They have gone home.", "gone go VERB"),
        ("en", "She mixed the paint and broke the jar.", "mixed mix VERB, broke break VERB"),
        ("en", "We kept finding coins, and the finding was odd.", "finding finding NOUN, kept keep VERB"),
        ("en", "Falls apart under load.", "Falls fall VERB"),
        ("en", "He saw the leaves and leaves at once.", "saw see VERB"),
        ("en", "The soup was chilly, and we blorped it.", "chilly chilly ADJ, blorped blorp VERB"),
        ("en", "It’s Omar’s.", "It it PRON, Omar Omar PROPN"),
        ("ga", 'Dúirt sé "tar" [sin].', '" " PUNCT, [ [ PUNCT'),
        ("ga", "Rinne sé iarracht.", "Rinne déan VERB"),
    ],
)
def test_a_lemma_goes_by_the_tag(pipeline, model, text, expected):
    found = {f"{word.form} {word.lemma} {word.upos}" for word in words_of(pipeline, text, model)}

    assert found >= set(expected.split(", "))


@pytest.mark.parametrize(
    "forms",
    [
        "We can|not and wo|n’t",
        "Its owner , Mrs. Andrews , fed your cat",
        "Add 1/2 cup , but I|—",
        "a well|-|known e-mail",
        "the women|'s 3.5 km",
    ],
)
def test_words_are_cut_as_the_treebank_cuts_them_but_not_as_its_typos(pipeline, forms):
    text = forms.replace("|", "").replace(" ,", ",")

    assert [word.form for word in words_of(pipeline, text)] == forms.replace("|", " ").split()


@pytest.mark.parametrize(
    ("model", "text", "spelt"),
    [("en", "We picked Prof. Vale up.", "picked up"), ("ga", "Chuir Co. Chiarraí tús leis.", "Chuir tús")],
)
def test_an_mwe_reaches_over_an_abbreviation(pipeline, model, text, spelt):
    [sentence] = pipeline.tag(text=text, model=model).sentences

    assert [" ".join(text[start:end] for start, end in mwe.spans) for mwe in sentence.mwes] == [spelt]


@pytest.mark.parametrize("model", ["en", "bg", "pl"])
def test_segmenting_gives_the_words_of_tagging_by_every_route(pipeline, server, file, model):
    path, tagged = file("a.txt", TEXT), words_of(pipeline, TEXT, model)
    with Client(server) as client:
        result = client.segment(TEXT, model=model)
    pipeline.segment_file(path, in_process := io.BytesIO(), model=model)

    done = run("mwe-client", "segment", path, "-m", model, "--server", server)

    words = [word for sentence in result.sentences for word in sentence.words]
    assert result == pipeline.segment(TEXT, model=model)
    assert [(word.form, word.start, word.lemma) for word in words] == [
        (w.form, w.start, None) for w in tagged
    ]
    assert done.stdout == in_process.getvalue().decode()
    assert [row[1:4] for row in rows_of(done.stdout) if "-" not in row[0]] == [
        [word.form, word.lemma or "_", word.upos or "_"] for word in tagged
    ]
    assert "MWE" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"strategy": "longest"}, "only the strategy crf"), ({"to_format": "cupt"}, "only as conllu")],
)
def test_what_segmenting_cannot_do_is_said(pipeline, file, options, cause):
    with pytest.raises(RequestError, match=cause):
        pipeline.segment_file(file("a.txt", TEXT), io.BytesIO(), model="en", **options)


def test_bare_words_get_the_same_whatever_shares_their_request(pipeline):
    bare, parsed = ["She", "gave", "up"], [{"form": "Go", "lemma": "mine", "upos": "X"}]

    [alone] = pipeline.tag([bare], model="en").sentences
    [other, beside] = pipeline.tag([parsed, bare], model="en").sentences

    assert alone == beside
    assert [(word.lemma, word.upos) for word in (alone.words[1], *other.words)] == [
        ("give", "VERB"),
        ("mine", "X"),
    ]


def test_a_letter_is_not_taken_for_what_it_once_abbreviated(pipeline):
    words = words_of(pipeline, "Let b, m, n, t, w and y be real.")

    assert [word.lemma.lower() for word in words if word.form in "bmntwy"] == list("bmntwy")
