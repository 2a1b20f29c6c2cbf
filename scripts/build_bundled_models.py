"""Rebuild the bundled models and their cards.

    python scripts/build_bundled_models.py CORPORA

CORPORA has parseme/1.1/EN and parseme/1.1/PL. The test files give the cards' scores, and nothing else.
"""

import argparse
import textwrap
from pathlib import Path
from typing import NamedTuple

from mwe_models import kinds
from mwe_models.cli import app
from mwe_models.corpus.files import read_corpus
from mwe_models.scoring.parseme import mwe_based
from mwe_models.store import BUNDLED, MANIFEST, ModelFolder

LICENCE = "CC-BY-SA-4.0"


class Recipe(NamedTuple):
    language: str
    files: list[str]
    data: str
    credit: str
    data_licences: str


RECIPES = {
    "en": Recipe(
        "English",
        ["train.cupt.xz"],
        "The training file of the PARSEME 1.1 English corpus. Its sentences and trees are from the Universal"
        " Dependencies (UD) treebanks of English.",
        "PARSEME 1.1 English: MWEs annotated by Claire Bonial, Kristina Geeraert, John McCrae, Nathan"
        " Schneider, Clarissa Somers and Abigail Walsh, on the UD English Web Treebank, LinES and PUD",
        "MWE annotation: CC BY 4.0. English Web Treebank and LinES: CC BY-SA 4.0. PUD: CC BY-SA 3.0.",
    ),
    "pl": Recipe(
        "Polish",
        ["train.partial.cupt.xz", "dev.cupt.xz"],
        "From the PARSEME 1.1 Polish corpus, the training sentences that have an MWE, and all of dev, which"
        " also set the thresholds. The text is mostly from newspapers, and most of its trees are a parser's.",
        "PARSEME 1.1 Polish: MWEs annotated by Agata Savary, on the National Corpus of Polish, the Polish"
        " Coreference Corpus, and the Składnica treebank as converted by Alina Wróblewska",
        "MWE annotation: CC BY 4.0. Lemmas and tags: CC BY-SA 4.0 or GPL-3.0, by source."
        " Trees: CC BY-SA 4.0.",
    ),
}


def build(name: str, recipe: Recipe, corpora: Path) -> None:
    source, target = corpora / "parseme" / "1.1" / name.upper(), BUNDLED / name
    train, *dev = (str(source / file) for file in recipe.files)
    card = ["--language", name, "--licence", LICENCE, "--credit", recipe.credit]
    tuning = ["--dev", *dev, "--learn-from-dev"] if dev else []
    if app(["train", "tree-crf", train, *tuning, *card, "-o", str(target), "--force"], standalone_mode=False):
        raise SystemExit(1)

    folder, test = ModelFolder.open(target), read_corpus([source / "test.cupt.xz"])
    folder.manifest.scores["test"] = mwe_based(test.mwes, kinds.load(folder).tag(test.batch)).rates()
    (target / MANIFEST).write_text(folder.manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
    (target / "README.md").write_text(model_card(name, recipe, folder), encoding="utf-8")


def model_card(name: str, recipe: Recipe, folder: ModelFolder) -> str:
    manifest = folder.manifest
    sets = {
        "test": "PARSEME 1.1 test",
        "dev": "Held-out folds, which tuned the threshold",
        "dev_without_trees": "The same folds, without trees",
    }
    rows = [
        f"| {title} | " + " | ".join(f"{100 * rate:.1f}" for rate in manifest.scores[key].values()) + " |"
        for key, title in sets.items()
    ]
    sections = {
        f"# `{name}`: verbal MWEs in {recipe.language}": (
            "A tree CRF, with a sequential CRF for sentences that have no tree. It finds"
            f" {', '.join(manifest.labels)}, and expects Universal Dependencies lemmas, tags and relations."
        ),
        "## Data": recipe.data,
        "## Credit": f"{recipe.credit}.",
        "## Licence": (
            f"The weights are under {LICENCE}. They hold hashes of words, and no sentence."
            f" The data's own licences are these. {recipe.data_licences}"
        ),
    }
    prose = "".join(f"{heading}\n\n{textwrap.fill(text, 110)}\n\n" for heading, text in sections.items())
    table = "\n".join(["| MWE-based | Precision | Recall | F1 |", "|---|---|---|---|", *rows])
    return f"{prose}## Scores\n\n{table}\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    corpora = parser.parse_args().corpora
    for name, recipe in RECIPES.items():
        build(name, recipe, corpora)
