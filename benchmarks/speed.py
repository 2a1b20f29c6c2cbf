"""Speed: of each model through each interface, beside a python-crfsuite tagger, and of the other commands.

    python benchmarks/speed.py CORPORA [--only PART ...] [--runs 3] [--beside CHECKOUT] [--models NAME ...]

Things that are compared take turns, so that a passing load on the machine falls on them alike.
`--beside` names a checkout of version 0.1.0, for the parts `polish` and `start`.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from xopen import xopen

import crfsuite_peer
import interfaces
import running
from mwe_client import Client
from running import BIN, Cost, measure
from tables import table

WORDS, TRAINING_WORDS = 3_000_000, 100_000
# No profile was taken on these.
SENTENCES = {
    "en": "parseme/1.1/EN/test.cupt*",
    "pl": "parseme/1.1/PL/test.cupt*",
    "bg-mumuls": "parseme/1.0/BG/test.*",
    "pl-morph": "nkjp1m/train.conllu*",
    "pl-morph-fast": "nkjp1m/train.conllu*",
}
EXAMPLES = Path(__file__).parents[1] / "examples"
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


def each_interface(given: argparse.Namespace, scratch: Path) -> None:
    rows = []
    for model in given.models:
        sentences = running.read(*given.corpora.glob(SENTENCES[model]))
        folders = {size: scratch / model / str(size) for size in (1, 1000, given.words)}
        words = [interfaces.write_inputs(folder, sentences, size) for size, folder in folders.items()][-1]
        with running.server("--preload", model) as server:
            for interface, form in interfaces.WAYS:
                if model.startswith("pl-morph") and (interface == "spaCy" or form == "records"):
                    continue
                way = [sys.executable, interfaces.__file__, interface, form, model, server.url]
                cost = measure([*way, *folders.values()], server)
                *small, large = (float((folder / "seconds").read_text()) for folder in folders.values())
                megabytes = cost.megabytes if interface in ("Library", "spaCy") else cost.server_megabytes
                figures = [*(f"{1000 * each:.1f}" for each in small), f"{round(words / large, -3):,.0f}"]
                rows.append([f"`{model}`", interface, form, *figures, f"{megabytes:,.0f}"])
    headings = ["A sentence, ms", "1,000 words, ms", f"{given.words:,} words, words/s", "MB"]
    table(["Model", "Interface", "Input", *headings], *rows)


def peer(given: argparse.Namespace, scratch: Path) -> None:
    """The raw text is English novels, over and over."""
    corpus, source, text = given.corpora / "parseme" / "1.1" / "EN", scratch / "in.conllu", scratch / "in.txt"
    with xopen(next(corpus.glob("train.cupt*"))) as lines:
        crfsuite_peer.train(lines, scratch / "peer")
    words, tree_crf = english(given.corpora, source, WORDS), running.train_tree_crf(corpus, scratch)
    novels = [xopen(path).read() for path in sorted(given.corpora.glob("text/EN/*.txt*"))]
    text.write_text("\n\n".join(3 * novels), encoding="utf-8")
    theirs = [sys.executable, crfsuite_peer.__file__, scratch / "peer", source, scratch / "out"]
    with running.server("--model-folder", tree_crf, "--preload", "en,tree-crf") as server:
        trials = {
            "python-crfsuite": partial(measure, theirs),
            "`en`": tagging(source, "en", server),
            "A `tree-crf` model": tagging(source, "tree-crf", server),
            "`en`, with a private server": partial(
                measure, [BIN / "mwe-client", "tag", source, "-o", scratch / "out"]
            ),
            "`en`, from raw text": tagging(text, "en", server),
        }
        counts = [*[words] * 4, words_in(text, "en", server)]
        costs = in_turns(trials, given.runs, scratch)
    slowest = words / costs["python-crfsuite"].seconds
    table(
        ["File to file", "Words/s", "Ratio"],
        *(
            [name, rate(count, cost), f"{count / cost.seconds / slowest:.1f}"]
            for count, (name, cost) in zip(counts, costs.items(), strict=True)
        ),
    )


def words_in(source: Path, model: str, server: running.Server) -> int:
    with Client(server.url) as client:
        return client.tag_file(source, source.with_name("out"), model=model).words


def scaling(given: argparse.Namespace, scratch: Path) -> None:
    """The client is confined to the same cores as the server."""
    sources = {"en": scratch / "in.conllu", "pl-morph-fast": polish_text(given.corpora, scratch)}
    english(given.corpora, sources["en"], WORDS)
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
            slow, fast = (cost.seconds for cost in in_turns(trials, given.runs, scratch).values())
        rows.append([f"`{model}`", f"{slow:.1f}", f"{fast:.1f}", f"{slow / fast:.2f}"])
    table(["Seconds", "One core", "Two cores", "Ratio"], *rows)


def polish_text(corpora: Path, scratch: Path) -> Path:
    """No paragraph comes twice, and it has more distinct words than the server remembers analyses of."""
    text = running.raw_text(corpora / "nkjp1m" / "train.conllu.xz")
    (scratch / "in.txt").write_text(text, encoding="utf-8")
    return scratch / "in.txt"


def polish(given: argparse.Namespace, scratch: Path) -> None:
    """The server and the client share one core."""
    text, dag, one = polish_text(given.corpora, scratch), scratch / "in.dag", [min(os.sched_getaffinity(0))]
    with xopen(given.corpora / "nkjp1m" / "dev.input.dag.xz", "rb") as file:
        dag.write_bytes(10 * file.read())
    taggers = {"`pl-morph`": ("pl-morph", {}), "`pl-morph-fast`": ("pl-morph-fast", {})}
    if given.beside:
        taggers["`pl-morph` of 0.1.0"] = "pl-morph", running.packages_of(given.beside)
    rows = {name: [name] for name in taggers}
    with ExitStack() as stack:
        servers = {
            name: stack.enter_context(running.server("--preload", model, cores=one, **environment))
            for name, (model, environment) in taggers.items()
        }
        for source in (dag, text):
            trials = {
                name: tagging(source, model, servers[name], cores=one, **environment)
                for name, (model, environment) in taggers.items()
            }
            words = words_in(source, "pl-morph-fast", servers["`pl-morph-fast`"])
            for name, cost in in_turns(trials, given.runs, scratch).items():
                rows[name].append(rate(words, cost))
                if source == dag:
                    rows[name].append(f"{words / cost.seconds / CONCRAFT_WORDS_A_SECOND:.0f}")
    table(["Words/s on one core", "DAG to DAG", "Ratio to Concraft-pl", "Text to CoNLL-U"], *rows.values())


def start(given: argparse.Namespace, scratch: Path) -> None:
    def small(file: str, *options: str) -> list:
        return [BIN / "mwe-client", "tag", EXAMPLES / file, "-o", scratch / "out", *options]

    def first_run(command: list, **environment: str) -> Cost:
        return measure(command, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=scratch), **environment)

    english, polish, columns = small("english.conllu"), small("tekst.txt", "-m", "pl-morph"), []
    for environment in [{}, *([running.packages_of(given.beside)] if given.beside else [])]:
        with running.server("--preload", "en", **environment) as server:
            commands = {
                "A small file, private server": english,
                "The same for Polish text": polish,
                "A small file, running server": [*english, "--server", server.url],
                "`mwe-client --help`": [BIN / "mwe-client", "--help"],
            }
            trials = {name: partial(measure, command, **environment) for name, command in commands.items()}
            columns.append(in_turns(trials, max(3, given.runs), scratch))
        columns[-1]["The first run, with compiling"] = first_run(english, **environment)
        columns[-1]["The first run on Polish text"] = first_run(polish, **environment)
    table(
        ["Start-up, seconds", *["Now", "Version 0.1.0"][: len(columns)]],
        *([name, *(f"{costs[name].seconds:.2f}" for costs in columns)] for name in columns[0]),
    )


def other_commands(given: argparse.Namespace, scratch: Path) -> None:
    """Only times are kept, so it does not matter that training has test sentences."""
    sentences = running.read(*sorted(given.corpora.glob("parseme/1.1/HR/*.cupt*")))
    large, small, model = scratch / "large.cupt", scratch / "small.cupt", ["-o", scratch / "model", "--force"]
    words = {
        large: running.write(large, sentences, WORDS, 11),
        small: running.write(small, sentences, TRAINING_WORDS, 11),
    }
    commands = {
        "report": (large, ["-o", scratch / "report.html"]),
        "eval": (large, [large]),
        "check": (large, []),
        "train tree-crf": (small, model),
        "train combined": (small, model),
    }
    rows = []
    for name, (source, options) in commands.items():
        cost = measure([BIN / "mwe-models", *name.split(), source, *options])
        rows.append([f"`{name}`", f"{words[source]:,}", f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}"])
    table(["`mwe-models`", "Words", "Seconds", "MB"], *rows)


def main() -> None:
    parts = {part.__name__: part for part in (each_interface, peer, polish, scaling, start, other_commands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--models", nargs="+", choices=SENTENCES, default=list(SENTENCES))
    parser.add_argument("--words", type=int, default=WORDS, help="the largest size in each_interface")
    given = parser.parse_args()
    for name in given.only:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](given, Path(scratch))


if __name__ == "__main__":
    main()
