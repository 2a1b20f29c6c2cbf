"""Servers, commands and long inputs for the benchmarks of speed and load."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil
from xopen import xopen

import crfsuite_peer

BIN = Path(sys.executable).parent
Sentences = list[tuple[list[str], crfsuite_peer.Rows]]


class Server(NamedTuple):
    url: str
    # The web process, and its workers.
    processes: list[psutil.Process]

    def megabytes(self) -> float:
        return sum(each.memory_info().rss for each in self.processes) / 1e6


class Cost(NamedTuple):
    seconds: float
    # The most that the command's own process held, and the most that `beside` did.
    megabytes: float
    server_megabytes: float


@contextlib.contextmanager
def server(*options: object, cores: list[int] | None = None, **environment: str) -> Iterator[Server]:
    command = [BIN / "mwe-server", "--port", "0", *map(str, options)]
    with (
        tempfile.NamedTemporaryFile() as log,
        psutil.Popen(
            command, stderr=log, env=os.environ | environment, preexec_fn=_confined_to(cores)
        ) as process,
    ):
        try:
            while "Serving" not in (text := Path(log.name).read_text()):
                if process.poll() is not None:
                    sys.exit(text)
                time.sleep(0.1)
            yield Server(text.split()[-1], [process, *process.children()])
        finally:
            process.terminate()


def measure(
    command: list, beside: Server | None = None, cores: list[int] | None = None, **environment: str
) -> Cost:
    """Memory is sampled ten times a second."""
    started, peak, server_peak = time.perf_counter(), 0.0, 0.0
    with psutil.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | environment,
        preexec_fn=_confined_to(cores),
    ) as process:
        while True:
            try:
                log = process.communicate(timeout=0.1)[1]
                break
            except (subprocess.TimeoutExpired, psutil.TimeoutExpired):
                with contextlib.suppress(psutil.Error):
                    peak = max(peak, process.memory_info().rss / 1e6)
                    server_peak = max(server_peak, beside.megabytes() if beside else 0)
        seconds = time.perf_counter() - started
    # `check` fails, with no message, on a corpus in which it finds something invalid.
    if process.returncode and (log or "check" not in command):
        sys.exit(log.decode() or f"{command} failed")
    return Cost(seconds, peak, server_peak)


def packages_of(checkout: Path) -> dict[str, str]:
    """The environment in which commands run that checkout's code."""
    folders = (str(checkout.resolve() / name) for name in ("client", "server", "models"))
    return {"PYTHONPATH": os.pathsep.join(folders)}


def as_json(rows: crfsuite_peer.Rows) -> dict:
    """A sentence as the API takes it. A corpus with no trees gives only forms and spacing."""

    def word(row: list[str]) -> dict:
        if len(row) < 8 or not row[6].isdigit():
            return {"form": row[1]} | ({"misc": row[-1]} if "SpaceAfter" in row[-1] else {})
        return {"form": row[1], "lemma": row[2], "upos": row[3], "head": int(row[6]), "deprel": row[7]}

    return {"words": [word(row) for row in rows if row[0].isdigit()]}


def read(*files: Path) -> Sentences:
    found = []
    for file in files:
        with xopen(file) as lines:
            found += crfsuite_peer.sentences(lines)
    return found


def write(path: Path, sentences: Sentences, words: int, columns: int) -> int:
    """Whole sentences, over and over, until there are enough words."""
    texts = [
        "".join(line for line in others if line.startswith("# text"))
        + "".join("\t".join(row[:columns]) + "\n" for row in rows)
        + "\n"
        for others, rows in sentences
    ]
    written = count = 0
    with path.open("w", encoding="utf-8") as file:
        while written < words:
            file.write(texts[count % len(texts)])
            written += len(sentences[count % len(texts)][1])
            count += 1
    return written


def raw_text(conllu: Path) -> str:
    with xopen(conllu) as file:
        marks = re.findall(r"^# (?:newpar.*|text = (.*))", file.read(), re.MULTILINE)
    return "".join(f"{sentence} " if sentence else "\n\n" for sentence in marks)


def train_tree_crf(corpus: Path, folder: Path) -> Path:
    [train] = corpus.glob("train.cupt*")
    measure([BIN / "mwe-models", "train", "tree-crf", train, "--language", "en", "-o", folder / "tree-crf"])
    return folder / "tree-crf"


def _confined_to(cores: list[int] | None):
    return cores and (lambda: os.sched_setaffinity(0, cores))
