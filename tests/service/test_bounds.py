"""Requests that are too large for the server, or that nobody waits for any more."""

import asyncio
import io
import json
import os
import subprocess
import sys

import httpx
import pytest

from mwe_client import AsyncClient, Client, InputError
from support import EXAMPLE, Server, eventually, has_ended, paused, row, ten_columns, toy_corpus, with_sources

TOY = toy_corpus(300, seed=5)
TEXT = "She never gives up. We took a long look at it.\n\n" * 200


@pytest.fixture(scope="module")
def strict(toy_model):
    options = "--max-body-bytes", 3000, "--max-reply-bytes", 40_000, "--workers", 1, "--preload", ""
    with Server("--model-folder", toy_model, *options) as server:
        yield server


def tagged(url, path, **options):
    with Client(url) as client:
        summary = client.tag_file(path, output := io.BytesIO(), **options)
    return output.getvalue().decode(), summary


@pytest.mark.parametrize("model", [None, "toy"])
def test_the_client_sends_smaller_chunks_to_a_server_with_a_lower_limit(strict, file, model):
    output, summary = tagged(strict.url, file("a.conllu", ten_columns(TOY)), model=model)

    assert (output, summary.model, summary.sentences) == (with_sources(TOY), "toy", 300)


@pytest.mark.parametrize("options", [{}, {"model": "pl-morph", "to_format": "jsonl"}])
def test_text_in_smaller_chunks_gives_the_same(strict, server, file, options):
    assert tagged(strict.url, file("a.txt", TEXT), **options) == tagged(
        server, file("a.txt", TEXT), **options
    )


def test_one_long_line_is_cut_between_sentences_that_keep_ids_of_their_own(strict, file):
    output, summary = tagged(strict.url, file("a.txt", TEXT.replace("\n\n", " ")), model="en")
    ids = [line for line in output.splitlines() if line.startswith("# sent_id")]

    assert (summary.sentences, summary.mwes, len(set(ids))) == (400, 400, 400)


def test_only_a_sentence_that_is_too_large_alone_is_an_error(strict, file):
    path = file("a.conllu", ten_columns(TOY) + "".join(row(number) for number in range(1, 200)))

    with pytest.raises(
        InputError, match=r"a\.conllu:1801: this sentence is too large even alone.*max_body_bytes"
    ):
        tagged(strict.url, path, model="toy")


def test_a_proxys_own_refusal_counts_too(server, file):
    class Proxy(httpx.HTTPTransport):
        def handle_request(self, request):
            too_large = int(request.headers.get("Content-Length", 0)) > 5000
            return httpx.Response(413, html="<h1>413</h1>") if too_large else super().handle_request(request)

    with Client(server, transport=Proxy()) as client:
        client.tag_file(file("a.conllu", ten_columns(TOY)), output := io.BytesIO())

    assert output.getvalue().decode() == with_sources(TOY)


def test_a_reply_has_a_limit(strict):
    reply = httpx.post(
        f"{strict.url}/v1/marginals", json={"model": "en", "text": "A. " * 900}, trust_env=False
    )

    assert (reply.status_code, "max_reply_bytes" in reply.json()["message"]) == (413, True)


def test_a_request_of_several_slices_gives_what_the_client_does(server, http, file):
    text = "Żółw never gives up. " * 30_000 + "\n\n" + TEXT
    whole = http.post("/v1/tag/file?model=en&from=txt", content=text).text
    sentences = http.post("/v1/tag", json={"model": "en", "text": "\ufeff" + text}).json()["sentences"]

    assert whole == tagged(server, file("a.txt", text), model="en", chunk_bytes=100_000)[0]
    assert len(sentences) == 30_400
    assert all(
        text[word["start"] - 1 : word["end"] - 1] == word["form"]
        for each in sentences
        for word in each["words"]
    )


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("tag", json.dumps({"model": "en", "text": "a " * 8_000_000})),
        ("tag", json.dumps({"model": "pl", "text": "." * 16_000_000})),
        ("marginals", json.dumps({"model": "en", "text": "A. " * 5_000_000})),
        ("tag", '{"sentences":[' + "[]," * 5_000_000 + "[]]}"),
        ("tag/file?model=en", "#\n" * 8_000_000),
    ],
    ids=["words", "dots", "sentences", "json", "comments"],
)
def test_a_body_full_of_small_things_takes_little_memory(route, body):
    def peak_megabytes():
        statuses = (open(f"/proc/{each.pid}/status").read() for each in [server, *server.children()])  # noqa: PTH123, SIM115
        return sum(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1000

    if sys.platform != "linux":
        pytest.skip("the peak is read from /proc")
    with Server("--workers", 1, "--preload", "en") as server:
        url, before = server.url, peak_megabytes()

        assert httpx.post(f"{url}/v1/{route}", content=body, timeout=200, trust_env=False).is_client_error
        assert peak_megabytes() - before < 1000


def test_a_worker_whose_callers_have_left_is_stopped_and_replaced():
    with Server("--workers", 1, "--preload", "en") as server:
        url = f"{server.url}/v1/tag/file?model=en"
        with paused(server) as [worker]:
            with pytest.raises(httpx.ReadTimeout):
                httpx.post(url, content=EXAMPLE.read_bytes(), timeout=0.5, trust_env=False)
            eventually(lambda: has_ended(worker))

        assert "VPC" in httpx.post(url, content=EXAMPLE.read_bytes(), timeout=120, trust_env=False).text
        assert server.metric("mwe_workers_lost_total") == 0


def test_thousands_of_async_calls_wait_outside_the_connection_pool(server):
    at_once = most_at_once = 0

    class Counting(httpx.AsyncHTTPTransport):
        async def handle_async_request(self, request):
            nonlocal at_once, most_at_once
            at_once += 1
            most_at_once = max(most_at_once, at_once)
            try:
                return await super().handle_async_request(request)
            finally:
                at_once -= 1

    async def gathered():
        async with AsyncClient(server, transport=Counting()) as client:
            return await asyncio.gather(*(client.tag(text=f"Give up {n}.", model="en") for n in range(1000)))

    assert [each.sentences[0].words[2].form for each in asyncio.run(gathered())] == list(
        map(str, range(1000))
    )
    assert 1 < most_at_once <= 12


def test_no_thread_of_a_private_server_reads_standard_input_while_a_library_loads(file):
    """On Windows that hangs. Here a stand-in notes each read, and each import of numpy after one."""
    spy = file(
        "spy/sitecustomize.py",
        "import os, sys\n"
        "read = os.read\n"
        "def noting(fd, size):\n"
        "    if size == 1:\n"
        "        is_input = os.path.samestat(os.fstat(fd), os.fstat(0))\n"
        "        print('reading', is_input, 'numpy' in sys.modules, file=sys.stderr, flush=True)\n"
        "    return read(fd, size)\n"
        "os.read = noting\n",
    )
    command = [sys.executable, "-m", "mwe_server.private"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        command, **pipes, text=True, env=os.environ | {"PYTHONPATH": str(spy.parent)}
    ) as server:
        assert server.stdout.readline().startswith("http://")
        _, log = server.communicate(timeout=60)

    assert (log, server.returncode) == ("reading False True\n", 0)
