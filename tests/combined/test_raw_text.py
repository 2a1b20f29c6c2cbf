"""Raw text to MWEs, with the bundled models and the real server."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mwe_client
from mwe_common.formats import Format
from mwe_models.corpus.batch import Column
from mwe_models.corpus.text_writer import write_text
from mwe_models.text.splitting import Splitter
from mwe_models.vocabulary import Vocabulary
from support import rows_of, run, table_of

KNOWN = Vocabulary.of(Column.of(["n't", "l'", "-il", "l'", "n't", "-il", "e-mail"]))
SPLITTER = Splitter("en", "en", KNOWN)
TEXT = "😀 The plan didn’t work, but she never\r\ngives up.\r\n\r\nThen they made a quick decision.\r\n"


@pytest.fixture(scope="module")
def client(server):
    with mwe_client.Client(server) as client:
        yield client


def forms(text, **options):
    words = SPLITTER.split(text, **options)
    return [words.form.strings()[start:stop] for start, stop in words.batch().spans()]


def spelt(text, result):
    return [
        " ".join(text[start:end] for start, end in mwe.spans)
        for each in result.sentences
        for mwe in each.mwes
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("don't didn’t", ["do", "n't", "did", "n’t"]),
        ("l'homme dit-il e-mail well-known", ["l'", "homme", "dit", "-il", "e-mail", "well-known"]),
        ("cafe\u0301 किताबें می\u200cرود", ["cafe\u0301", "किताबें", "می\u200cرود"]),
        (
            "up--sadly **up** _up_, a_b",
            ["up", "--", "sadly", "**", "up", "**", "_", "up", "_", ",", "a_b"],
        ),
        ("(see https://example.org/a?b=1).", ["(", "see", "https://example.org/a?b=1", ")", "."]),
    ],
)
def test_words_are_cut_as_training_cut_them(text, words):
    assert forms(text) == [words]


def test_a_line_break_is_a_space_unless_each_line_is_a_sentence():
    text = "One\ntwo. Three\n \nFour"

    assert forms(text) == [["One", "two", "."], ["Three"], ["Four"]]
    assert forms(text, by_line=True) == [["One"], ["two", ".", "Three"], ["Four"]]


def test_text_without_capitals_or_stops_still_has_sentences():
    assert forms("she left. he stayed") == [["she", "left", "."], ["he", "stayed"]]
    assert forms("An item\n" * 2000) == [["An", "item"]] * 2000


@given(st.text("aB .!?'-_#\t\r\n\x85\u2028\u00a0\u0301\ufeff😀1:/。", max_size=40), st.booleans())
def test_every_character_is_in_one_word_and_the_table_has_them_all(text, by_line):
    words = SPLITTER.split(text, by_line=by_line)
    batch = table_of(write_text(words, paragraphs=True, first_offset=0).decode(), Format.CONLLU).batch

    assert "".join(words.form.strings()) == "".join(text.split())
    assert [
        text[start:end] for start, end in zip(words.begins, words.ends, strict=True)
    ] == batch.form.strings()
    assert batch.spans() == words.batch().spans()


def test_mwes_come_back_with_offsets(client):
    result = client.tag(text=TEXT)
    words = [word for sentence in result.sentences for word in sentence.words]

    assert (result.model, spelt(TEXT, result)) == ("en", ["gives up", "made decision"])
    assert all(TEXT[word.start : word.end] == word.form for word in words)
    assert {word.form: word.lemma for word in words}["gives"] == "give"
    assert [sentence.lacks for sentence in result.sentences] == [[], []]
    assert client.marginals(text=TEXT).sentences[1].candidates[0] == result.sentences[1].mwes[0]


def test_polish_is_split_and_tagged_by_the_dag_crf(client):
    text = "Wczoraj wzięliśmy udział w konkursie, choć bałem się porażki."
    result = client.tag(text=text)
    words = result.sentences[0].words

    assert (result.model, spelt(text, result)) == ("pl", ["wzięli udział", "wzięli udział w", "bał się"])
    assert [(word.form, word.lemma, word.upos) for word in words[1:3]] == [
        ("wzięli", "wziąć", "VERB"),
        ("śmy", "być", "AUX"),
    ]
    assert words[1].xpos == "praet:pl:m1:perf"


@pytest.mark.parametrize(
    ("text", "model", "mwes"),
    [
        ("Той взе решение да остане в града.", "bg", ["взе решение"]),
        ("Cuireann an scoil leabhair ar fáil do na páistí.", "ga", ["Cuireann ar fáil"]),
    ],
)
def test_the_other_bundled_models_are_chosen_for_their_languages(client, text, model, mwes):
    result = client.tag(text=text)

    assert (result.model, spelt(text, result)) == (model, mwes)


def test_each_reflexive_goes_to_one_verb(client):
    [sentence] = client.tag(text="Śmiał się i cieszył się.", model="pl").sentences

    assert [mwe.word_ids for mwe in sentence.mwes] == [[1, 2], [4, 5]]


def test_invisible_spaces_are_spaces(client):
    text = "\ufeffShe gave up\u200b."

    assert spelt(text, client.tag(text=text, model="en")) == ["gave up"]


def test_a_tree_crf_reads_raw_text_too(client):
    text = "ólo zubas lez kato fóg"

    assert spelt(text, client.tag(text=text, model="toy")) == ["zubas fóg"]


@pytest.mark.parametrize("model", [None, "en", "pl"])
def test_blank_text_has_no_sentences(client, model):
    assert client.tag(text=" \n", model=model).sentences == []


@pytest.mark.parametrize("output", ["cupt", "jsonl"])
def test_a_file_gives_one_result_however_it_is_cut(server, file, output):
    source = file("a.txt", "\ufeff" + f"{TEXT}\r\n" * 5)
    whole, cut = (
        run("mwe-client", "tag", source, "--server", server, "-m", "en", "--format", output, *options)
        for options in ([], ["--chunk-bytes", 40])
    )

    assert whole.stdout == cut.stdout
    assert whole.stderr == f"{source}: 10 MWEs in 10 sentences, 100 words, with the model en\n"


def test_cupt_has_each_words_offsets(http):
    rows = rows_of(http.post("/v1/tag/file?from=txt&first_offset=100", content=TEXT).text)
    start = 100 + TEXT.index("gives")

    assert [row[9:] for row in rows if row[1] == "gives"] == [
        [f"TokenRange={start}:{start + 5}", "1:VPC.full"]
    ]


@pytest.mark.parametrize(
    "text", ["a\n\n" + "word " * 10_001, "a\n\n" + "x" * 10_001], ids=["sentence", "word"]
)
def test_text_past_a_limit_is_refused_with_its_line(http, text):
    reply = http.post("/v1/tag", json={"text": text, "model": "en"})

    assert (reply.status_code, reply.json()["line"]) == (413, 3)
