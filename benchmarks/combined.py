"""The combined identifier beside the published records.

    python benchmarks/combined.py CORPORA MODELS [--only PART...]

Every model learns from train and dev with the default settings, and is kept in the folder MODELS.
`components` reads no test file, and is the part to compare designs by.
"""

import subprocess
import sys
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import mean

import numpy as np

import mwe_client
import running
from accuracy import calibration_error
from mwe_models import kinds
from mwe_models.combined.design import View
from mwe_models.combined.training import CombinedSettings, Trainer
from mwe_models.corpus.batch import Batch, Column, Mwe
from mwe_models.corpus.files import Corpus, read_corpus
from mwe_models.scoring.parseme import Score, mwe_based, report
from mwe_models.store import ModelFolder
from parts import Folders, run_parts
from raw_text import score_from_text
from tables import table

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from own_data import lexicons_of

# The better of two prototypes, and the best published figure that we know of.
RECORDS = {
    "1.1/EN": (39.0, 41.9),
    "1.1/FA": (79.3, 80.0),
    "1.1/HI": (80.6, 73.0),
    "1.1/HR": (66.2, 57.4),
    "1.2/GA": (33.2, 30.58),
    "1.1/PL": (79.9, 66.96),
    "1.1/DE": (58.3, 59.0),
    "1.1/FR": (72.4, 71.0),
    "1.1/IT": (67.2, 59.3),
}
TREEBANKS = {"1.1/EN": ["ud/en-ewt/train.conllu.xz"]}
WINNERS = {
    "1.0/BG": 61.27,
    "1.0/CS": 71.67,
    "1.0/DE": 41.10,
    "1.0/FA": 86.64,
    "1.0/LT": 28.35,
    "1.0/PL": 69.09,
    "1.0/SL": 43.22,
}
# The CRFs, and whether there is a lexicon.
COMPONENTS = {
    "Lexicon": ([], True),
    "Tree CRF": ([View.TREES], False),
    "Sequential CRF": ([View.TAGS], False),
    "Both CRFs": ([View.TREES, View.TAGS], False),
    "Lexicon and tree CRF": ([View.TREES], True),
    "Lexicon and sequential CRF": ([View.TAGS], True),
    "All three": ([View.TREES, View.TAGS], True),
}
TERNARY = ["exists", "upos parent.upos sibling.upos", "relation sibling.relation"]


class Runs(Folders):
    def model(self, corpus: str, *, with_lexicons: bool = False) -> ModelFolder:
        lexicons = lexicons_of(corpus[-2:].lower(), self.corpora.parent) * with_lexicons
        target = self.models / (corpus.replace("/", "_") + "_lexicons" * bool(lexicons))
        if not target.exists():
            command = [running.BIN / "mwe-models", "train", "combined", *self.files(corpus, "train", "dev")]
            command += [f"--treebank={self.corpora.parent / path}" for path in TREEBANKS.get(corpus, ())]
            command += [f"--lexicon={path}" for path in lexicons]
            subprocess.run([*command, "-o", target, "--language", corpus[-2:].lower()], check=True)
        return ModelFolder.open(target)

    @cache  # noqa: B019
    def test(self, corpus: str) -> Corpus:
        return read_corpus(self.files(corpus, "test"))

    def found(self, corpus: str, batch: Batch | None = None, *, with_lexicons: bool = False) -> list[Mwe]:
        model = self.model(corpus, with_lexicons=with_lexicons)
        return kinds.load_mwe_tagger(model).tag(batch or self.test(corpus).batch)

    def score(self, corpus: str, batch: Batch | None = None) -> Score:
        return mwe_based(self.test(corpus).mwes, self.found(corpus, batch))


def by_language(headings: list[str], rows: dict[str, list[float]]) -> None:
    rows = rows | {"Mean": list(map(mean, zip(*rows.values(), strict=True)))}
    table(headings, *([name.split("/")[-1], *(f"{cell:.1f}" for cell in row)] for name, row in rows.items()))


def percentages(score: Score) -> list[float]:
    return [100 * rate for rate in (score.precision, score.recall, score.f1)]


def records(runs: Runs) -> None:
    rows = {}
    for corpus, others in RECORDS.items():
        test, train = runs.test(corpus), read_corpus(runs.files(corpus, "train", "dev"))
        lines = {
            line.name: line.mwe_based for line in report(test.batch, test.mwes, runs.found(corpus), train)
        }
        seen, unseen, whole = lines["Seen-in-train"], lines["Unseen-in-train"], lines["Global"]
        rows[corpus] = [
            *percentages(whole),
            100 * seen.f1,
            100 * unseen.f1,
            100 * unseen.gold / whole.gold,
            *others,
        ]
    by_language(["", "P", "R", "F1", "F1, seen", "F1, unseen", "Unseen, %", "Prototype", "Published"], rows)


def lexicons(runs: Runs) -> None:
    rows = {}
    for corpus in RECORDS:
        test, train = runs.test(corpus), read_corpus(runs.files(corpus, "train", "dev"))
        rows[corpus] = []
        for with_lexicons in (False, True):
            found = runs.found(corpus, with_lexicons=with_lexicons)
            lines = {line.name: line.mwe_based for line in report(test.batch, test.mwes, found, train)}
            rows[corpus] += [100 * lines[name].f1 for name in ("Global", "Unseen-in-train")]
    by_language(["F1", "The corpus alone", "Unseen", "With lexicons", "Unseen"], rows)


def inputs(runs: Runs) -> None:
    rows = {}
    with mwe_client.local(model_folders=[runs.model(corpus).path for corpus in RECORDS]) as client:
        for corpus in RECORDS:
            whole = runs.test(corpus).batch
            treeless, blank = (
                replace(whole, has_tree=np.zeros_like(whole.has_tree)),
                Column.blank(whole.word_count),
            )
            scores = [
                runs.score(corpus, each)
                for each in (whole, treeless, replace(treeless, lemma=blank, upos=blank))
            ]
            from_text = partial(
                score_from_text, client, runs.model(corpus).path.name, *runs.files(corpus, "test")
            )
            scores.append(from_text(mend=corpus == "1.1/IT"))
            if corpus == "1.1/IT":
                unmended = 100 * from_text().f1
            rows[corpus] = [100 * score.f1 for score in scores]
    by_language(["F1 from", "Trees", "Lemmas and tags", "Words", "Raw text"], rows)
    print(f"From the Italian file's spacing as it stands: {unmended:.1f}\n")


def edition_1_0(runs: Runs) -> None:
    rows = {corpus: [*percentages(runs.score(corpus)), winner] for corpus, winner in WINNERS.items()}
    by_language(["Edition 1.0", "P", "R", "F1", "Winner"], rows)


def calibration(runs: Runs) -> None:
    def error(corpora: list[str], *, with_lexicons: bool = False) -> str:
        def pooled(mwes: dict[str, list[Mwe]]) -> list[Mwe]:
            return [
                mwe._replace(sentence=(name, mwe.sentence), category="")
                for name in mwes
                for mwe in mwes[name]
            ]

        gold, found = (
            {name: runs.test(name).mwes for name in corpora},
            {name: runs.found(name, with_lexicons=with_lexicons) for name in corpora},
        )
        return f"{calibration_error(pooled(gold), pooled(found)):.3f}"

    singly = {corpus: error([corpus]) for corpus in RECORDS | WINNERS}
    worst = max(singly, key=singly.__getitem__)
    table(
        ["Test sets", "Expected calibration error"],
        ["All 16 together", error(list(singly))],
        ["Editions 1.1 and 1.2 together", error(list(RECORDS))],
        ["The same, with lexicons", error(list(RECORDS), with_lexicons=True)],
        [f"The worst, {worst.replace('/', ' ')}", singly[worst]],
    )


def components(runs: Runs) -> None:
    """Each under a classifier of its own, on the held-out folds of train and dev."""
    rows: dict[str, list[float]] = {name: [] for name in [*COMPONENTS, "All three, with ternary factors"]}
    for name in RECORDS:
        corpus = read_corpus(runs.files(name, "train", "dev"))
        trainer = Trainer(corpus, np.zeros(corpus.batch.sentence_count, np.bool_), CombinedSettings())
        trainer.fit_crfs([View.TREES, View.TAGS])
        judged = [
            trainer.fit_view(View.TREES, crfs, with_lexicon=lexicon) for crfs, lexicon in COMPONENTS.values()
        ]
        trainer.designs[View.TREES].crf.templates["ternary"] = TERNARY
        trainer.fit_crfs([View.TREES])
        judged.append(trainer.fit_view(View.TREES, [View.TREES, View.TAGS]))
        for row, each in zip(rows.values(), judged, strict=True):
            row.append(100 * each.score.f1)
    table(
        ["F1 on held-out folds", *(name[-2:] for name in RECORDS), "Mean"],
        *([name, *(f"{cell:.1f}" for cell in [*row, mean(row)])] for name, row in rows.items()),
    )


if __name__ == "__main__":
    run_parts(__doc__, Runs, records, lexicons, inputs, edition_1_0, calibration, components)
