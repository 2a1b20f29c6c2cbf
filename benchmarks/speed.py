"""Training time, and the speed and memory of tagging file to file beside a python-crfsuite chain tagger.

    python benchmarks/speed.py CORPORA [--words 3000000] [--runs 3]

Each time is a whole command's, start-up included. The text is the PARSEME 1.1 English corpus, repeated.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import psutil
from xopen import xopen

import crfsuite_peer

BIN = Path(sys.executable).parent
TRAINING_WORDS = 75_000


def measure(command: list, **environment: str) -> tuple[float, float]:
    """Seconds, and the most megabytes that any one of its processes held, sampled every 50 ms."""
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(command, stderr=log, env=os.environ | environment)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, *(each.memory_info().rss for each in [process, *process.children()]))
            time.sleep(0.05)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read().decode())
    return time.perf_counter() - started, peak / 1e6


def read(*files: Path) -> list[tuple[list[str], crfsuite_peer.Rows]]:
    found = []
    for file in files:
        with xopen(file) as lines:
            found += crfsuite_peer.sentences(lines)
    return found


def write(path: Path, sentences: list, words: int, columns: int) -> int:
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


def time_training(corpora: Path, scratch: Path) -> None:
    print("| Training a tree CRF, no dev file | Words | Seconds | MB |\n|---|---|---|---|")
    for language, first_run in (("EN", False), ("HR", False), ("HR", True)):
        # Only the time is kept, so it does not matter that these include test sentences.
        sentences = read(*sorted((corpora / language).glob("*.cupt*"), reverse=True))
        words = write(scratch / "train.cupt", sentences, TRAINING_WORDS, 11)
        command = [
            BIN / "mwe-models",
            "train",
            "tree-crf",
            scratch / "train.cupt",
            "-o",
            scratch / "model",
            "--force",
        ]
        if first_run:
            seconds, megabytes = measure(command, NUMBA_CACHE_DIR=str(scratch / "cache"))
        else:
            measure([*command, "--epochs", "1"])
            seconds, megabytes = measure(command)
        name = f"{language}, first run, with compiling" if first_run else language
        print(f"| {name} | {words:,} | {seconds:.0f} | {megabytes:.0f} |", flush=True)


def time_tagging(corpora: Path, scratch: Path, words: int, runs: int) -> None:
    [train] = (corpora / "EN").glob("train.cupt*")
    with xopen(train) as lines:
        crfsuite_peer.train(lines, scratch / "peer")
    sentences = read(*sorted((corpora / "EN").glob("*.cupt*")))
    source, target = scratch / "in.conllu", scratch / "out.cupt"
    words = write(source, sentences, words, 10)

    server_command = [BIN / "mwe-server", "--port", "0", "--preload", "en"]
    with subprocess.Popen(server_command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(line for line in server.stderr if "http://" in line).split()[-1]
            client = [BIN / "mwe-client", "tag", source, "-o", target]
            commands = {
                "python-crfsuite": [sys.executable, crfsuite_peer.__file__, scratch / "peer", source, target],
                "`mwe-client`, private server": client,
                "`mwe-client`, running server": [*client, "--server", url],
            }
            results = defaultdict(list)
            for _ in range(runs):
                for name, command in commands.items():
                    results[name].append(measure(command))
        finally:
            server.terminate()

    print(f"\n| Tagging {words:,} words | Words/s | Ratio | MB, largest process |\n|---|---|---|---|")
    speeds = {name: words / median(seconds for seconds, _ in found) for name, found in results.items()}
    for name, speed in speeds.items():
        peak = max(megabytes for _, megabytes in results[name])
        print(f"| {name} | {round(speed, -3):,.0f} | {speed / speeds['python-crfsuite']:.1f} | {peak:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--words", type=int, default=3_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=["training", "tagging"])
    arguments = parser.parse_args()
    corpora = arguments.corpora / "parseme" / "1.1"
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.only != "tagging":
            time_training(corpora, Path(scratch))
        if arguments.only != "training":
            time_tagging(corpora, Path(scratch), arguments.words, arguments.runs)


if __name__ == "__main__":
    main()
