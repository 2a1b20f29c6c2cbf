import io
import json

import pytest

from mwe_client import Client, InputError
from support import ROOT, dag, rows_of, run

EXAMPLE = ROOT / "examples" / "tekst.txt"


@pytest.fixture(scope="module")
def client(server):
    with Client(server) as client:
        yield client


def test_from_text_to_lemmas_with_no_server_named():
    done = run("mwe-client", "tag", EXAMPLE, "-m", "pl-morph")

    assert [row[2] for row in rows_of(done.stdout)[:3]] == ["_", "dostać", "być"]
    assert "4 sentences" in done.stderr


def test_the_folders_names_follow_the_model(server, file, tmp_path):
    inputs = EXAMPLE, file("graph.dag", dag("0 1 Tak tak part")), file("words.parsemetsv", "1\tTak\t_\t_\n")
    run("mwe-client", "tag", *inputs, "-m", "pl-morph", "-o", tmp_path / "out", "--server", server)

    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "graph.dag",
        "tekst.conllu",
        "words.conllu",
    ]


def test_segment_reads_text_from_standard_input(server):
    done = run(
        "mwe-client", "segment", "-", "--strategy", "longest", "--server", server, input="kiedyś".encode()
    )

    assert [row[1] for row in rows_of(done.stdout)] == ["kiedyś", "kiedy", "ś"]


def test_results_are_typed(client):
    [sentence], [edges] = (
        client.segment("Coś tam").sentences,
        client.marginals(text="Coś", model="pl-morph").graphs,
    )

    assert (sentence.words[-1].form, sentence.words[-1].start, sentence.words[-1].end) == ("tam", 4, 7)
    assert [edge.form for edge in edges] == ["Co", "Coś", "ś"]
    assert edges[1].readings[0].lemma == "coś"
    assert client.tag(dag=dag("3 4 Tak tak part")).sentences[0].words[0].from_node == 3


@pytest.mark.parametrize("to_format", ["conllu", "dag", "jsonl"])
def test_ids_and_offsets_are_those_of_the_whole_file(client, file, to_format):
    text = (EXAMPLE.read_text(encoding="utf-8") + "😀\n\n").replace("\n", "\r\n") * 10
    path, outputs = file("long.txt", "\ufeff" + text), [io.BytesIO(), io.BytesIO()]
    for output, size in zip(outputs, (50, 2**19), strict=True):
        client.tag_file(path, output, model="pl-morph", to_format=to_format, chunk_bytes=size)

    assert outputs[0].getvalue() == outputs[1].getvalue() != b""
    for line in outputs[0].getvalue().splitlines() if to_format == "jsonl" else ():
        assert all(text[word["start"] : word["end"]] == word["form"] for word in json.loads(line)["words"])


def test_text_with_no_blank_lines_streams_and_is_cut_at_full_stops(client, file):
    lines = f"Kot siedzi{' ' * 400}\nna oknie.\n" * 3000
    totals = []
    summary = client.segment_file(file("flat.txt", lines), io.BytesIO(), on_progress=totals.append)

    assert len(totals) > 1
    assert (summary.sentences, totals[-1].words) == (3000, 15_000)


def test_a_bad_graph_has_its_line_in_the_whole_file(client, file):
    path = file("bad.dag", dag("0 1 Tak tak part") * 50 + dag("1 0 Tak tak part"))

    with pytest.raises(InputError, match=r"bad\.dag:101: .*cycle"):
        client.tag_file(path, io.BytesIO(), chunk_bytes=100)
