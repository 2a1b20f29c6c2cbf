"""How much memory the worst requests that we can build take from a server with the default limits.

    python benchmarks/worst_requests.py [PART_OF_NAME...]

Each goes to a new server on loopback, with one worker. One that passes 3 GB or the time is stopped.
"""

import argparse
import itertools
import json
import random
import string
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx

import running

BODY_BYTES = 2**24 - 2**12
MOST_MEGABYTES, MOST_SECONDS = 3000, 400
COMMON = "the of and to a in that it is was he for on with as at".split()  # noqa: SIM905
UNKNOWN_EDGE = "\tq\tq\tign\t\t\t0\n"

Request = tuple[str, dict[str, Any]]


def filled(unit: str, size: int = BODY_BYTES) -> str:
    return unit * (size // len(json.dumps(unit, ensure_ascii=False)[1:-1].encode()))


def distinct_words(size: int, each: Callable[[str], str]) -> str:
    words = map("".join, itertools.product(string.ascii_lowercase, repeat=5))
    return "".join(map(each, itertools.islice(words, size // len(each("aaaaa").encode()))))


def lexicon(entries: int, categories: int = 1) -> str:
    choose = random.Random(0)
    return "".join(
        f"{' '.join(choose.sample(COMMON, choose.choice([4, 5])))}\tC{number % categories}\n"
        for number in range(entries)
    )


def common_words(count: int) -> str:
    choose = random.Random(1)
    return "".join(choose.choice(COMMON) + (".\n\n" if at % 25 == 24 else " ") for at in range(count))


def chain(edges: int, edge: str = UNKNOWN_EDGE) -> str:
    return "".join(f"{node}\t{node + 1}{edge}" for node in range(edges)) + "\n"


def as_json(route: str, **fields: object) -> Request:
    return route, {"content": json.dumps(fields, ensure_ascii=False, separators=(",", ":"))}


def as_file(route: str, text: str, **others: str) -> Request:
    return route, {"files": {"file": text} | others} if others else {"content": text}


def cases() -> Iterator[tuple[str, Callable[[], Request]]]:
    texts: dict[str, Callable[[int], str]] = {
        "one-letter words": lambda size: filled("a ", size),
        "dots": lambda size: filled(".", size),
        "marks and letters": lambda size: filled(filled("a,", 9000) + ". ", size),
        "tiny sentences": lambda size: filled("A. ", size),
        "tiny paragraphs": lambda size: filled("a\n\n", size),
        "distinct words": lambda size: distinct_words(size, lambda word: f"{word}! "),
        "ambiguous words": lambda size: filled("ci swoje tej nowe jego. ", size),
    }
    routes = [
        ("tag", "en"),
        ("marginals", "en"),
        ("tag", "pl"),
        ("segment", "pl-morph"),
        ("marginals", "pl-morph"),
    ]
    for (shape, text), (verb, model) in itertools.product(texts.items(), routes):
        yield (
            f"{verb} {model}: {shape}",
            lambda v=verb, m=model, t=text: as_json(f"/v1/{v}", model=m, text=t(BODY_BYTES)),
        )
    for shape, text in texts.items():
        for route in ("tag/file?model=en&", "tag/file?model=pl-morph&to=dag&", "choose/file?"):
            yield f"{route}: {shape}", lambda r=route, t=text: as_file(f"/v1/{r}from=txt", t(BODY_BYTES))
    # Just under the limit on replies, so that nothing is refused.
    yield (
        "tag en: the largest reply",
        lambda: as_json("/v1/tag", model="en", text=filled("Go up. ", 2_900_000)),
    )
    yield (
        "marginals pl-morph: the largest reply",
        lambda: as_json("/v1/marginals", model="pl-morph", text=filled("q. ", 280_000)),
    )
    yield (
        "segment pl-morph: the largest reply",
        lambda: as_json("/v1/segment", text=texts["distinct words"](7_000_000)),
    )
    for shape, text in (("empty", ""), ("tiny", "a")):
        many = [text] * (BODY_BYTES // (len(text) + 3))
        yield f"tag/texts: {shape} texts", lambda t=many: as_json("/v1/tag/texts", model="en", texts=t)
    yield "tag bg-mumuls: tiny sentences", lambda: as_json("/v1/tag", model="bg-mumuls", text=filled("А. "))
    yield (
        "marginals bg-mumuls: long sentences",
        lambda: as_json("/v1/marginals", model="bg-mumuls", text=filled("я " * 9000 + "\n\n")),
    )

    word = {"form": "a"}
    for verb, model in (("tag", "en"), ("marginals", "en"), ("marginals", "pl-morph")):
        for shape, words in (("one-word sentences", 1), ("long sentences", 10_000)):
            sentences = [{"words": [word] * words}] * (BODY_BYTES // (13 * words + 12))
            yield (
                f"{verb} {model}: JSON {shape}",
                lambda v=verb, m=model, s=sentences: as_json(f"/v1/{v}", model=m, sentences=s),
            )
    yield "tag: JSON of nothing", lambda: as_json("/v1/tag", sentences=[[]] * (BODY_BYTES // 3))
    yield (
        "tag: JSON lexicon",
        lambda: as_json("/v1/tag", text="a", lexicon={str(n): "" for n in range(1_300_000)}),
    )
    yield "parse: JSON of nothing", lambda: as_json("/parse", other=[[]] * (BODY_BYTES // 3))

    short = "# global.columns = ID FORM\n"
    tables = {
        "blank lines": lambda: filled("\n", 2 * BODY_BYTES),
        "comments": lambda: filled("#\n"),
        "one-word sentences": lambda: short + "1\ta\n\n" * (BODY_BYTES // 5),
        "one sentence": lambda: short + "1\ta\n" * (BODY_BYTES // 4),
        "empty nodes": lambda: short + ("1\ta\n" + "1.1\t\n" * 900_000 + "\n") * 3,
        "changing columns": lambda: f"{short}1\ta\n\n# global.columns = FORM ID\na\t1\n\n" * 30_000,
        "bad sentences": lambda: filled("x\n\n"),
    }
    for shape, table in tables.items():
        for route in (
            "tag/file?model=en&on_error=keep",
            "marginals/file?model=en",
            "tag/file?model=pl-morph",
        ):
            yield f"{route}: {shape}", lambda r=route, t=table: as_file(f"/v1/{r}", t())
    yield (
        "tag/file: a blank companion",
        lambda: as_file("/v1/tag/file?model=en&from=parsemetsv", "1\ta\t_\t_\n", companion="\n" * BODY_BYTES),
    )
    graphs = {
        "one graph of unknown words": lambda: chain(600_000),
        "graphs of unknown words": lambda: chain(100_000) * 5,
        "one-edge graphs": lambda: filled(chain(1)),
    }
    for shape, graph in graphs.items():
        yield (
            f"parse: {shape}",
            lambda g=graph: as_json("/parse", dag=g()[: BODY_BYTES * 2 // 3].rpartition("\n")[0]),
        )
        yield f"marginals/file: {shape}", lambda g=graph: as_file("/v1/marginals/file?from=dag", g())

    for verb, (entries, words) in itertools.product(
        ("tag", "marginals"), ((10_000, 1000), (200_000, 1000), (150, 200_000))
    ):
        yield (
            f"{verb}/file: {entries:,} entries of common words",
            lambda v=verb, e=entries, w=words: as_file(
                f"/v1/{v}/file?model=en&from=txt", common_words(w), lexicon=lexicon(e, 100)
            ),
        )


def measure(request: Request) -> tuple[str, float, float]:
    """The reply's status, the seconds, and the megabytes by which the server's processes grew."""
    route, body = request
    preload = "bg-mumuls" if "bg-mumuls" in str(body)[:100] else "en,pl,pl-morph"
    with running.server("--workers", 1, "--preload", preload) as server, ThreadPoolExecutor() as pool:
        before, started = server.megabytes(), time.perf_counter()
        peak, reply = (
            before,
            pool.submit(httpx.post, server.url + route, **body, timeout=None, trust_env=False),
        )
        while not reply.done():
            peak = max(peak, server.megabytes())
            if peak > MOST_MEGABYTES or time.perf_counter() - started > MOST_SECONDS:
                for process in server.processes:
                    process.kill()
                return "stopped", time.perf_counter() - started, peak - before
            time.sleep(0.005)
        return str(reply.result().status_code), time.perf_counter() - started, peak - before


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=[""])
    wanted = parser.parse_args().names
    print("| Request | Status | Seconds | MB |\n|---|---|---|---|")
    for name, request in cases():
        if any(part in name for part in wanted):
            status, seconds, megabytes = measure(request())
            print(f"| {name} | {status} | {seconds:.1f} | {megabytes:.0f} |", flush=True)
