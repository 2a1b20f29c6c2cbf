"""MUMULS beside its paper and the published records.

    python benchmarks/neural.py CORPORA MODELS [--only tables edition_1_0 pretrained settings oracles]

Training takes hours on a CPU. The models are kept in the folder MODELS, and a run goes on where it stopped.
Dev sets, or held-out parts of train, stop and tune the models; test files only score them.
"""

import subprocess
from functools import cache

from accuracy import calibration_error
from mwe_models import kinds
from mwe_models.corpus.files import read_corpus
from mwe_models.neural.settings import Labels
from mwe_models.neural.training import oracle
from mwe_models.scoring.parseme import mwe_based, token_based
from mwe_models.store import ModelFolder
from parts import Folders, run_parts
from running import BIN
from tables import table

# Each with the paper's MWE-based and token-based F1 on Czech.
EMBEDDINGS = {
    "--embedding word": (42, 57),
    "--embedding char-gru --pooling average": (59, 69),
    "--embedding char-lstm --pooling average": (59, 69),
    "--embedding char-gru --pooling max": (64, 73),
    "--embedding char-lstm --pooling max": (65, 73),
    "--widest-filter 5 --pooling average": (58, 68),
    "--widest-filter 6 --pooling average": (58, 68),
    "--widest-filter 5 --pooling max": (69, 78),
    "--widest-filter 6 --pooling max": (69, 78),
}
ENCODERS = {
    "--encoder bilstm --classifier softmax": (69, 78),
    "--encoder bilstm --classifier crf": (73, 78),
    "--encoder convolution --classifier softmax": (55, 71),
    "--encoder convolution --classifier crf": (59, 72),
    "--no-distance-bias --classifier softmax": (70, 78),
    "--no-distance-bias --classifier crf": (74, 79),
}
# The paper's MWE-based F1, and the shared task's winner's.
EDITION_1_0 = {"BG": (50, 61.3), "LT": (19, 28.4), "DE": (33, 41.1), "SL": (32, 43.2), "CS": (67, 71.7)}
RECORDS = {"1.2/GA": 30.07, "1.1/EN": 41.9}
SETTINGS = ["", "--labels paper", "--labels paper --no-distance-bias --classifier crf"]


class Runs(Folders):
    def train(self, corpus: str, options: str, *, learn_from_dev: bool = False) -> ModelFolder:
        target = self.models / "_".join(f"{corpus} {options}".replace("/", " ").replace("--", "").split())
        if not target.exists():
            command = [BIN / "mwe-models", "train", "mumuls", *self.files(corpus, "train"), "-o", target]
            for dev in self.files(corpus, "dev"):
                command += [dev] if learn_from_dev else ["--dev", dev]
            subprocess.run([*command, *options.split()], check=True)
        return ModelFolder.open(target)

    @cache  # noqa: B019
    def scores(self, corpus: str, options: str, *, learn_from_dev: bool = False) -> dict[str, str]:
        model = self.train(corpus, options, learn_from_dev=learn_from_dev)
        test = read_corpus(self.files(corpus, "test"))
        found = kinds.load_mwe_tagger(model).tag(test.batch)
        score = mwe_based(test.mwes, found)
        shares = {
            "P": score.precision,
            "R": score.recall,
            "F1": score.f1,
            "Token F1": token_based(test.mwes, found).f1,
            "Calibration error, %": calibration_error(test.mwes, found),
        }
        return {name: f"{100 * share:.1f}" for name, share in shares.items()}


def tables(runs: Runs) -> None:
    """With the paper's labels and positions. Its Table 1 ends with the model that starts Table 2."""
    for title, rows, others in (
        ("Embeddings", EMBEDDINGS, "--encoder bilstm --classifier softmax"),
        ("Encoders and classifiers", ENCODERS, ""),
    ):
        lines = []
        for options, papers in rows.items():
            whole = f"--labels paper {options} {others}".replace("--widest-filter 6 --pooling max", "")
            scores = runs.scores("1.1/FA", " ".join(whole.split()))
            lines.append([f"`{options}`", scores["F1"], scores["Token F1"], "{} / {}".format(*papers)])
        table([title, "F1", "Token F1", "Paper, on Czech"], *lines)


def edition_1_0(runs: Runs) -> None:
    rows = {language: runs.scores(f"1.0/{language}", "") for language in EDITION_1_0}
    table(
        ["Edition 1.0", *rows["BG"], "Paper", "Winner"],
        *([name, *scores.values(), *map(str, EDITION_1_0[name])] for name, scores in rows.items()),
    )


def pretrained(runs: Runs) -> None:
    options = "--pretrained FacebookAI/xlm-roberta-base"
    rows = {corpus: runs.scores(corpus, options, learn_from_dev=True) for corpus in RECORDS}
    table(
        ["XLM-RoBERTa", *rows["1.1/EN"], "Best published"],
        *([name.replace("/", " "), *scores.values(), str(RECORDS[name])] for name, scores in rows.items()),
    )


def settings(runs: Runs) -> None:
    """Our two departures from the paper, undone in turn. No test file is read."""
    corpora = ["1.1/FA", "1.0/DE"]
    table(
        ["F1 on dev", *(corpus.replace("/", " ") for corpus in corpora)],
        *(
            [
                f"`{options}`" if options else "Default",
                *(f"{100 * runs.train(each, options).manifest.scores['dev']['f1']:.1f}" for each in corpora),
            ]
            for options in SETTINGS
        ),
    )


def oracles(runs: Runs) -> None:
    names = [*(f"1.0/{language}" for language in EDITION_1_0), "1.1/FA", *RECORDS]
    corpora = [read_corpus(runs.files(name, "train")) for name in names]
    table(
        ["Oracle F1 on train", *(name.replace("/", " ") for name in names)],
        *(
            [f"`{kind}`", *(f"{100 * oracle(kind, each.batch.starts, each.mwes).f1:.1f}" for each in corpora)]
            for kind in Labels
        ),
    )


if __name__ == "__main__":
    run_parts(__doc__, Runs, tables, edition_1_0, pretrained, settings, oracles)
