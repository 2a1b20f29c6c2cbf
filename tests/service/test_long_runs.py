"""Retries, folders and --resume."""

import asyncio
import gc
import gzip
import inspect
import io
import os
import pty
import resource
import shutil
import subprocess
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest
import stamina

from mwe_client import AsyncClient, Client, InputError, ModelError, OutputError, ServerError, UsageError
from support import BIN, EXAMPLE, Server, eventually, paused, run, ten_columns, toy_corpus, with_sources

TOY = toy_corpus(300, seed=5)
CONLLU = ten_columns(TOY)
TAGGED = with_sources(TOY)
SMALL = {"chunk_bytes": 2000}
BUSY = httpx.Response(
    429, json={"code": "overloaded", "message": "full"}, headers={"MWE-Version": "0", "Retry-After": "7"}
)


class Unreliable(httpx.HTTPTransport):
    """The real server, but for the requests, by their number, to which `fault` gives another answer."""

    def __init__(self, fault=lambda number: None):
        super().__init__()
        self.fault, self.requests = fault, []

    @property
    def chunks(self):
        return sum(request.url.path == "/v1/tag/file" for request in self.requests)

    def handle_request(self, request):
        self.requests.append(request)
        if isinstance(answer := self.fault(len(self.requests)), Exception):
            raise answer
        return answer or super().handle_request(request)


@pytest.fixture
def waits():
    """The waits that retries would have had."""
    seconds = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": staticmethod(seconds.append)}))
        stamina.instrumentation.set_on_retry_hooks([])
        yield seconds


def interrupted(server, source, output, after=8, **options):
    transport = Unreliable(lambda number: transport.chunks > after and httpx.ConnectError("gone"))
    with Client(server, transport=transport, retries=0) as client, pytest.raises(ServerError) as caught:
        client.tag_file(source, output, in_flight=1, **SMALL, **options)
    assert "--resume" in caught.value.__notes__[0]


def resumed(server, source, output, **options):
    """The summary, and the number of chunks sent."""
    with Client(server, transport=(transport := Unreliable())) as client:
        summary = client.tag_file(source, output, resume=True, **SMALL | options)
    return summary, transport.chunks


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_passing_faults_are_retried_with_growing_waits(server, file, waits):
    faults = {2: httpx.ReadError("reset"), 3: httpx.Response(502), 4: httpx.ConnectError("no"), 9: BUSY}
    with Client(server, transport=Unreliable(faults.get)) as client:
        client.tag_file(file("a.conllu", CONLLU), output := io.BytesIO(), in_flight=1, **SMALL)

    assert output.getvalue().decode() == TAGGED
    assert 0.25 <= waits[0] <= waits[1] < waits[2] < 7 <= waits[3]


@pytest.mark.parametrize(
    ("answer", "attempts", "message"),
    [
        (BUSY, 6, "answered 429: full"),
        (httpx.ConnectError("refused"), 3, "no answer from the server at http://127.0.0.1: refused"),
        (httpx.ReadTimeout(""), 1, "ReadTimeout"),
        (httpx.Response(502, headers={"Server": "nginx"}), 6, "not an mwe-tagger server's: .*502.*nginx"),
        (httpx.Response(200, html="<p>"), 1, "not an mwe-tagger server's: .*text/html"),
        (httpx.Response(404, json={"code": "not_found", "message": ""}), 1, "not an mwe-tagger server's"),
        (httpx.Response(200, json={"models": []}), 1, "not an mwe-tagger server's"),
    ],
)
def test_retries_are_bounded_and_a_stranger_is_named_as_such(waits, answer, attempts, message):
    transport = Unreliable(lambda number: answer)
    with Client("http://me:secret@127.0.0.1", transport=transport, retries=5) as client:
        for call in (client.models, lambda: client.tag_file(EXAMPLE, io.BytesIO())):
            with pytest.raises(ServerError, match=message) as caught:
                call()
            assert "secret" not in str(caught.value)

    assert len(transport.requests) == 2 * attempts


def test_replies_that_overtake_each_other_are_written_in_order(server, file):
    fourth_is_sent = threading.Event()

    def hold_the_second(number):
        if number == 4:
            fourth_is_sent.set()
        assert number != 2 or fourth_is_sent.wait(60)

    with Client(server, transport=Unreliable(hold_the_second)) as client:
        client.tag_file(file("a.conllu", CONLLU), output := io.BytesIO(), model="toy", **SMALL)

    assert output.getvalue().decode() == TAGGED


@pytest.mark.parametrize("name", ["out.cupt", "out.cupt.gz", "out.jsonl.xz"])
def test_a_resumed_run_gives_the_bytes_of_an_unbroken_one(server, file, tmp_path, name):
    source = file("in/a.conllu", CONLLU)
    (tmp_path / "out").mkdir()
    summary, chunks = resumed(server, source, tmp_path / "out" / name)
    unbroken = contents(tmp_path / "out")
    output = file(f"out/{name}", "earlier")

    interrupted(server, source, output)
    interrupted(server, source, output, after=3, resume=True)

    assert output.read_text() == "earlier"
    assert resumed(server, source, output) == (summary, chunks - 8 - 3)
    assert contents(tmp_path / "out") == unbroken


@pytest.mark.parametrize("damaged", ["*.part", "*.journal"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-9],
        lambda data: data + b"torn",
        lambda data: data[:-900] + bytes(900),
        lambda _: b"",
    ],
)
def test_resuming_trusts_only_what_is_whole_on_disk(server, file, tmp_path, damaged, damage):
    source, output = file("a.conllu", CONLLU), tmp_path / "out.cupt"
    interrupted(server, source, output)
    [path] = tmp_path.glob(damaged)
    path.write_bytes(damage(path.read_bytes()))
    interrupted(server, source, output, resume=True)
    resumed(server, source, output)

    assert output.read_text() == TAGGED


@pytest.mark.parametrize(
    ("text", "options", "changed"),
    [
        (CONLLU[:-50] + CONLLU[-50:].replace("ADV", "ADP"), {}, "input"),
        (CONLLU, {"model": "en"}, "model"),
        (CONLLU, {"min_confidence": 0}, "choice of options"),
        (CONLLU, {"chunk_bytes": 3000}, "choice of options"),
    ],
    ids=["input", "model", "option", "chunks"],
)
def test_resuming_refuses_a_change_and_loses_nothing(server, file, tmp_path, text, options, changed):
    interrupted(server, file("a.conllu", CONLLU), tmp_path / "out.cupt")
    source, before = file("a.conllu", text), contents(tmp_path)

    with pytest.raises(InputError, match=f"cannot resume: the {changed} has changed"):
        resumed(server, source, tmp_path / "out.cupt", **options)
    assert contents(tmp_path) == before


def test_a_killed_client_resumes_but_not_with_a_retrained_model(server, toy_model, file, tmp_path):
    source, output = file("a.conllu", CONLLU * 6), tmp_path / "out.cupt"
    retrained = shutil.copytree(toy_model, tmp_path / "toy") / "model.json"
    retrained.write_text(retrained.read_text() + "\n")
    arguments = ["tag", source, "-o", output, "--chunk-bytes", "500", "--in-flight", "1"]
    with (
        Server("--model-folder", retrained.parent, "--preload", "", "--workers", 1) as other,
        subprocess.Popen([BIN / "mwe-client", *arguments, "--server", other.url]) as client,
    ):
        eventually(lambda: any(path.stat().st_size > 5000 for path in tmp_path.glob("*.part")))
        with paused(other):
            assert (
                "another run is writing" in run("mwe-client", *arguments, "--server", server, status=1).stderr
            )
            client.kill()
        refusal = run("mwe-client", *arguments, "--resume", "--server", server, status=1).stderr
        done = run("mwe-client", *arguments[:-2], "--resume", "--server", other.url)

    assert "the model toy has changed" in refusal
    assert "1,800 sentences" in done.stderr
    assert output.read_text() == with_sources(TOY + TOY.partition("\n")[2] * 5)


def test_a_run_that_a_bad_sentence_stopped_goes_on_with_keep(server, file, tmp_path):
    source, output = file("a.conllu", CONLLU + "bad\n"), tmp_path / "out.cupt"
    with pytest.raises(InputError):
        resumed(server, source, output)

    assert resumed(server, source, output, on_error="keep")[1] == 1
    assert output.read_text() == TAGGED + "bad\t_\n\n"


def test_a_full_disk_leaves_the_earlier_output_whole_and_can_be_resumed(server, file):
    source, output = file("a.conllu", CONLLU), file("out.cupt", "earlier")
    command = "mwe-client", "tag", source, "-o", output, "--server", server, "--chunk-bytes", 2000
    done = run(
        *command, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000,) * 2)
    )

    assert "out.cupt: cannot write" in done.stderr
    assert "--resume" in done.stderr
    assert output.read_text() == "earlier"
    run(*command, "--resume")
    assert output.read_text() == TAGGED


def test_a_private_output_stays_private(server, file, tmp_path):
    source, output = file("in/a.conllu", CONLLU), file("out.cupt", "")
    output.chmod(0o400)
    interrupted(server, source, output)

    assert sorted(path.stat().st_mode & 0o777 for path in tmp_path.glob("*out*")) == [0o400, 0o600, 0o600]
    resumed(server, source, output)
    assert output.stat().st_mode & 0o777 == 0o400


def test_a_folder_is_mirrored_and_resumed_without_its_finished_files(server, file, tmp_path):
    for name in ("in/a.conllu", "in/.hidden.conllu", "in/notes.md", "in/sub/c.v2.conllu"):
        file(name, CONLLU)
    file("in/b.conllu.gz", gzip.compress(EXAMPLE.read_bytes()))
    (tmp_path / "in" / "sub" / "loop").symlink_to(tmp_path / "in")
    summary, chunks = resumed(server, tmp_path / "in", tmp_path / "in" / "out")
    unbroken = contents(tmp_path / "in" / "out")
    shutil.rmtree(tmp_path / "in" / "out")
    interrupted(server, tmp_path / "in", tmp_path / "in" / "out", after=chunks - 3)

    assert sorted(unbroken) == ["a.cupt", "b.cupt", "sub/c.v2.cupt"]
    assert list(summary.checksums) == ["toy", "en"]
    assert resumed(server, tmp_path / "in", tmp_path / "in" / "out") == (summary, 3)
    assert contents(tmp_path / "in" / "out") == unbroken


def test_files_before_a_missing_one_are_finished(server, file, tmp_path):
    with Client(server) as client, pytest.raises(InputError, match=r"b\.conllu: No such file"):
        client.tag_file([file("a.conllu", CONLLU), tmp_path / "b.conllu"], tmp_path / "out")

    assert (tmp_path / "out" / "a.cupt").read_text() == TAGGED


def test_wrong_usage_is_refused_before_any_work(server, file, tmp_path):
    source = file("in/a.conllu", CONLLU)
    (tmp_path / "empty").mkdir()
    with Client(server) as client:
        for arguments, options, cause in [
            ((source, io.BytesIO()), {"resume": True}, "--resume needs"),
            ((source.parent, source.parent), {}, "another folder"),
            ((tmp_path / "empty", tmp_path / "out"), {}, "no file that ends in .conllu"),
        ]:
            with pytest.raises(UsageError, match=cause):
                client.tag_file(*arguments, **options)
        with pytest.raises(OutputError, match="cannot write"):
            client.tag_file(source, tmp_path / "nowhere" / "a.cupt")


def test_a_terminal_shows_words_a_second(server, file, tmp_path):
    screen, terminal = pty.openpty()
    command = [
        BIN / "mwe-client",
        "tag",
        file("[b].conllu", CONLLU),
        "-o",
        tmp_path / "a.cupt",
        "--server",
        server,
    ]
    shown = b""
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm", "COLUMNS": "120"}):
        os.close(terminal)
        with suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)

    assert all(part in shown.decode() for part in ("[b].conllu", "100%", "1,500 words, ", " words/s"))


def test_the_async_client_matches(server, file, tmp_path):
    def verbs(client):
        signatures = {name: inspect.signature(verb) for name, verb in vars(client).items() if name[0] != "_"}
        # Its texts and results are asynchronous iterables in one, and plain ones in the other.
        many = signatures["tag_texts"].parameters
        return signatures | {"tag_texts": (list(many), many["options"])}

    def calls(client):
        yield client.models()
        yield client.tag(text="She never gives up.")
        yield client.marginals([["Give", "up"]], model="en")
        yield client.segment("Miałem kota.")
        yield client.parse("0\t1\tTak\ttak\tpart\t\t\t0\t\t\t\n")
        yield client.tag_file(file("a.conllu", CONLLU), tmp_path / "a.cupt", **SMALL)
        yield (client.marginals_file(EXAMPLE, io.BytesIO()))
        yield client.segment_file(file("a.txt", "Miałem kota."), io.BytesIO())

    async def together():
        async with AsyncClient(server) as client:
            with pytest.raises(InputError, match="found 1"):
                await client.tag_file(file("bad.conllu", "1 a"), io.BytesIO())
            return await asyncio.gather(*calls(client))

    answers = asyncio.run(together())

    assert (tmp_path / "a.cupt").read_text() == TAGGED
    assert verbs(AsyncClient) == verbs(Client)
    with Client(server) as client:
        assert answers == list(calls(client))


def test_a_cancelled_async_run_stops_and_can_be_resumed(server, file, tmp_path):
    source, output = file("a.conllu", CONLLU * 10), tmp_path / "a.cupt"

    async def cancel_midway():
        async with AsyncClient(server) as client:
            loop, task = asyncio.get_running_loop(), asyncio.current_task()
            await client.tag_file(
                source, output, on_progress=lambda _: loop.call_soon_threadsafe(task.cancel), **SMALL
            )

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel_midway())
    assert not output.exists()
    assert resumed(server, source, output)[0].sentences == 3000


def test_a_run_that_fails_at_once_leaves_earlier_progress_and_the_chosen_model_may_be_named(
    server, file, tmp_path
):
    source, output = file("a.conllu", CONLLU), tmp_path / "a.cupt"
    _, chunks = resumed(server, source, output)
    interrupted(server, source, output)
    with Client(server) as client, pytest.raises(ModelError):
        client.tag_file(source, output, model="typo")

    assert resumed(server, source, output, model="toy")[1] == chunks - 8


def test_many_async_runs_leave_the_loop_its_threads(server):
    async def many():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        async with AsyncClient(server.replace("127.0.0.1", "localhost"), retries=0) as client:
            return await asyncio.gather(*(client.tag_file(EXAMPLE, io.BytesIO()) for _ in range(3)))

    assert [summary.words for summary in asyncio.run(many())] == [40] * 3


def test_a_chunk_is_freed_without_the_garbage_collector(server, file):
    alive = weakref.WeakSet()

    class Watched(httpx.HTTPTransport):
        def handle_request(self, request):
            alive.add(request)
            return super().handle_request(request)

    gc.disable()
    try:
        with Client(server, transport=Watched()) as client:
            client.tag_file(file("a.conllu", CONLLU), io.BytesIO(), **SMALL)
        assert eventually(lambda: not alive, seconds=10)
    finally:
        gc.enable()
