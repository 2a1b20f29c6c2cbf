"""--on-error keep."""

import io
import json

import pytest

from mwe_models.pipeline import stages
from support import HEADER, dag, row, rows_of, run, ten_columns, toy_corpus, with_sources, without_sources

TOY = toy_corpus(12, seed=5)
BODY, CONLLU = TOY.removeprefix(HEADER), ten_columns(TOY)
LINES = CONLLU.count("\n")
LONG_WORD = "a" * 10_001
CHUNK_SIZES = pytest.mark.parametrize("chunk_bytes", [50, 2**19])


@pytest.fixture
def keep(pipeline, file):
    def tag(name, text, **options):
        summary = pipeline.tag_file(file(name, text), output := io.BytesIO(), on_error="keep", **options)
        return output.getvalue().decode(), summary

    return tag


@CHUNK_SIZES
def test_bad_sentences_stay_in_place_as_not_annotated(keep, chunk_bytes):
    spaces, odd_id = "# id = 1\n" + row(1) + "2 b c\n\n", row("x") + "\n"
    text = (spaces + CONLLU + odd_id + CONLLU + odd_id).replace("\n", "\r\n")
    output, summary = keep("a.conllu", text, chunk_bytes=chunk_bytes)

    kept_spaces, kept_id = f"# id = 1\n{row(1, 'a', 0, '_')}2 b c\t_\n\n", row("x", "a", 0, "_") + "\n"
    assert without_sources(output) == HEADER + kept_spaces + BODY + kept_id + BODY + kept_id
    assert [line.split()[-1] for line in output.splitlines() if "source" in line] == [
        str(number) for number in (*range(2, 14), *range(15, 27))
    ]
    assert (summary.model, summary.sentences, summary.kept) == ("toy", 24, 3)
    assert [fault.line for fault in summary.faults] == [3, LINES + 5, 2 * LINES + 7]


def test_old_codes_of_a_bad_sentence_go_unless_they_are_to_be_kept(keep):
    bad = row(1, "a", 0, "1:VID") + "2\tb\t1\n\n"

    assert keep("a.cupt", TOY + bad)[0] == TOY + row(1, "a", 0, "_") + "2\tb\t_\n\n"
    assert keep("a.cupt", TOY + "2 b\t_\n\n")[0] == TOY + "2 b\t_\n\n"
    assert keep("a.cupt", TOY + bad, keep_mwes=True)[0] == TOY + bad


@pytest.mark.parametrize("model", ["toy", "pl-morph"])
def test_conllu_gets_a_comment_that_goes_once_the_sentence_is_put_right(keep, model):
    options = {"to_format": "conllu", "model": model}
    output, _ = keep("a.conllu", CONLLU + row("x"), **options)

    assert output.endswith(f"\n\n# unannotated = ID is 'x'; expected the like of 3, 3-4 or 3.1\n{row('x')}\n")
    assert keep("a.conllu", output, **options)[0] == output
    assert "unannotated" not in keep("a.conllu", output.replace("\nx\t", "\n1\t"), **options)[0]


@CHUNK_SIZES
@pytest.mark.parametrize("by_line", [False, True])
def test_text_keeps_its_lines_and_offsets(keep, chunk_bytes, by_line):
    text = ("\n" if by_line else "\n\n").join(["Zoë gives up.", f"See {LONG_WORD}", "She gave up."])
    output, _ = keep("a.txt", text, model="en", to_format="jsonl", by_line=by_line, chunk_bytes=chunk_bytes)
    first, bad, last = map(json.loads, output.splitlines())

    assert (bad["line"], bad["input"], last["line"]) == (3 - by_line, f"See {LONG_WORD}", 5 - 2 * by_line)
    assert [text[word["start"] : word["end"]] for word in first["words"] + last["words"]] == [
        *("Zoë", "gives", "up", ".", "She", "gave", "up", ".")
    ]
    for model, to_format in (("en", "cupt"), ("pl-morph", "conllu"), ("pl-morph", "dag")):
        assert f"See {LONG_WORD}" in keep("a.txt", text, model=model, to_format=to_format)[0]


def test_a_bad_graph_comes_back_as_it_was(keep):
    good, cycle = dag("0 1 Tak tak part"), dag("1 0 Tak tak part")
    tagged, _ = keep("a.dag", good)

    assert keep("a.dag", good + cycle + good)[0] == tagged + cycle + tagged


def test_a_fault_in_the_companion_is_placed_there(keep, file):
    text = "".join(
        "\t".join([*line.split("\t")[:2], "_", "_"]) + "\n" if line else "\n" for line in CONLLU.split("\n")
    )
    companion = file("a.conllu", CONLLU.replace("\n\n", "\n\n1 a\n", 1))
    output, summary = keep("a.parsemetsv", text)

    assert [(fault.file, fault.line) for fault in summary.faults] == [(str(companion), 7)]
    assert (summary.sentences, summary.lacking, output.count("\n\n")) == (11, {}, 12)
    assert {len(cells) for cells in rows_of(keep("a.parsemetsv", text, to_format="cupt")[0])} == {11}


def test_the_command_reports_them_and_succeeds(server, file):
    path = file("a.conllu", CONLLU + "bad\n\n" * 200)
    done = run("mwe-client", "tag", path, "--on-error", "keep", "--server", server)

    assert done.stdout == with_sources(TOY) + "bad\t_\n\n" * 200
    assert done.stderr.startswith(f"{path}:{LINES + 1}: found 1 tab-separated column")
    assert "200 bad sentences kept unannotated" in done.stderr


@pytest.mark.parametrize("model", ["en", "pl-morph"])
def test_in_text_without_blank_lines_only_the_bad_line_is_kept(keep, model):
    _, summary = keep("a.txt", f"One two.\nSee {LONG_WORD}.\n" + "Three\nfour.\n" * 20, model=model)

    assert (summary.words, [fault.line for fault in summary.faults]) == (63, [2])


def test_a_block_of_comments_before_a_bad_sentence_stays_apart(keep):
    assert keep("a.conllu", CONLLU + "# note\n \n\nbad\n")[0] == with_sources(TOY) + "# note\n\nbad\t_\n\n"


def test_the_reader_names_all_the_bad_sentences_at_once(keep, monkeypatch):
    sizes, read = [], stages.read_tables
    monkeypatch.setattr(
        stages,
        "read_tables",
        lambda data, *more, **options: sizes.append(len(data)) or read(data, *more, **options),
    )
    text = (CONLLU + "bad\n\n" + CONLLU + row("x") + "\n") * 32
    _, summary = keep("a.conllu", text, model="toy")

    assert (summary.kept, summary.sentences) == (64, 64 * 12)
    assert sum(sizes) == 2 * len(text.encode())
