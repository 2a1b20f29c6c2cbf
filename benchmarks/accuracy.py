"""MWE-based F1 of the tree CRF on PARSEME 1.1, beside the figures to beat.

    python benchmarks/accuracy.py CORPORA [--on dev] [--languages EN HR] [training options]

On test, each model learns from train and dev. To compare settings use `--on dev`, which never reads a test
file: it reports the held-out scores of training, from dev or else from folds of train.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np

from mwe_models import kinds
from mwe_models.corpus.batch import Column, Mwe
from mwe_models.corpus.files import read_corpus
from mwe_models.scoring.parseme import mwe_based
from mwe_models.store import ModelFolder

# The others have only the training sentences that contain an MWE.
WHOLE = ["EN", "FA", "HI", "HR"]
LANGUAGES = [*WHOLE, "PL", "DE", "FR", "IT"]
TRAVERSAL = {"FA": 65.26, "HR": 55.30, "PL": 66.96, "DE": 43.06, "FR": 56.19, "IT": 49.20}
CRFSUITE_CHAIN = {"EN": 30.0, "FA": 73.3, "HI": 71.8, "HR": 43.6}


def train(corpus: Path, target: Path, options: list[str], *, learn_from_dev: bool) -> ModelFolder:
    command = [Path(sys.executable).with_name("mwe-models"), "train", "tree-crf", "-o", target, *options]
    command += corpus.glob("train*.cupt*")
    for dev in corpus.glob("dev.cupt*"):
        command += ["--dev", dev, *["--learn-from-dev"] * learn_from_dev]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return ModelFolder.open(target)


def calibration_error(gold: list[Mwe], found: list[Mwe]) -> float:
    """The gap between confidence and precision, averaged over ten bins. The category must be right too."""
    truth = {mwe[:3] for mwe in gold}
    confidences = np.array([mwe.confidence for mwe in found])
    excess = confidences - [mwe[:3] in truth for mwe in found]
    return np.abs(np.bincount(np.minimum(confidences * 10, 9).astype(int), excess)).sum() / len(found)


def on_test(corpus: Path, model: ModelFolder) -> dict[str, float]:
    test, tagger = read_corpus(list(corpus.glob("test.cupt*"))), kinds.load_mwe_tagger(model)
    treeless = replace(test.batch, has_tree=np.zeros_like(test.batch.has_tree))
    bare = replace(treeless, lemma=Column.blank(treeless.word_count), upos=Column.blank(treeless.word_count))
    found = tagger.tag(test.batch)
    score = mwe_based(test.mwes, found)
    return {
        "P": 100 * score.precision,
        "R": 100 * score.recall,
        "F1": 100 * score.f1,
        "F1, no trees": 100 * mwe_based(test.mwes, tagger.tag(treeless)).f1,
        "F1, forms only": 100 * mwe_based(test.mwes, tagger.tag(bare)).f1,
        "Calibration error, %": 100 * calibration_error(test.mwes, found),
    }


def on_dev(model: ModelFolder) -> dict[str, float]:
    scores = model.manifest.scores
    return {"F1": 100 * scores["dev"]["f1"], "F1, no trees": 100 * scores["dev_without_trees"]["f1"]}


def print_row(name: str, cells: list[float | None]) -> None:
    print(f"| {name} | {' | '.join('' if cell is None else f'{cell:.1f}' for cell in cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--on", choices=["test", "dev"], default="test")
    parser.add_argument("--languages", nargs="+", default=LANGUAGES)
    arguments, options = parser.parse_known_args()

    rows: dict[str, dict[str, float | None]] = {}
    for language in arguments.languages:
        corpus = arguments.corpora / "parseme" / "1.1" / language
        with tempfile.TemporaryDirectory() as scratch:
            model = train(corpus, Path(scratch), options, learn_from_dev=arguments.on == "test")
            if arguments.on == "test":
                others = {
                    "TRAVERSAL": TRAVERSAL.get(language),
                    "CRFsuite chain": CRFSUITE_CHAIN.get(language),
                }
                row = on_test(corpus, model) | others
            else:
                row = on_dev(model)
        if not rows:
            print(f"| | {' | '.join(row)} |\n|---{'|---' * len(row)}|")
        rows[language] = row
        print_row(language, list(row.values()))
    for name, group in ((f"Mean of {', '.join(WHOLE)}", WHOLE), ("Mean of all", list(rows))):
        if set(group) <= set(rows):
            columns = zip(*(rows[language].values() for language in group), strict=True)
            print_row(name, [None if None in column else mean(column) for column in columns])


if __name__ == "__main__":
    main()
