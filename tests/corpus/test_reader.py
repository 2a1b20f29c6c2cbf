import gzip
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwe_common.errors import InputError, LimitError
from mwe_common.formats import Format
from mwe_models.corpus.batch import Mwe
from mwe_models.corpus.codes import read_codes
from mwe_models.corpus.files import read_corpus
from mwe_models.corpus.limits import Limits
from mwe_models.corpus.reader import read_tables
from mwe_models.corpus.writers import Tagged, write_tables
from support import HEADER, row, table_of

FIRST = "# sent_id = 1\n" + row(1, "Hold", 0, "*") + row(2, "on", 1, "*") + "\n"
SECOND = "# sent_id = 2\n" + row(1, "Yes", 0, "*") + "\n"
CLEAN = HEADER + FIRST + SECOND


def rewritten(text, file_format=Format.CUPT):
    tables = read_tables(text.encode(), file_format)
    return write_tables([Tagged(table, []) for table in tables], Format.CUPT).decode()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN[:-1],
        CLEAN[:-2],
        "\n\n" + CLEAN.replace("\n\n", "\n\n\n\n"),
        CLEAN.replace("\n\n", "\n \t \n"),
        HEADER + FIRST + HEADER + SECOND,
        HEADER + FIRST[:-1] + "\ufeff" + HEADER + SECOND,
        HEADER + "\n" + FIRST + SECOND,
        FIRST + SECOND,
        HEADER + FIRST.replace("\t*\n", "\n") + HEADER + SECOND,
        FIRST.replace("\t*\n", "\n") + HEADER + SECOND.replace("\t*\n", "\n"),
        CLEAN.replace("\t*\n", "\n"),
        CLEAN.replace("\t*\n", "\tnot read\n"),
    ],
)
def test_ordinary_files_equal_a_clean_one(text):
    assert rewritten(text) == CLEAN


@pytest.mark.parametrize("text", ["", "\n \n", "\ufeff"])
def test_an_empty_file_gives_an_empty_result(text):
    assert rewritten(text) == ""


@pytest.mark.parametrize(
    "form",
    ["_", "#", "New York", "a\u2028b", "a\x85b", "a\x0cb", "co\xadop", "z\u0307al", "\ufeffa", "a" * 3000],
    ids=lambda form: ascii(form[:9]),
)
def test_odd_forms_are_one_word_and_come_back(form):
    text = HEADER + row(1, form, 0, "*") + "\n"

    assert table_of(text).batch.form.strings() == [form]
    assert rewritten(text) == text


def test_what_we_do_not_own_comes_back_in_place():
    text = (
        f"{HEADER}# alone\n\n#\n# newdoc\n# text =\n{row('0.1', 'e', '_', '*')}{row('1-2', 'ab', '_', '*')}"
        "1\ta\t_\t_\t_\tOdd\t0\t_\t_\tno equals sign\t*\n# between\n"
        f"{row('2-2', 'b', '_', '*')}{row(2, 'b', 1, '*')}\n"
    )

    assert rewritten(text) == text
    assert table_of(text).batch.parents.tolist() == [-1, 0]


def test_other_columns_in_another_order_even_within_one_file():
    odd = "# global.columns = PARSEME:MWE FORM NOTE ID\n*\tHi\tx\t1\n\n"

    assert rewritten(odd + CLEAN + odd, Format.CONLLU) == odd + CLEAN + odd
    assert table_of(odd).batch.form.strings() == ["Hi"]


@pytest.mark.parametrize(
    ("ids", "heads", "parents"),
    [
        ("123", "202", [1, -1, 1]),
        ("123", "002", [-1, -1, 1]),
        ("123", "2-_", [1, -1, -1]),
        ("123", "___", None),
        ("12345", "01___", None),
        ("12345", "01000", None),
        ("123", "209", None),
        ("123", "20x", None),
        ("123", "032", None),
        ("123", "021", None),
        ("124", "011", None),
        ("121", "010", None),
    ],
)
def test_a_broken_tree_is_no_tree(ids, heads, parents):
    batch = table_of(row(1) + "\n" + "".join(map(row, ids, "abcde", heads))).batch

    assert batch.has_tree.tolist() == [True, parents is not None]
    assert batch.parents[1:].tolist() == (parents or [-1] * len(ids))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2\tb\n", "found 2 tab-separated columns; expected 10"),
        (row(2, "b", 1, "*"), "found 11 tab-separated columns; expected 10"),
        (row(2).replace("\t", " "), "spaces in place of tabs"),
        (row("2.0"), "ID is '2.0'"),
        (row("two"), "ID is 'two'"),
        (row("٢"), "ID is '٢'"),
        (row("9" * 5000), "ID is '999"),
        (row("2-2000000000"), "the range is 2-2000000000, but this sentence's words are 1 to 1"),
        (row("1-0"), "the range is 1-0"),
        ("# global.columns = FORM\n", "must name ID and FORM"),
        ("# text = a\r" + row(2), "ends in CR alone"),
    ],
    ids=lambda value: value[:20],
)
def test_the_first_bad_line_is_named(line, cause):
    with pytest.raises(InputError, match=cause) as caught:
        table_of(row(1) + "\n" + row(1) + line + "\nlater\n", Format.CONLLU, first_line=101)

    assert caught.value.line == 104


def test_limits_count_words_and_characters():
    limits = Limits(max_sentence_words=2, max_word_characters=3)

    assert table_of(row(1, "żół") + row("1.1") + row(2), limits=limits).batch.word_count == 2
    with pytest.raises(LimitError, match="max_word_characters is 3"):
        table_of(row(1, "żółw"), limits=limits)
    with pytest.raises(LimitError, match="max_sentence_words is 2"):
        table_of(row(1) + row(2) + row(3), limits=limits)


@given(
    st.lists(st.sampled_from([row(1), row(2, "é", 1), row("1-2"), row("1.1"), HEADER, *"\n\n\r\t #1\ufeff"]))
)
def test_any_text_is_a_located_error_or_a_fixed_point(pieces):
    text = "".join(pieces)
    try:
        once = rewritten(text, Format.CONLLU)
    except InputError as error:
        line = error.line
    else:
        assert rewritten(once) == once
        return
    assert 1 <= line <= text.count("\n") + 1


def test_codes_may_overlap_and_pass_down_from_a_range():
    text = (
        row("1-2", "ab", "_", "7:IRV")
        + row(1, "a", 0, "3:VID")
        + row(2, "b", 1, "*")
        + row(3, "c", 1, "3; 9:IAV")
    )

    assert read_codes(table_of(text), need_categories=True).mwes == [
        Mwe(0, (0, 1), "IRV"),
        Mwe(0, (0, 2), "VID"),
        Mwe(0, (2,), "IAV"),
    ]


@pytest.mark.parametrize("code", ["VID", "1:", "1;", "1:VID:x", "2", "1:IRV"])
def test_an_unreadable_code_is_located(file, code):
    with pytest.raises(InputError, match=r"bad\.cupt:2: .*MWE"):
        read_corpus([file("bad.cupt", row(1, "a", 0, "1:VID") + row(2, "b", 1, code))])


@pytest.mark.parametrize(
    ("name", "pack"), [("ż a.CUPT", bytes), ("a.cupt.GZ", gzip.compress), ("a.cupt.xz", lzma.compress)]
)
def test_files_may_be_compressed_and_named_in_capitals(file, name, pack):
    assert read_corpus([file(name, pack(CLEAN.encode()))]).batch.form.strings() == ["Hold", "on", "Yes"]


def test_a_cut_off_compressed_file_is_named(file):
    with pytest.raises(InputError, match=r"a\.cupt\.xz: .*damaged"):
        read_corpus([file("a.cupt.xz", lzma.compress(CLEAN.encode())[:-20])])


def test_no_encoding_is_guessed(file):
    path = file("old.cupt", CLEAN.replace("Yes", "Żal").encode("cp1250"))

    with pytest.raises(InputError, match=r"old\.cupt:7: .*--encoding"):
        read_corpus([path])
    assert read_corpus([path], encoding="cp1250").batch.form[2] == "Żal"


def test_a_companion_supplies_the_columns_and_must_keep_step(file):
    path = file("a.parsemetsv", "1-2\tHoldon\t_\t1:VPC\n1\tHold\tnsp\t_\n2\ton\t_\t_\n\n1\tYes\t_\t_\n")
    file("a.conllu", CLEAN)
    corpus = read_corpus([path])

    assert corpus.batch.parents.tolist() == [-1, 0, -1]
    assert corpus.mwes == [Mwe(0, (0, 1), "VPC")]
    assert corpus.annotated_words.all()
    for companion, place in [
        (SECOND, ":2: this sentence has 2"),
        (FIRST, ":5: "),
        (CLEAN + SECOND, "has more"),
        (CLEAN.replace("o", "a").replace("glabal.calumns", ""), ":2: .*other words"),
    ]:
        file("a.conllu", HEADER + companion)
        with pytest.raises(InputError, match=place):
            read_corpus([path])
