"""Words a second of MUMULS, in batches and one sentence at a time.

    python benchmarks/neural_speed.py CORPORA [--device cuda] [--pretrained FacebookAI/xlm-roberta-base]

The text is the PARSEME 1.0 Bulgarian training file. Tagging includes decoding and confidences, and is with
`bg-mumuls`, or else with the encoder as the timed steps leave it.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from mwe_models import kinds
from mwe_models.corpus.files import read_corpus
from mwe_models.jit import Ints
from mwe_models.mwe.choice import most_probable
from mwe_models.neural.batching import by_length
from mwe_models.neural.settings import PRETRAINED, Device, NeuralSettings
from mwe_models.neural.training import Trainer
from mwe_models.store import BUNDLED, ModelFolder
from tables import table


def wait_for_gpu() -> None:
    if torch.cuda.is_available():
        torch.cuda.synchronize()


def seconds(work: Callable[[Ints], object], batches: list[Ints]) -> float:
    work(batches[0])
    wait_for_gpu()
    started = time.perf_counter()
    for sentences in batches:
        work(sentences)
    wait_for_gpu()
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--device", type=Device, default=Device.CPU)
    parser.add_argument("--pretrained")
    parser.add_argument("--sentences", type=int, default=1000)
    arguments = parser.parse_args()

    corpus = read_corpus([arguments.corpora / "parseme/1.0/BG/train.parsemetsv.xz"])
    settings = replace(PRETRAINED, body=arguments.pretrained) if arguments.pretrained else NeuralSettings()
    trainer = Trainer(corpus, np.zeros(corpus.batch.sentence_count, bool), settings, arguments.device)
    tagger = trainer.tagger
    if not arguments.pretrained:
        tagger = kinds.load_mwe_tagger(ModelFolder.open(BUNDLED / "bg-mumuls"), arguments.device)
    sentences, tokens = trainer.taught[: arguments.sentences], tagger.network.body.read(corpus.batch)
    words = np.diff(corpus.batch.starts)[sentences].sum()

    jobs = {
        "Training": (
            lambda some: trainer.fitter.step(some, averaging=0.01),
            by_length(sentences, trainer.tokens.lengths, settings.batch_tokens),
        ),
        "Tagging": (lambda some: most_probable(tagger.candidates(tokens, some)), [sentences]),
    }
    rows = []
    for name, (work, batches) in jobs.items():
        batched, alone = (words / seconds(work, each) for each in (batches, list(sentences[:, None])))
        rows.append([name, f"{batched:,.0f}", f"{alone:,.0f}", f"{batched / alone:.1f}"])
    place = torch.cuda.get_device_name() if tagger.device == "cuda" else f"{torch.get_num_threads()} threads"
    table([f"Words/s, {place}", "In batches", "One at a time", "Ratio"], *rows)


if __name__ == "__main__":
    main()
