"""The speed of MUMULS, and how well it uses its device.

    python benchmarks/neural_speed.py CORPORA [--device cuda] [--beside CHECKOUT] [--only speed ...]

The text is the PARSEME 1.0 Bulgarian corpus. Training takes its train file, and `bg-mumuls` its test file.
`--beside` names a checkout of another commit, which is measured in turns with this one.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import get_type_hints

import httpx
import numpy as np
import psutil

import running
from mwe_models import kinds
from mwe_models.corpus.files import read_corpus
from mwe_models.neural.tagger import BATCH_TOKENS
from mwe_models.neural.training import Trainer
from mwe_models.store import BUNDLED, ModelFolder
from tables import table

# Only now, since the product sets up how torch's threads wait.
import torch  # isort: skip

MODEL, SECONDS = "bg-mumuls", 3
Figures = dict[str, float]
# Some work, its words, and the network that does it.
Job = tuple[Callable[[], object], int, torch.nn.Module]


def seconds_of(work: Callable[[], object]) -> float:
    """The median over some seconds, after one run."""
    work()
    times: list[float] = []
    while sum(times) < SECONDS:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def counts(name: str, work: Callable[[], object], words: int, network: torch.nn.Module) -> Figures:
    """`work` must end by waiting for the device."""
    places = []
    work()
    network.output.register_forward_hook(lambda _, given, scores: places.append(scores[..., 0].numel()))
    with torch.profiler.profile() as profiler:
        work()
    operations = sum(event.count for event in profiler.key_averages() if event.key.startswith("aten::"))
    return {
        f"{name} as on a GPU, torch operations per 1,000 words": 1000 * operations / words,
        f"{name} as on a GPU, padding, %": 100 * (sum(places) / words - 1),
    }


def steps_of(folder: Path, device: str, settings_for: str, most: int) -> Job:
    """The first steps of an epoch, of the size that a device gets by default."""
    corpus = read_corpus([folder / "train.parsemetsv.xz"])
    # Commits name the class differently.
    defaults = get_type_hints(Trainer.__init__)["settings"]()
    fitter = Trainer(corpus, np.zeros(corpus.batch.sentence_count, bool), defaults, device).fitter
    if hasattr(fitter, "schedule"):
        fitter.schedule = fitter.schedule.of(defaults, settings_for, fitter.pass_tokens)
        fitter.budget.max_tokens = fitter.schedule.batch_tokens
    batches = fitter._batches(np.random.default_rng(0))[:most]
    fitter.network.train()
    words = int(fitter.tokens.lengths[np.concatenate(batches)].sum())
    return lambda: [fitter.step(some, 0.01) for some in batches][-1].item(), words, fitter.network


def tags_of(folder: Path, device: str) -> Job:
    """In one process, from words that have been read to MWEs with confidences."""
    tagger = kinds.load_mwe_tagger(ModelFolder.open(BUNDLED / MODEL), device)
    batch = read_corpus([folder / "test.parsemetsv.xz"]).batch
    return lambda: tagger.tag(batch), batch.word_count, tagger.network


def speed(folder: Path, device: str) -> Figures:
    jobs = {"Training": steps_of(folder, device, device, 40), "Tagging": tags_of(folder, device)}
    return {f"{name}, words/s": words / seconds_of(work) for name, (work, words, _) in jobs.items()}


def operations(folder: Path, device: str) -> Figures:
    """With the batches that a GPU would get, on any device."""
    BATCH_TOKENS["cpu"] = BATCH_TOKENS["cuda"]
    return counts("Training", *steps_of(folder, device, "cuda", 20)) | counts(
        "Tagging", *tags_of(folder, device)
    )


def serving(folder: Path, device: str) -> Figures:
    """Through a running server. For a GPU it has `--device auto`. The first runs start its workers."""
    corpus = read_corpus([folder / "test.parsemetsv.xz"]).batch
    forms = corpus.form.strings()
    sentences = [forms[start:stop] for start, stop in corpus.spans()]
    text = "".join(
        "".join(f"{number}\t{form}" + "\t_" * 8 + "\n" for number, form in enumerate(words, 1)) + "\n"
        for words in sentences
    )
    options = "--preload", MODEL, "--log-level", "error", "--device", "cpu" if device == "cpu" else "auto"
    with tempfile.TemporaryDirectory() as work, running.server(*options) as server:
        with httpx.Client(base_url=server.url, trust_env=False) as http:
            bodies = [
                {"model": MODEL, "sentences": [{"words": [{"form": form} for form in words]}]}
                for words in sentences[:100]
            ]
            alone = seconds_of(
                lambda: [http.post("/v1/tag", json=body).raise_for_status() for body in bodies]
            )

        source, target = Path(work, "in.conllu"), Path(work, "out.cupt")
        command = [
            running.BIN / "mwe-client",
            "tag",
            source,
            "-m",
            MODEL,
            "--server",
            server.url,
            "-o",
            target,
        ]
        copies, speeds = 4, []
        for _ in range(2 if device == "cpu" else 4):
            source.write_text(text * copies, encoding="utf-8")
            target.unlink(missing_ok=True)
            speeds.append(copies * corpus.word_count / running.measure(command).seconds)
            # The next run is to take about twice the time of a measurement.
            copies = max(round(2 * SECONDS * speeds[-1] / corpus.word_count), 1)
        processes, megabytes = [server.processes[0], *server.processes[0].children()], 0.0
        for process in processes:
            with suppress(psutil.Error):
                megabytes += process.memory_full_info().pss / 1e6
    return {
        "File to file, words/s": speeds[-1],
        "The server's memory then, MB": megabytes,
        "One sentence over HTTP, ms": 1000 * alone / len(bodies),
    }


PARTS = {part.__name__: part for part in (speed, operations, serving)}


def measured(part: str, corpora: Path, device: str, checkout: Path) -> Figures:
    """In a process of its own, which has that checkout's packages."""
    command = [sys.executable, __file__, corpora, "--device", device, "--measure", part]
    # As this process was started, before the product set its own defaults.
    environment = psutil.Process().environ() | running.packages_of(checkout)
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--turns", type=int, default=1, help="Give the median of so many.")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--measure", choices=PARTS, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.measure:
        print(json.dumps(PARTS[given.measure](given.corpora / "parseme/1.0/BG", given.device)))
        return

    checkouts, rows = [Path(__file__).parents[1], *filter(None, [given.beside])], []
    for part in given.only:
        turns = [
            [measured(part, given.corpora, given.device, each) for each in checkouts]
            for _ in range(given.turns if part == "speed" else 1)
        ]
        ours, *others = (
            {name: median(each[name] for each in runs) for name in runs[0]}
            for runs in zip(*turns, strict=True)
        )
        for name, figure in ours.items():
            beside = [
                cell for theirs in others for cell in (shown(theirs[name]), f"{figure / theirs[name]:.3g}")
            ]
            rows.append([name, shown(figure), *beside])
    place = torch.cuda.get_device_name() if given.device == "cuda" else f"{torch.get_num_threads()} threads"
    table([place, "Now", *([given.beside.name, "Ratio"] if given.beside else [])], *rows)


def shown(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.1f}"


if __name__ == "__main__":
    main()
