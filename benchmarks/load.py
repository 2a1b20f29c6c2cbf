"""The server under load, on loopback: many callers, overload, and a very long corpus.

    python benchmarks/load.py CORPORA [--only callers|wrk|overload|memory] [--seconds 10] [--beside CHECKOUT]

The callers share the machine with the server. The text is the PARSEME 1.1 English corpus.
The part `wrk` needs that program, and `--beside` gives it a checkout of version 0.1.0 to compare.
"""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median, quantiles

import uvloop

import running
from tables import table

CALLERS, OVERLOAD = 64, 10
WORDS_A_LARGE_REQUEST = 2000
EMPTY_ROUTE = """
from fastapi import FastAPI

app = FastAPI()

@app.post("/v1/tag")
async def tag():
    return {}
"""
WRK_SCRIPT = """
local bodies, requests, sent = {%s}, {}, 0
function init()
  for number, body in ipairs(bodies) do
    requests[number] = wrk.format("POST", "/v1/tag", {["Content-Type"] = "application/json"}, body)
  end
end
function request()
  sent = sent %% #requests + 1
  return requests[sent]
end
"""


class Caller:
    """One connection. An HTTP library would cost more than the server does."""

    def __init__(self, url: str) -> None:
        self.port, self.streams = int(url.rpartition(":")[2]), None

    async def send(self, request: bytes) -> tuple[int, bytes, float]:
        """The status, the body and the milliseconds."""
        started = time.perf_counter()
        self.streams = reader, writer = self.streams or await asyncio.open_connection("127.0.0.1", self.port)
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        return int(head.split()[1]), body, 1000 * (time.perf_counter() - started)


def post(**fields: object) -> bytes:
    body = json.dumps(fields).encode()
    return b"POST /v1/tag HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


async def keep_busy(url: str, requests: list[bytes], callers: int, seconds: float) -> list[tuple]:
    """Each caller sends its next request as soon as it has a reply. Gives each reply after its number."""
    numbers, end, replies = count(), time.perf_counter() + seconds, []

    async def call(caller: Caller) -> None:
        while time.perf_counter() < end:
            number = next(numbers) % len(requests)
            replies.append((number, *await caller.send(requests[number])))

    await asyncio.gather(*(call(Caller(url)) for _ in range(callers)))
    return replies


async def many_callers(server: running.Server, requests: list[bytes], seconds: float) -> list[str]:
    caller = Caller(server.url)
    serial = [await caller.send(request) for request in requests]
    started = time.perf_counter()
    replies = await keep_busy(server.url, requests, CALLERS, seconds)
    rate = len(replies) / (time.perf_counter() - started)
    wrong = sum((status, body) != (200, serial[number][1]) for number, status, body, _ in replies)
    centiles = quantiles([reply[-1] for reply in replies], n=100)
    alone = median(reply[-1] for reply in serial)
    failures = f"{wrong} of {len(replies):,}"
    return [f"{rate:,.0f}", f"{centiles[49]:.0f}", f"{centiles[98]:.0f}", failures, f"{alone:.1f}"]


def time_callers(corpus: Path, scratch: Path, seconds: float) -> None:
    sentences = [running.as_json(rows) for _, rows in running.read(*corpus.glob("test.cupt*"))]
    folder = running.train_tree_crf(corpus, scratch)
    rows = []
    for model in (folder.name, "en"):
        requests = [post(model=model, sentences=[sentence]) for sentence in sentences[:1000]]
        for batching, options in (("On", ()), ("Off", ("--max-batch-tokens", 1))):
            with running.server("--model-folder", folder, "--preload", model, *options) as server:
                figures = uvloop.run(many_callers(server, requests, seconds))
            rows.append([f"`{model}`", batching, *figures])
    table(
        [f"{CALLERS} callers", "Batching", "Requests/s", "p50 ms", "p99 ms", "Wrong or failed", "Alone, ms"],
        *rows,
    )


def time_wrk(corpus: Path, scratch: Path, seconds: float, beside: Path | None = None) -> None:
    sentences = [running.as_json(rows) for _, rows in running.read(*corpus.glob("test.cupt*"))][:1000]
    bodies = ",".join(f"[==[{json.dumps({'model': 'en', 'sentences': [each]})}]==]" for each in sentences)
    (scratch / "posts.lua").write_text(WRK_SCRIPT % bodies, encoding="utf-8")
    (scratch / "empty.py").write_text(EMPTY_ROUTE, encoding="utf-8")

    def rate(url: str, callers: int) -> float:
        command = ["wrk", "-t1", f"-c{callers}", f"-d{seconds:.0f}s", "-s", scratch / "posts.lua", url]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        assert "Non-2xx" not in report, report
        return float(report.partition("Requests/sec:")[2].split()[0])

    command = [sys.executable, "-m", "uvicorn", "empty:app", "--port", "0", "--no-access-log"]
    with subprocess.Popen(command, cwd=scratch, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
            rates = {"An empty FastAPI route": (rate(url, CALLERS), rate(url, 1))}
        finally:
            process.terminate()
    for name, environment in {
        "`en`": {},
        **({"`en` of 0.1.0": running.packages_of(beside)} if beside else {}),
    }.items():
        with running.server("--preload", "en", **environment) as server:
            rates[name] = rate(server.url, CALLERS), rate(server.url, 1)
    most = rates["An empty FastAPI route"][0]
    table(
        [f"`wrk`, {CALLERS} callers", "Requests/s", "Share, %", "Alone, ms"],
        *(
            [name, f"{many:,.0f}", f"{100 * many / most:.0f}", f"{1000 / one:.2f}"]
            for name, (many, one) in rates.items()
        ),
    )


async def flood(server: running.Server, request: bytes, seconds: float) -> None:
    async def capacity() -> float:
        started = time.perf_counter()
        replies = await keep_busy(server.url, [request], 4, seconds / 2)
        assert {status for _, status, *_ in replies} == {200}
        return len(replies) / (time.perf_counter() - started)

    idle: list[Caller] = []

    async def send(request: bytes) -> tuple[int, bytes, float]:
        caller = idle.pop() if idle else Caller(server.url)
        reply = await caller.send(request)
        idle.append(caller)
        return reply

    before, at_rest = await capacity(), server.megabytes()
    started, sent, probes, peak = time.perf_counter(), [], [], 0.0
    # Requests come at a fixed rate, whether or not the earlier ones have been answered.
    while (elapsed := time.perf_counter() - started) < 2 * seconds:
        sent += [
            asyncio.create_task(send(request)) for _ in range(int(elapsed * OVERLOAD * before) - len(sent))
        ]
        if len(probes) < 10 * elapsed:
            probes.append(asyncio.create_task(send(b"GET /health/ready HTTP/1.1\r\nHost: a\r\n\r\n")))
            peak = max(peak, server.megabytes())
        await asyncio.sleep(0.002)
    statuses = Counter(status for status, *_ in await asyncio.gather(*sent))
    answers = await asyncio.gather(*probes)
    print(f"\nServes {before:.0f} large requests/s, and got {len(sent) / elapsed:.0f}")
    print(f"Statuses: {dict(statuses)}; of the probes: {dict(Counter(status for status, *_ in answers))}")
    print(f"Slowest probe: {max(answer[-1] for answer in answers):.0f} ms")
    print(f"Memory: {at_rest:.0f} MB before, {peak:.0f} MB at most")
    print(f"Afterwards: {await capacity():.0f} requests/s", flush=True)


def time_overload(corpus: Path, scratch: Path, seconds: float) -> None:
    forms = [row[1] for _, rows in running.read(*corpus.glob("test.cupt*")) for row in rows]
    with running.server("--preload", "en") as server:
        uvloop.run(flood(server, post(model="en", text=" ".join(forms[:WORDS_A_LARGE_REQUEST])), seconds))


def time_memory(corpus: Path, scratch: Path, seconds: float) -> None:
    sentences, source = running.read(*sorted(corpus.glob("*.cupt*"))), scratch / "in.conllu"
    rows = []
    for size in (3_000_000, 30_000_000):
        words = running.write(source, sentences, size, 10)
        with running.server("--preload", "en") as server:
            command = ["tag", source, "-o", scratch / "out.cupt", "--server", server.url]
            cost = running.measure([running.BIN / "mwe-client", *command], server)
        rows.append(
            [f"{words:,}", f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}", f"{cost.server_megabytes:.0f}"]
        )
    table(["Words through one client", "Seconds", "Client, MB", "Server, MB"], *rows)


def main() -> None:
    parts = {"callers": time_callers, "wrk": time_wrk, "overload": time_overload, "memory": time_memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--beside", type=Path)
    arguments = parser.parse_args()
    parts["wrk"] = partial(time_wrk, beside=arguments.beside)
    for name, part in parts.items():
        if arguments.only in (None, name):
            with tempfile.TemporaryDirectory() as scratch:
                part(arguments.corpora / "parseme" / "1.1" / "EN", Path(scratch), arguments.seconds)


if __name__ == "__main__":
    main()
