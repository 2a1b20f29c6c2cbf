import csv
import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import httpx
import pytest

from mwe_concraft.cli import main
from support import BIN, dag, rows_of

GRAPH = dag(
    "0 1 Co co subst:sg:acc:n:ncol",
    "0 2 Coś coś subst:sg:acc:n:ncol",
    "1 2 ś być aglt:sg:sec:imperf:nwok",
    "2 3 brzdękolił brzdękolił ign",
)


@pytest.fixture
def concraft(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr("sys.argv", ["mwe-concraft", *map(str, arguments)])
        main()
        return capsys.readouterr().out

    return call


@contextmanager
def launched_as_the_binding_does(model):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [BIN / "mwe-concraft", "server", f"--port={port}", "-i", model, "+RTS", "-N1", "-A64M"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with (
        subprocess.Popen(command, **pipes) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120) as http,
    ):
        try:
            while True:
                try:
                    http.post("/parse", content='{"dag": ""}')
                    break
                except httpx.ConnectError:
                    assert server.poll() is None
                    time.sleep(0.1)
            yield http, server
        finally:
            server.terminate()


def test_the_launched_server_is_silent_and_serves_the_client(concraft, file):
    path = file("in.dag", GRAPH * 25)
    with launched_as_the_binding_does("pl-morph") as (http, server):
        assert {
            len(row) for row in rows_of(http.post("/parse", content=json.dumps({"dag": GRAPH})).json()["dag"])
        } == {12}
        assert [http.post(route, content="x").status_code for route in ("/parse", "/v1/tag")] == [400, 404]
        assert concraft("client", "-s", "http://127.0.0.1", "-p", http.base_url.port, "-i", path) == concraft(
            "tag", "pl-morph", "-i", path
        )
        with pytest.raises(SystemExit, match=r"bad\.dag:126: found 1"):
            concraft(
                "client",
                "-s",
                "http://127.0.0.1",
                "-p",
                http.base_url.port,
                "-i",
                file("bad.dag", GRAPH * 25 + "x"),
            )
        server.terminate()
        assert server.communicate() == (b"", b"")


def test_a_concraft_model_gets_its_message_as_the_reply(concraft, file):
    model = file("model.gz", b"\x1f\x8b")
    with launched_as_the_binding_does(model) as (http, _):
        reply = http.post("/parse", json={"dag": GRAPH})

    assert reply.status_code == 500
    assert "pl-morph" in reply.json()["dag"]
    with pytest.raises(SystemExit, match="Concraft-pl model cannot be read"):
        concraft("tag", model, "-i", file("in.dag", GRAPH))


def test_a_dhall_configuration_gets_a_message(concraft, file):
    with pytest.raises(SystemExit, match=r"config\.dhall: .*--tiers"):
        concraft("train", file("in.dag", GRAPH), "-c", "config.dhall")


@pytest.mark.parametrize("flags", [["--numeric-disamb"], ["-k", "3"], ["-m", "0"], ["-p", "m"]], ids=" ".join)
def test_wrong_flags_exit_with_1(concraft, flags):
    with pytest.raises(SystemExit) as caught:
        concraft("tag", "pl-morph", *flags)

    assert caught.value.code == 1


def test_tagging_flags(concraft, file):
    def tag(*flags):
        return rows_of(
            concraft("tag", "pl-morph", "+RTS", "-N4", "-RTS", "-i", file("in.dag", GRAPH), *flags)
        )

    chosen = [row[:5] for row in tag() if row[11]]

    assert [row[:5] for row in tag("--numeric") if row[7] == "1.0000"] == chosen
    assert [row[:5] for row in tag("-p", "MAX") if row[7] == "1.0000"] == chosen
    assert sum(float(row[7]) for row in tag("-p", "guess") if row[0] == "0") == pytest.approx(1, abs=1e-3)
    assert [row[2] for row in tag("-l", "-s", "-m", 1)] == ["Coś", "brzdękolił", "brzdękolił"]
    assert [row[2] for row in tag("--freqpath", file("f.tsv", "coś\t0\t99\n"))[:2]] == ["Co", "ś"]
    assert chosen[-1][4] not in [row[4] for row in tag("-b", file("black", f"\n{chosen[-1][4]}\n\n"))]
    assert concraft("tag", "pl-morph", "-i", file("empty.dag", "")) == "\n"


def test_check_names_each_unsound_graph_and_fails(concraft, file, capsys):
    path = file("in.dag", dag("0 1 a a x 1") + dag("0 1 a a x") + dag("0 1 a a x 1", "1 0 a a x"))
    with pytest.raises(SystemExit, match="1"):
        concraft("check", "-j", file("tags.cfg", "[RULE]\nx ="), path)

    first, second = capsys.readouterr().out.splitlines()
    assert first.startswith(f"{path}:3: the weights")
    assert second.startswith(f"{path}:6: this edge leads from node 1 back")


@pytest.fixture(scope="module")
def example(corpora):
    return corpora / "concraft"


@pytest.fixture(scope="module")
def example_model(example, tmp_path_factory):
    model = tmp_path_factory.mktemp("concraft") / "model.gz"
    options = f"--tagsetpath={example / 'tagset.cfg'}", "-e", example / "test.dag", "-o", model, "--tau=5"
    subprocess.run(
        [BIN / "mwe-concraft", "train", example / "train.dag", *options], check=True, capture_output=True
    )
    return model


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("marginals", []),
        ("numeric", ["--numericdisamb"]),
        ("maxprobs", ["-p", "maxprobs"]),
        ("guessed", ["-p", "guessedmarginals"]),
        ("shortest", ["--shortestpath"]),
        ("longest", ["--longestpath"]),
        ("freq", ["--freqpath=expected/train.freqs.tsv"]),
    ],
)
def test_output_equals_concrafts_but_for_the_model(
    concraft, example, example_model, monkeypatch, name, flags
):
    def layout(text):
        rows = [line.split("\t") for line in text.split("\n")]
        unknown = {tuple(row[:3]) for row in rows if row[4:5] == ["ign"]}
        return [
            (
                len(row),
                row[:4],
                (tuple(row[:3]) in unknown and row[4] != "ign") or row[4:5],
                row[5:7],
                row[8:9],
                row[10:11],
            )
            for row in rows
        ]

    monkeypatch.chdir(example)
    expected = (example / "expected" / f"test.{name}.dag").read_text(encoding="utf-8")

    assert layout(concraft("tag", example_model, "-i", "test.dag", *flags)) == layout(expected)


def test_counts_and_scores_equal_concrafts(concraft, example):
    expected = example / "expected"

    def evaluate(tagged, flags=""):
        return concraft(
            "eval", example / "tagset.cfg", example / "test.dag", expected / tagged, *flags.split()
        )

    assert concraft("freqs", "-d", example / "train.dag") == (expected / "train.freqs.tsv").read_text(
        encoding="utf-8"
    )
    assert concraft("ambi", "-d", example / "test.dag") == "AmbiStats {ambi = 4, total = 285}\n"
    assert evaluate("test.numeric.dag") == (expected / "eval.stdout.txt").read_text()
    _, *runs = csv.reader((expected / "eval.tsv").read_text().splitlines(), delimiter="\t")
    assert [[*run[:2], *evaluate(*run[:2]).split()[-5::2]] for run in runs] == runs


def test_training_does_not_replace_a_model_of_another_kind(concraft, file, toy_model, tmp_path):
    manifest = shutil.copytree(toy_model, tmp_path / "mine") / "model.json"

    with pytest.raises(SystemExit, match="has the kind 'tree-crf'"):
        concraft("train", file("in.dag", GRAPH), "-o", manifest.parent)
    assert manifest.read_bytes() == (toy_model / "model.json").read_bytes()
