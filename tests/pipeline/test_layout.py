"""Raw text as people save it: wrapped, hyphenated, with lists, headings, footnotes and emphasis."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mwe_common.cutting import blocks_with_lf, with_lf


def sentences_of(result, text):
    return [text[each.words[0].start : each.words[-1].end] for each in result.sentences]


def tagged(pipeline, path, **options):
    pipeline.tag_file(path, output := io.BytesIO(), **options)
    return output.getvalue().decode()


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("model", "marked"),
    [
        ("en", "Bring these:\n‖- a bag to pick\n‖- up to five pens"),
        ("en", "• one hat\n‖• two coats that are\n  warm enough"),
        ("en", "a) wash the pot\n‖b) dry it"),
        ("en", "1. Wash the pot.\n‖2. Dry it."),
        ("en", "Do this: ‖1. Wash the pot. ‖2. Dry it."),
        ("en", "First Results\n‖The survey reached nine towns along the coast."),
        ("en", "## How we carried the whole long survey out\n‖we asked nine towns"),
        ("en", "There was nothing left to pick.‖Up the road it rained."),
        ("en", "Rain fell.[12][4] ‖Roads closed.¹ ‖We left.[13]"),
        ("en", "The old ferry, which nobody had painted for years, went to\nDover twice a week."),
        ("en", "The old ferry was late again on that grey day\n- as the porter had said - and we walked."),
        ("en", "The bridge was built in the spring of the year\n12. it is said."),
        ("en", "We gave it to\nOmar."),
        ("pl-morph", "1. Kup chleb. ‖2. Umyj okna. ‖3. Wynieś śmieci."),
        ("pl-morph", "Spadł deszcz.[12] ‖Drogi zamknięto.[13]"),
        ("pl", "Wstęp\n‖Rada podjęła decyzję o budowie nowego mostu."),
    ],
)
def test_sentences_start_where_the_layout_says(pipeline, model, marked, line_end):
    marked = marked.replace("\n", line_end)
    text = marked.replace("‖", "")

    assert sentences_of(pipeline.tag(text=text, model=model), text) == [
        each.strip() for each in marked.split("‖")
    ]


@pytest.mark.parametrize(
    ("model", "text", "spelt", "form"),
    [
        ("en", "She took a deci-\nsion at once.", ["took", "deci-\nsion"], "decision"),
        ("en", "She took a deci\xad \r\n  sion at once.", ["took", "deci\xad \r\n  sion"], "decision"),
        ("pl", "Podjęli decy-\nzję od razu.", ["Podjęli", "decy-\nzję"], "decyzję"),
        ("en", "She _picked_ it **up**.", ["picked", "up"], "up"),
    ],
)
def test_an_mwe_is_found_across_a_line_end_or_emphasis(pipeline, model, text, spelt, form):
    [found], [weighed] = (
        call(text=text, model=model).sentences for call in (pipeline.tag, pipeline.marginals)
    )
    [mwe] = found.mwes

    assert [text[start:end] for start, end in mwe.spans] == spelt
    assert found.words[mwe.word_ids[-1] - 1].form == form
    assert weighed.words[mwe.word_ids[-1] - 1].marginals[mwe.category] >= mwe.confidence


@pytest.mark.parametrize(
    ("text", "forms"),
    [
        ("a sea-\ngreen coat", ["a", "sea", "-", "green", "coat"]),
        ("anti-\nRoman", ["anti", "-", "Roman"]),
        ("We don´t", ["We", "do", "n´t"]),
        (
            "(www.example.org/a-b.html), a.b-c@example.net.",
            ["(", "www.example.org/a-b.html", ")", ",", "a.b-c@example.net", "."],
        ),
        ("the U.S.A., e.g. there", ["the", "U.S.A.", ",", "e.g.", "there"]),
    ],
)
def test_words_of_other_kinds(pipeline, text, forms):
    assert [
        word.form for each in pipeline.tag(text=text, model="en").sentences for word in each.words
    ] == forms


@pytest.mark.parametrize("model", ["en", "pl-morph"])
def test_a_file_with_any_line_end_has_the_same_sentences_and_lines(pipeline, http, file, model):
    text = "A deci-\nsion, a decy-\nzja\nand more.\n\nThe end\n\n\nis near.\n"
    usual = tagged(pipeline, file("a.txt", text), model=model)
    old_mac = file("a.txt", text.replace("\n", "\r"))

    assert [line for line in usual.splitlines() if line.startswith("# sent_id")] == [
        f"# sent_id = {line}-1" for line in (1, 6, 9)
    ]
    assert (
        tagged(pipeline, old_mac, model=model)
        == tagged(pipeline, old_mac, model=model, chunk_bytes=5)
        == usual
    )
    assert http.post(f"/v1/tag/file?from=txt&model={model}", content=old_mac.read_bytes()).text == usual


@given(st.lists(st.text("a\r\n", max_size=4).map(str.encode), max_size=4))
def test_line_ends_are_mended_alike_in_blocks(blocks):
    assert b"".join(blocks_with_lf(blocks)) == with_lf(b"".join(blocks))


PIECES = [
    "\n",
    "\n\n",
    " ",
    "- ",
    "1. ",
    "2. ",
    "# ",
    "deci-\n",
    "sion",
    "Up",
    "left.",
    "[1]",
    "_",
    ":",
    "\r",
]


@pytest.mark.parametrize("model", ["en", "pl-morph"])
@settings(max_examples=150)
@given(texts=st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), min_size=2, max_size=3))
def test_no_character_is_lost_and_no_paragraph_bears_on_another(pipeline, model, texts):
    results = [pipeline.tag(text=text, model=model) for text in texts]

    assert list(pipeline.tag_texts(texts, model=model)) == results
    for text, result in zip(texts, results, strict=True):
        covered = "".join(text[word.start : word.end] for each in result.sentences for word in each.words)
        assert "".join(covered.split()) == "".join(text.split())
