import gzip
import json
import os
import re
import resource
import signal
import subprocess
from importlib.metadata import version
from pathlib import Path

import psutil
import pytest

from support import (
    BIN,
    BUNDLED_NAMES,
    EXAMPLE,
    codes_of,
    eventually,
    has_ended,
    row,
    run,
    ten_columns,
    toy_corpus,
    with_sources,
    without_sources,
)

TOY = toy_corpus(30, seed=5)
CONLLU = ten_columns(TOY)


@pytest.fixture
def client(server, tmp_path):
    def call(*arguments, env=None, **options):
        return run(
            "mwe-client",
            *arguments,
            env=os.environ | {"MWE_SERVER": server} | (env or {}),
            cwd=tmp_path,
            **options,
        )

    return call


def test_the_demo_needs_no_options_and_no_proxy():
    done = run("mwe-client", "tag", EXAMPLE, env=os.environ | {"http_proxy": "http://127.0.0.1:1"})

    assert ten_columns(without_sources(done.stdout)) == EXAMPLE.read_text()
    assert {"1:VPC.full", "1:LVC.full", "1:VID"} <= set(codes_of(done.stdout))
    assert "with the model en" in done.stderr


def test_a_private_server_takes_a_folder_and_a_remote_one_does_not(client, toy_model):
    assert run("mwe-client", "tag", "-", "-m", toy_model, input=CONLLU.encode()).stdout == with_sources(TOY)
    assert "never a folder" in client("tag", EXAMPLE, "-m", toy_model, status=2).stderr
    assert (
        "nowhere: cannot read the model"
        in run("mwe-client", "tag", EXAMPLE, "-m", "./nowhere", status=1).stderr
    )


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_private_server_never_outlives_its_client(tmp_path, ending):
    command = [BIN / "mwe-client", "tag", "-", "-o", tmp_path / "out.cupt"]

    def as_in_a_terminal():
        for ignored_in_a_background_job in (signal.SIGINT, signal.SIGHUP):
            signal.signal(ignored_in_a_background_job, signal.SIG_DFL)

    with psutil.Popen(command, stdin=subprocess.PIPE, preexec_fn=as_in_a_terminal) as client:
        eventually(lambda: list(tmp_path.glob("*.journal")))
        server_and_worker = client.children(recursive=True)
        client.send_signal(ending)
        client.wait(30)

    assert len(server_and_worker) == 2
    assert eventually(lambda: all(map(has_ended, server_and_worker)))
    assert not (tmp_path / "out.cupt").exists()
    assert ending == signal.SIGKILL or not list(tmp_path.iterdir())


def test_output_is_utf8_whatever_the_locale_and_the_name(client, file):
    path = file("dwa słowa.CONLLU.GZ", gzip.compress(CONLLU.encode()))

    assert client("tag", path, env={"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}).stdout == with_sources(TOY)


def test_the_outputs_name_gives_its_format(client, file, tmp_path):
    client("tag", file("in.conllu", CONLLU), "-o", "out.jsonl.gz")
    lines = gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()).splitlines()

    assert sum(len(json.loads(line)["mwes"]) for line in lines) == TOY.count("1:")


def test_several_inputs_go_to_a_folder_or_make_one_file(client, file, tmp_path):
    inputs = file("a.conllu", CONLLU), file("b.cupt", TOY), file("empty.conllu", "")
    client("tag", *inputs, "-o", "out")

    written = {path.name: path.read_bytes().decode() for path in (tmp_path / "out").iterdir()}
    assert written == {"a.cupt": with_sources(TOY), "b.cupt": TOY, "empty.cupt": ""}
    client("tag", inputs[0], "-o", "new/")
    assert (tmp_path / "new" / "a.cupt").is_file()
    assert client("tag", *inputs).stdout == with_sources(TOY) + TOY.partition("\n")[2]


@pytest.mark.parametrize(
    "arguments",
    [
        ["a.cupt", "-o", "a.cupt"],
        ["a.cupt", "-o", "link.cupt"],
        ["-", "-o", "a.cupt"],
        ["b.conllu", "a.cupt", "-o", "."],
        ["a.conllu", "-o", "."],
        ["b.parsemetsv", "-o", "b.conllu"],
        ["b.conllu", "b.parsemetsv", "--format", "cupt", "-o", "out"],
    ],
    ids=" ".join,
)
def test_no_input_or_result_is_overwritten(client, file, tmp_path, arguments):
    gold, companion, _ = file("a.cupt", TOY), file("b.conllu", CONLLU), file("b.parsemetsv", "")
    (tmp_path / "link.cupt").symlink_to(gold)
    with gold.open() as stdin:
        client("tag", *arguments, stdin=stdin, status=2)

    assert (gold.read_bytes().decode(), companion.read_bytes().decode()) == (TOY, CONLLU)
    assert len(list(tmp_path.iterdir())) == 4


@pytest.mark.parametrize(
    ("name", "content", "status", "message"),
    [
        ("a.conllu", CONLLU + "1 a\n", 1, "a.conllu:181: found 1 tab-separated column; expected 10"),
        ("a.conllu", CONLLU.encode("latin-1"), 1, "--encoding"),
        (
            "a.conllu",
            row(1, "kahdeksankymmentä"),
            1,
            "pl-morph-fast (pl), ro, toy. Name one with -m",
        ),
        (
            "a.conllu.gz",
            gzip.compress(CONLLU.encode())[:-30],
            1,
            "a.conllu.gz: the compressed file is damaged",
        ),
        ("a.conllu", None, 1, "a.conllu: No such file"),
        ("a.docx", "", 2, "--from"),
    ],
    ids=["columns", "encoding", "language", "truncated", "missing", "format"],
)
def test_bad_input_gets_one_message(client, file, name, content, status, message):
    if content is not None:
        file(name, content)
    [line] = client("tag", name, status=status).stderr.splitlines()

    assert message in line


def test_the_summary_counts_broken_trees(client, file):
    done = client("tag", file("a.cupt", TOY.replace("\t0\troot", "\t4\troot", 2)), "--keep-mwes")

    assert done.stderr.endswith(
        "2 sentences tagged without a tree (missing or broken), the first at line 2\n"
    )


def test_a_reader_that_stops_early_is_no_error(server, file):
    command = [BIN / "mwe-client", "tag", file("long.conllu", CONLLU * 400), "--server", server]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as client:
        client.stdout.readline()
        client.stdout.close()

        assert (client.wait(60), client.stderr.read()) == (0, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_an_error(client):
    assert "/dev/full: cannot write: No space" in client("tag", EXAMPLE, "-o", "/dev/full", status=1).stderr


def test_marginals_and_models(client):
    lines = client("marginals", EXAMPLE).stdout.splitlines()

    assert len(lines) == EXAMPLE.read_text().count("# sent_id")
    assert "VID" in json.loads(lines[0])["words"][0]["marginals"]
    table, meanings = client("models").stdout.split("\n\n", 1)
    assert [line.split()[0] for line in table.splitlines()] == ["NAME", *BUNDLED_NAMES, "toy"]
    assert "VPC.full" in meanings


def test_a_full_disk_behind_unbuffered_standard_output_is_an_error(server, tmp_path):
    with (tmp_path / "out.cupt").open("wb") as output:
        done = subprocess.run(
            [BIN / "mwe-client", "tag", EXAMPLE, "--server", server],
            stdout=output,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )

    assert (done.returncode, done.stderr) == (1, b"<stdout>: cannot write: File too large\n")


def test_files_may_come_between_options(client, file):
    file("-a.conllu", EXAMPLE.read_text())

    assert client("tag", EXAMPLE, "-m", "en", "--", "-a.conllu").stderr.count("4 MWEs") == 2
    assert "0 to 1" in client("tag", EXAMPLE, "--min-confidence", "nan", status=2).stderr


@pytest.mark.parametrize("command", ["mwe-client", "mwe-server", "mwe-models", "mwe-concraft"])
def test_help_imports_nothing_heavy(command):
    done = run(command, "--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})

    assert not re.search(r"\| +(numpy|httpx|fastapi)$", done.stderr, re.MULTILINE)
    assert run(command, "--version").stdout == f"{version('mwe-tagger')}\n"


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["tag", ""],
        ["tag", EXAMPLE, "-o", ""],
        ["tag", EXAMPLE, "--encoding", "none"],
        ["marginals", EXAMPLE, "-o", "a.cupt"],
    ],
)
def test_wrong_usage_exits_with_2_and_writes_nothing(client, tmp_path, arguments):
    assert client(*arguments, status=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["out.csv", "out.XML", "out.json.gz", "out.tsv", "out.xlsx", "out.cupt.bz2"])
def test_an_outputs_name_must_not_promise_another_format(client, tmp_path, name):
    message = client("tag", EXAMPLE, "-o", tmp_path / name, status=2).stderr

    assert ".conllu, .cupt, .parsemetsv, .dag, .jsonl" in message or "only .gz and .xz" in message
    assert not list(tmp_path.glob("*out*"))


@pytest.mark.parametrize("options", [["out.txt"], ["out.out"], ["out"], ["out.csv", "--format", "cupt"]])
def test_a_name_that_promises_nothing_gets_cupt(client, tmp_path, options):
    client("tag", EXAMPLE, "-o", tmp_path / options[0], *options[1:])

    assert (tmp_path / options[0]).read_text().startswith("# global.columns")


def test_an_input_in_another_format_is_told_which_are_read(client, file):
    message = client("tag", file("in.xml", "<a/>"), status=2).stderr

    assert ".xml is not an input format; those are conllu, cupt, parsemetsv, dag, txt, csv" in message
    assert "name a .jsonl file" in client("marginals", EXAMPLE, "-o", "out.csv", status=2).stderr
