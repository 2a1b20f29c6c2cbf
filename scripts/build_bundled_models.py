"""Rebuild the bundled models, those of the non-commercial package, and their cards.

    python scripts/build_bundled_models.py CORPORA [NAME...]

CORPORA has parseme/, ud/, streusle/, text/, lexicons/ and nkjp1m/. The test files give the cards' scores, and
nothing else.
"""

import argparse
import tempfile
import textwrap
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mwe_models import kinds
from mwe_models.cli import app
from mwe_models.corpus.files import Texts, read_corpus
from mwe_models.polish.corpora import read_source, score_on
from mwe_models.scoring.parseme import Score, mwe_based
from mwe_models.store import BUNDLED, MANIFEST, Manifest, ModelFolder
from own_data import DATA, english_corpora, lexicons_of, with_coarse_tags, without_subjects

NONCOMMERCIAL = Path(__file__).parents[1] / "models/noncommercial/mwe_noncommercial"


class Recipe(NamedTuple):
    title: str
    corpus: str
    train: Sequence[str]
    licence: str
    data: str
    credit: str
    data_licences: str
    kind: str = "combined"
    test: str | None = None
    summary: str | None = None
    # Options whose values are paths in CORPORA. A `combined` model also gets its language's lexicons.
    options: Sequence[str] = ()
    # Further options, as they stand.
    settings: Sequence[str] = ()


RECIPES = {
    name: Recipe(**fields)
    for name, fields in tomllib.loads((DATA / "models.toml").read_text("utf-8")).items()
}
SCORED_ON = {
    "combined": {
        "test": "MWEs, the edition's test file",
        "dev": "MWEs, held-out folds",
        "dev_without_trees": "The same folds, without trees",
        "dev_forms_only": "The same folds, from forms alone",
    },
    "mumuls": {"test": "MWEs, PARSEME 1.0 test", "dev": "MWEs, the part of train that was held out"},
    "dag-crf": {
        "test": "Whole tags, test with gold words",
        "test_lemmas": "Lemmas, test with gold words",
        "dev": "Whole tags, dev with gold words",
        "dev_lemmas": "Lemmas, dev with gold words",
        "fast_test": "Whole tags without the network, test with gold words",
        "fast_test_lemmas": "Lemmas without the network, test with gold words",
    },
}


def build(name: str, recipe: Recipe, corpora: Path, scratch: Path) -> None:
    source, target = corpora / recipe.corpus, (NONCOMMERCIAL if "-NC" in recipe.licence else BUNDLED) / name
    files = [source / each for each in recipe.train]
    if name == "sl":
        files = [with_coarse_tags(path, scratch) for path in files]
    command = ["train", recipe.kind, *files, "-o", target, "--force", "--language", name.partition("-")[0]]
    command += ["--licence", recipe.licence, "--credit", " ".join(recipe.credit.split())]
    command += [option.replace("=", f"={corpora}/") for option in recipe.options] + [*recipe.settings]
    command += [f"--lexicon={path}" for path in lexicons_of(name, corpora)]
    if name == "en":
        command += [f"--secondary={path}" for path in english_corpora(corpora, scratch)]
        command += [f"--treebank={without_subjects(corpora, scratch)}"]
    if app(list(map(str, command)), standalone_mode=False):
        raise SystemExit(1)

    write_card(name, recipe, target, source)


def write_card(name: str, recipe: Recipe, target: Path, source: Path) -> None:
    folder = ModelFolder.open(target)
    if recipe.test:
        scores = scores_on_test(folder, source / recipe.test)
        if kinds.NETWORK in folder.manifest.settings:
            fast = scores_on_test(folder.without(kinds.NETWORK, kinds.FAST), source / recipe.test)
            scores |= {f"{kinds.FAST}_{key}": score for key, score in fast.items()}
        folder.manifest.scores |= {key: score.rates() for key, score in scores.items()}
    (target / MANIFEST).write_text(folder.manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
    (target / "README.md").write_text(model_card(name, recipe, folder), encoding="utf-8")


def scores_on_test(folder: ModelFolder, test: Path) -> dict[str, Score]:
    if not kinds.kind_of(folder).finds_mwes:
        scores = score_on(kinds.load_morph_tagger(folder), read_source(test, Texts(), None))
        return {"test": scores["tags"], "test_lemmas": scores["lemmas"]}
    corpus = read_corpus([test])
    return {"test": mwe_based(corpus.mwes, kinds.load_mwe_tagger(folder).tag(corpus.batch))}


def summary_of(manifest: Manifest) -> str:
    """Of a `combined` model."""
    inputs = "trees, " * ("HEAD" in manifest.columns_used) + "tagged words, bare words or raw text"
    if "front_end" not in manifest.settings:
        inputs = "words or raw text, of which it reads only the forms"
    else:
        inputs += ". Its front end gives words their lemmas, and their tags if the corpus has those of UD"
    return (
        f"A lexicon and CRFs under one classifier. It finds {{labels}}, in {inputs}. It holds hashes of"
        " words, and no sentence."
    )


def model_card(name: str, recipe: Recipe, folder: ModelFolder) -> str:
    manifest = folder.manifest
    summary = recipe.summary or summary_of(manifest)
    rows = [
        f"| {title} | " + " | ".join(f"{100 * rate:.1f}" for rate in manifest.scores[key].values()) + " |"
        for key, title in SCORED_ON[recipe.kind].items()
        if key in manifest.scores
    ]
    sections = {
        f"# `{name}`: {recipe.title}": summary.format(labels=", ".join(manifest.labels)),
        "## Data": recipe.data,
        "## Credit": f"{recipe.credit}.",
        "## Licence": f"The model is under {recipe.licence}. The data's own licences: {recipe.data_licences}",
    }
    prose = "".join(f"{heading}\n\n{textwrap.fill(text, 110)}\n\n" for heading, text in sections.items())
    table = "\n".join(["| | Precision | Recall | F1 |", "|---|---|---|---|", *rows])
    return f"{prose}## Scores\n\n{table}\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("names", nargs="*", default=list(RECIPES))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.names:
            build(name, RECIPES[name], arguments.corpora, Path(folder))
