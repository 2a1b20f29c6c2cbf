import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mwe_common.errors import InputError, UsageError
from mwe_common.formats import InputFormat
from mwe_common.record_cutting import RecordCutter
from support import run

POSTS = [
    ["id", "body", "mood"],
    ["1", 'Well; she said "no".\r\nThen she gave up, sadly.', "=1+1"],
    ["2", "", "none"],
    ["3", "😀 We took a long look at the map.\n\nIt was late.", "0.10"],
]
FOUND = [[["gave", "up"]], [], [["took", "look"]]]


def sheet(rows=POSTS, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def rows_of(text, **dialect):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline=""), **dialect))


def words_of(text, mwes):
    return [[text[start:end] for start, end in mwe["spans"]] for mwe in mwes]


@pytest.fixture
def tag(pipeline, file):
    def of(name, text, **options):
        pipeline.tag_file(file(name, text), output := io.BytesIO(), **{"text_field": "body"} | options)
        return output.getvalue().decode()

    return of


@pytest.mark.parametrize("chunk_bytes", [None, 1])
@pytest.mark.parametrize(
    ("name", "start", "dialect"),
    [
        ("a.csv", "", {}),
        ("a.CSV", "\ufeff", {"delimiter": ";"}),
        ("a.csv", "", {"quoting": csv.QUOTE_ALL, "lineterminator": "\n"}),
        ("a.csv", "", {"quoting": csv.QUOTE_ALL, "lineterminator": "\r"}),
        ("a.tsv", "", {"delimiter": "\t"}),
    ],
)
def test_a_sheet_comes_back_with_its_cells_and_offsets_into_one(tag, name, start, dialect, chunk_bytes):
    text = tag(name, start + sheet(**dialect), text_field="Body", chunk_bytes=chunk_bytes, model="en")
    header, *rows = rows_of(text, delimiter=dialect.get("delimiter", ","))

    assert text.startswith("\ufeff") == bool(start)
    assert [header, *(row[:-1] for row in rows)] == [[*POSTS[0], "mwes"], *POSTS[1:]]
    assert [words_of(row[1], json.loads(row[-1])) for row in rows] == FOUND


def test_a_title_stays_above_the_header_and_tagging_again_replaces_the_mwes(tag):
    once = tag("a.csv", "sep=;\nPosts, 2026\n\n" + sheet(delimiter=";"))

    assert once.startswith("sep=;\nPosts, 2026\n\nid;body;mood;mwes\n")
    assert tag("b.csv", once) == once


def test_in_one_column_a_comma_is_text_and_in_tsv_so_is_a_quote(tag):
    [_, [text, mwes]] = rows_of(tag("a.csv", "body\nSadly, she gave up.\n", model="en"))
    lines = tag("a.tsv", 'id\tbody\n1\t"She gave up\n2\tat last"\n', model="en").splitlines()

    assert words_of(text, json.loads(mwes)) == [["gave", "up"]]
    assert [line.split("\t")[1] for line in lines[1:]] == ['"She gave up', 'at last"']


def test_tagging_json_lines_again_rounds_no_number(tag):
    line = '{"id":1.10, "mwes" : [{"a":","}] ,"big":1e400,"body":"Yes."}'

    assert tag("a.jsonl", line, model="en") == '{"id":1.10,"big":1e400,"body":"Yes.","mwes":[]}\n'


def test_a_sheet_in_another_encoding_comes_back_marked_as_utf8(tag):
    assert tag("a.csv", "body\ncafé\n".encode("cp1252"), model="en", encoding="cp1252").startswith(
        "\ufeffbody"
    )


def test_json_lines_keep_their_bytes(tag):
    lines = [
        '{"n": 1.10, "x": NaN, "body": "\\ud83d She gave up."}',
        "",
        '{"body": null}',
        '{"mwes": 1, "Body": "We took a long look."}',
    ]
    tagged = tag("a.ndjson", "\r\n".join(lines), model="en").split("\n")
    first, last = json.loads(tagged[0]), json.loads(tagged[3])

    assert tagged[0].startswith(lines[0][:-1] + ',"mwes":[')
    assert tagged[1:3] == ["", '{"body": null,"mwes":[]}']
    assert words_of(first["body"], first["mwes"]) == [["gave", "up"]]
    assert (list(last), last["mwes"][0]["text"]) == (["Body", "mwes"], "took … look")


def test_a_record_in_another_language_has_no_list(tag):
    texts = ["She never gives up, and that is why we like her so much."] * 9
    texts.append("Wszyscy bardzo się cieszą, że rada podjęła wczoraj tę trudną decyzję o budowie szkoły.")
    tagged = tag("a.jsonl", "".join(json.dumps({"body": text}) + "\n" for text in texts))

    assert [json.loads(line)["mwes"] is None for line in tagged.splitlines()] == [False] * 9 + [True]


def test_a_text_of_any_length_has_its_own_offsets(tag):
    text = "It was a long and quiet day.\n\n" * 20_000 + "She gave up."
    tagged = tag("a.jsonl", json.dumps({"body": "Hi."}) + "\n" + json.dumps({"body": text}), model="en")

    assert words_of(text, json.loads(tagged.splitlines()[1])["mwes"]) == [["gave", "up"]]


@pytest.mark.parametrize(
    ("name", "bad", "cause"),
    [
        ("a.csv", "7,too,many,cells", "found 4 fields; expected 2"),
        ("a.csv", "7", "found 1 field; expected 2"),
        ("a.csv", '7,"never closed', "a quote opens a cell"),
        ("a.csv", "7," + "x" * 20_000, "the limit max_word_characters"),
        ("a.jsonl", '{"body": ', "not JSON"),
        ("a.jsonl", "[1]", "no JSON object"),
        ("a.jsonl", '{"text": "a"}', "there is no field 'body'. The fields are: 'text'"),
        ("a.jsonl", '{"body": 7}', "expected text"),
    ],
    ids=lambda value: value[:12],
)
@pytest.mark.parametrize("chunk_bytes", [None, 1])
def test_a_bad_record_is_named_by_its_line_or_passed_through(tag, name, bad, cause, chunk_bytes):
    good = '1,"She gave up."' if name == "a.csv" else '{"body": "She gave up."}'
    text = "\n".join(["id,body" if name == "a.csv" else good, good, bad, good])
    with pytest.raises(InputError, match=f"{name}:3: .*{cause}"):
        tag(name, text, model="en", chunk_bytes=chunk_bytes)
    lines = tag(name, text, model="en", on_error="keep", chunk_bytes=chunk_bytes).splitlines()

    assert lines[2] == bad
    assert "VPC.full" in lines[1]
    assert lines[3] == lines[1]


def test_the_error_lists_the_fields(tag):
    for field, cause in [("text", "there is no field 'text'"), (None, "with --text-field")]:
        with pytest.raises(InputError, match=f"a.csv: .*{cause}.* The fields are: 'id', 'body', 'mood'"):
            tag("a.csv", sheet(delimiter=";"), text_field=field, on_error="keep")
    with pytest.raises(UsageError, match="only csv, tsv and jsonl have a text field"):
        tag("a.txt", "She gave up.")


@pytest.mark.parametrize("chunk_bytes", [None, 1])
def test_records_become_a_table_whose_ids_are_their_lines(tag, chunk_bytes):
    cupt = tag("a.csv", sheet(), to_format="cupt", model="en", chunk_bytes=chunk_bytes)

    assert cupt.count("global.columns") == 1
    assert [line[12:] for line in cupt.splitlines() if line.startswith("# sent_id")] == [
        "2-1",
        "2-2",
        "5-1",
        "5-2",
    ]
    assert "\ttook\ttake\tVERB\t_\t_\t_\t_\t_\tTokenRange=5:9\t1:LVC.full" in cupt


def test_a_run_resumes_past_a_bad_record_and_http_agrees(server, http, file, tmp_path):
    source, output = (
        file("a.csv", sheet(POSTS + POSTS[1:] * 20) + "a,b,c,d\n9,She gave up.,\n"),
        tmp_path / "b.csv",
    )
    command = "tag", source, "--text-field", "body", "-o", output, "--server", server, "--chunk-bytes", 300
    stopped = run("mwe-client", *command, status=1)
    done = run("mwe-client", *command, "--resume", "--on-error", "keep")
    reply = http.post("/v1/tag/file?from=csv&text_field=body&on_error=keep", content=source.read_bytes())

    assert "a.csv:128: found 4 fields" in stopped.stderr
    assert "1 bad record kept" in done.stderr
    assert reply.headers["content-type"].startswith("text/csv")
    assert output.read_bytes() == reply.content


@settings(max_examples=300)
@given(
    st.text('a,;"\t\r\n', max_size=40), st.integers(1, 12), st.sampled_from(["csv", "tsv"]), st.integers(1, 9)
)
def test_pieces_of_any_size_hold_the_records_of_the_whole(body, size, name, block):
    cutter = RecordCutter(InputFormat(name), text_field="body")
    header = b"id,body\n" if name == "csv" else b"id\tbody\n"
    data = body.encode()
    blocks = [header + data[:block], *(data[at : at + block] for at in range(block, len(data), block))]
    pieces = cutter.pieces(blocks, size)

    assert [
        record
        for piece in pieces
        for record in cutter.layout(piece.data).records(piece.data, piece.first_line)
    ] == list(cutter.layout(header + data).records(header + data, 1))
