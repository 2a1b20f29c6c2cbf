"""How many of `mwe-models check`'s first findings are marks that were removed from a corpus.

    python benchmarks/checking.py CORPORA

The other findings count as wrong, though many are the corpus's own mistakes.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np

from mwe_models.checking.consistency import findings_of
from mwe_models.corpus.files import Corpus, read_corpus
from tables import table

REMOVED_SHARE, FIRST_FINDINGS, SEEDS = 0.05, 50, 3
CORPORA = {
    "PL 1.1": ["1.1/PL/train.partial.cupt.xz", "1.1/PL/dev.cupt.xz"],
    "DE 1.1": ["1.1/DE/train.partial.cupt.xz", "1.1/DE/dev.cupt.xz"],
    "FR 1.1": ["1.1/FR/train.partial.cupt.xz", "1.1/FR/dev.cupt.xz"],
    "IT 1.1": ["1.1/IT/train.partial.cupt.xz", "1.1/IT/dev.cupt.xz"],
    "FA 1.1": ["1.1/FA/train.cupt.xz", "1.1/FA/dev.cupt.xz"],
    "HR 1.1": ["1.1/HR/train.cupt.xz", "1.1/HR/dev.cupt.xz"],
    "BG 1.0, bare words": ["1.0/BG/train.parsemetsv.xz"],
    "EN 1.1": ["1.1/EN/train.cupt.xz"],
}


def removed_and_found(corpus: Corpus, seed: int) -> tuple[int, int]:
    order = np.random.default_rng(seed).permutation(len(corpus.mwes))
    removed = {corpus.mwes[at][:2] for at in order[: round(REMOVED_SHARE * len(order))]}
    findings = findings_of(replace(corpus, mwes=[mwe for mwe in corpus.mwes if mwe[:2] not in removed]))
    return len(removed), sum(finding.mwe[:2] in removed for finding in findings[:FIRST_FINDINGS])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    folder, rows = parser.parse_args().corpora / "parseme", []
    for name, files in CORPORA.items():
        corpus = read_corpus([folder / file for file in files])
        removed, found = zip(*(removed_and_found(corpus, seed) for seed in range(SEEDS)), strict=True)
        rows.append([name, f"{len(corpus.mwes):,}", f"{removed[0]}", f"{mean(found):.0f}"])
    table(["Corpus", "MWEs", "Removed", f"Among the first {FIRST_FINDINGS}"], *rows)
