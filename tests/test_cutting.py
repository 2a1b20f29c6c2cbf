import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwe_common import cutting
from mwe_common.cutting import Chunk, Cutter, Joiner, Piece, count_sentences
from mwe_common.formats import Format, InputFormat
from mwe_models.corpus.reader import read_tables

HEADER = "# global.columns = ID FORM\n"
TABLES = st.lists(
    st.sampled_from(["1\ta\n", "1\té\r\n", "\n", " \n", "# c\n", "\ufeff# d\n", "bad\n"]), max_size=30
)
TEXTS = st.lists(st.sampled_from(["żółte", "a", " ", ". ", ".\n", "\n", "\n\n"]), max_size=80)


def in_blocks(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def numbered(piece):
    tables = read_tables(
        piece.data,
        Format.CONLLU,
        first_line=piece.first_line,
        first_sentence=piece.first_sentence,
        skipped=[],
    )
    return [
        pair
        for table in tables
        for pair in zip(table.sentence_numbers, table.sentence_line_numbers, strict=True)
    ]


@given(TABLES, st.integers(1, 40), st.integers(1, 40))
def test_the_pieces_of_a_table_have_its_lines_and_sentence_numbers(lines, size, block):
    data, cutter = (HEADER + "".join(lines)).encode(), Cutter("conllu")
    pieces = list(cutter.pieces(in_blocks(data, block), size))
    halves = [half.text for half in cutter.halves(Chunk(Piece(data)))] or [Piece(data)]

    assert pieces == list(cutter.pieces([data], size))
    for parts in (pieces, halves):
        assert b"".join(map(Joiner().join, (piece.data for piece in parts))) == data
        assert [pair for piece in parts for pair in numbered(piece)] == numbered(Piece(data))
        assert sum(count_sentences(piece.data) for piece in parts) == count_sentences(data)


@given(TEXTS, st.integers(1, 99), st.integers(1, 40))
def test_a_long_paragraph_is_cut_at_the_same_places_whatever_the_size(words, size, block):
    text = "".join(words)

    def forced_cuts(blocks, size):
        pieces = list(Cutter("txt").pieces(blocks, size))
        assert all(text.startswith(piece.data.decode(), piece.first_offset) for piece in pieces)
        assert all(piece.first_line == 1 + text.count("\n", 0, piece.first_offset) for piece in pieces)
        assert b"".join(piece.data for piece in pieces) == text.encode()
        ends = {len(text[: piece.first_offset].rstrip()) for piece in pieces[1:]}
        return {
            end
            for end in ends
            if text[end:].strip() and text[end : len(text) - len(text[end:].lstrip())].count("\n") < 2 and end
        }

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cutting, "MAX_PARAGRAPH_BYTES", 30)
        assert forced_cuts(in_blocks(text.encode(), block), size) == forced_cuts([text.encode()], 30)


def test_a_paragraph_is_halved_at_a_sentences_end_rather_than_a_lines():
    halves = Cutter(InputFormat.TEXT).halves(
        Chunk(Piece(b"It was\nover. She gave\nit up at last")), inside_paragraphs=True
    )

    assert [half.text.data for half in halves] == [b"It was\nover. ", b"She gave\nit up at last"]
