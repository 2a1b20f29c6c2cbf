"""The speed of whole commands: tagging beside a python-crfsuite chain tagger, scaling, start-up, training.

    python benchmarks/speed.py CORPORA [--only mwes|text|scaling|polish|start|training] [--runs 3]

Things that are compared take turns, so that a passing load on the machine falls on them alike.
"""

import argparse
import os
import sys
import tempfile
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from timeit import timeit

from xopen import xopen

import crfsuite_peer
import mwe_models
import running
from mwe_client import Client
from running import BIN, Cost, measure
from tables import table

WORDS, TRAINING_WORDS = 3_500_000, 75_000
EXAMPLE = Path(__file__).parents[1] / "examples" / "english.conllu"
# From another run, on another machine.
CONCRAFT_WORDS_A_SECOND = 1760


def in_turns(trials: dict[str, Callable[[], Cost]], runs: int, scratch: Path) -> dict[str, Cost]:
    """The median of each figure."""

    def afresh(trial: Callable[[], Cost]) -> Cost:
        (scratch / "out").unlink(missing_ok=True)
        return trial()

    rounds = [[afresh(trial) for trial in trials.values()] for _ in range(runs)]
    by_trial = zip(trials, zip(*rounds, strict=True), strict=True)
    return {name: Cost(*map(median, zip(*costs, strict=True))) for name, costs in by_trial}


def tagging(source: Path, model: str, server: running.Server, **options: object) -> Callable[[], Cost]:
    command = ["tag", source, "-m", model, "-o", source.with_name("out"), "--server", server.url]
    return partial(measure, [BIN / "mwe-client", *command], server, **options)


def english(corpora: Path, path: Path, words: int) -> int:
    """The PARSEME 1.1 English corpus, over and over. The server keeps none of its words between chunks."""
    return running.write(path, running.read(*sorted(corpora.glob("parseme/1.1/EN/*.cupt*"))), words, 10)


def rate(words: int, cost: Cost) -> str:
    return f"{round(words / cost.seconds, -3):,.0f}"


def mwes(corpora: Path, scratch: Path, runs: int) -> None:
    corpus, source = corpora / "parseme" / "1.1" / "EN", scratch / "in.conllu"
    with xopen(next(corpus.glob("train.cupt*"))) as lines:
        crfsuite_peer.train(lines, scratch / "peer")
    words, tree_crf = english(corpora, source, WORDS), running.train_tree_crf(corpus, scratch)
    peer = [sys.executable, crfsuite_peer.__file__, scratch / "peer", source, scratch / "out"]
    with running.server("--model-folder", tree_crf, "--preload", "en,tree-crf") as server:
        trials = {
            "python-crfsuite": partial(measure, peer),
            "`en`": tagging(source, "en", server),
            "A `tree-crf` model": tagging(source, "tree-crf", server),
            "`en`, with a private server": partial(
                measure, [BIN / "mwe-client", "tag", source, "-o", scratch / "out"]
            ),
        }
        costs = in_turns(trials, runs, scratch)
    slowest = costs["python-crfsuite"].seconds
    table(
        [f"{words:,} words", "Words/s", "Ratio"],
        *([name, rate(words, cost), f"{slowest / cost.seconds:.1f}"] for name, cost in costs.items()),
    )


def text(corpora: Path, scratch: Path, runs: int) -> None:
    """English novels, each once: as a file, and with each paragraph as a text of its own."""
    novels = [xopen(path).read() for path in sorted(corpora.glob("text/EN/*.txt*"))]
    (source := scratch / "in.txt").write_text("\n\n".join(novels), encoding="utf-8")
    texts, pipeline = source.read_text(encoding="utf-8").split("\n\n"), mwe_models.load("en")
    words = pipeline.tag_file(source, scratch / "out").words

    def timed(work: Callable[[], object]) -> Callable[[], Cost]:
        return lambda: Cost(timeit(work, "gc.enable()", number=1), 0, 0)

    with running.server("--preload", "en") as server, Client(server.url) as client:
        trials = {
            "`mwe-client tag`, with a running server": tagging(source, "en", server),
            "`Pipeline.tag_file`": timed(partial(pipeline.tag_file, source, scratch / "out")),
            "`Pipeline.tag_texts`": timed(lambda: deque(pipeline.tag_texts(texts), 0)),
            "`Client.tag_texts`": timed(lambda: deque(client.tag_texts(texts, model="en"), 0)),
        }
        costs = in_turns(trials, runs, scratch)
    table(
        [f"{words:,} words of raw text", "Words/s"],
        *([name, rate(words, cost)] for name, cost in costs.items()),
    )


def scaling(corpora: Path, scratch: Path, runs: int) -> None:
    """The client is confined to the same cores as the server."""
    sources = {"en": scratch / "in.conllu", "pl-morph": polish_text(corpora, scratch)}
    english(corpora, sources["en"], WORDS)
    one, two = (sorted(os.sched_getaffinity(0))[:count] for count in (1, 2))
    rows = []
    for model, source in sources.items():
        with (
            running.server("--preload", model, cores=one) as on_one,
            running.server("--preload", model, cores=two) as on_two,
        ):
            trials = {
                "1": tagging(source, model, on_one, cores=one),
                "2": tagging(source, model, on_two, cores=two),
            }
            slow, fast = (cost.seconds for cost in in_turns(trials, runs, scratch).values())
        rows.append([f"`{model}`", f"{slow:.1f}", f"{fast:.1f}", f"{slow / fast:.2f}"])
    table(["Seconds", "One core", "Two cores", "Ratio"], *rows)


def polish_text(corpora: Path, scratch: Path) -> Path:
    """No paragraph comes twice, and it has more distinct words than the server remembers analyses of."""
    text = running.raw_text(corpora / "nkjp1m" / "train.conllu.xz")
    (scratch / "in.txt").write_text(text, encoding="utf-8")
    return scratch / "in.txt"


def polish(corpora: Path, scratch: Path, runs: int) -> None:
    """The server and the client share one core."""
    text, dag, one = polish_text(corpora, scratch), scratch / "in.dag", [min(os.sched_getaffinity(0))]
    with xopen(corpora / "nkjp1m" / "dev.input.dag.xz", "rb") as file:
        dag.write_bytes(10 * file.read())
    sources, rows = {"DAG to DAG, with marginals": dag, "Text to CoNLL-U": text}, []
    with running.server("--preload", "pl-morph", cores=one) as server, Client(server.url) as client:
        trials = {name: tagging(source, "pl-morph", server, cores=one) for name, source in sources.items()}
        for name, cost in in_turns(trials, runs, scratch).items():
            words = client.tag_file(sources[name], scratch / "out", model="pl-morph").words
            ratio = words / cost.seconds / CONCRAFT_WORDS_A_SECOND
            rows.append([name, f"{words:,}", rate(words, cost), f"{ratio:.0f}"])
    table(["`pl-morph` on one core", "Words", "Words/s", "Ratio to Concraft-pl"], *rows)


def start(corpora: Path, scratch: Path, runs: int) -> None:
    small = [BIN / "mwe-client", "tag", EXAMPLE, "-o", scratch / "out"]
    polish = [
        BIN / "mwe-client",
        "tag",
        EXAMPLE.with_name("tekst.txt"),
        "-m",
        "pl-morph",
        "-o",
        scratch / "out",
    ]
    first = {
        name: measure(command, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=scratch))
        for name, command in (("The first run, with compiling", small), ("The same for Polish text", polish))
    }
    with running.server("--preload", "en") as server:
        trials = {
            "A small file, private server": partial(measure, small),
            "A small file, running server": partial(measure, [*small, "--server", server.url]),
            "`mwe-client --help`": partial(measure, [BIN / "mwe-client", "--help"]),
        }
        costs = in_turns(trials, 3 * runs, scratch) | first
    table(["Start-up", "Seconds"], *([name, f"{cost.seconds:.2f}"] for name, cost in costs.items()))


def training(corpora: Path, scratch: Path, runs: int) -> None:
    rows = []
    for language in ("EN", "HR"):
        # Only the time is kept, so it does not matter that these include test sentences.
        files = sorted(corpora.glob(f"parseme/1.1/{language}/*.cupt*"), reverse=True)
        words = running.write(scratch / "train.cupt", running.read(*files), TRAINING_WORDS, 11)
        command = [BIN / "mwe-models", "train", "tree-crf", scratch / "train.cupt", "-o", scratch / "model"]
        measure([*command, "--force", "--epochs", "1"])
        cost = measure([*command, "--force"])
        rows.append([language, f"{words:,}", f"{cost.seconds:.0f}", f"{cost.megabytes:.0f}"])
    table(["Training a tree CRF, no dev file", "Words", "Seconds", "MB"], *rows)


def main() -> None:
    parts = {part.__name__: part for part in (mwes, text, scaling, polish, start, training)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](arguments.corpora, Path(scratch), arguments.runs)


if __name__ == "__main__":
    main()
