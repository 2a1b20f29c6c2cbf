"""Rebuild the bundled models and their cards.

    python scripts/build_bundled_models.py CORPORA [NAME...]

CORPORA has parseme/, ud/, streusle/, lexicons/ and nkjp1m/. The test files give the cards' scores, and
nothing else.
"""

import argparse
import tempfile
import textwrap
from pathlib import Path
from typing import NamedTuple

import numpy as np

from labelled import labelled_sentences
from mwe_models import kinds
from mwe_models.cli import app
from mwe_models.corpus.files import Texts, read_corpus
from mwe_models.polish.corpora import read_source, score_on
from mwe_models.scoring.parseme import Score, mwe_based
from mwe_models.store import BUNDLED, MANIFEST, ModelFolder
from mwe_models.text.examples import Examples
from mwe_models.text.training import FrontEndTrainer


class Recipe(NamedTuple):
    title: str
    summary: str
    kind: str
    corpus: str
    train: str
    licence: str
    data: str
    credit: str
    data_licences: str
    # Options whose values are paths in CORPORA. A `combined` model also gets its language's lexicons.
    further: tuple[str, ...] = ()


_MWE_SUMMARY = (
    "A lexicon and CRFs under one classifier. It finds {labels}, in trees, tagged words, bare words or raw"
    " text. Lemmas, tags and relations are those of Universal Dependencies, and its front end gives words"
    " the first two. It holds hashes of words, the edits that make their lemmas, and no sentence."
)
_BULGARIAN = {
    "corpus": "parseme/1.0/BG",
    "train": "train.parsemetsv.xz",
    "licence": "CC-BY-4.0",
    "data": "The training file of the PARSEME 1.0 Bulgarian corpus, whose text is in the public domain.",
    "credit": "PARSEME 1.0 Bulgarian: by Ivelina Stoyanova, Svetla Koeva, Svetlozara Leseva, Maria Todorova,"
    " Tsvetana Dimitrova and Valentina Stefanova, on the Bulgarian National Corpus",
    "data_licences": "CC BY 4.0.",
}
RECIPES = {
    "en": Recipe(
        "verbal MWEs in English",
        _MWE_SUMMARY,
        "combined",
        "parseme/1.1/EN",
        "train.permissive.cupt.xz",
        "CC-BY-SA-4.0",
        "The training file of the PARSEME 1.1 English corpus without LinES, whose licence is non-commercial;"
        " STREUSLE; and some model-labelled sentences of our own. The lexicons are PropBank's frames, Open"
        " English WordNet's verbs, SLIDE, Wiktionary, and a model-labelled one of our own. The front end also"
        " learnt from the Universal Dependencies (UD) English Web Treebank. It and STREUSLE are without the"
        " sentences of the PARSEME test set.",
        "PARSEME 1.1 English: MWEs annotated by Claire Bonial, Kristina Geeraert, John McCrae, Nathan"
        " Schneider, Clarissa Somers and Abigail Walsh, on the UD English Web Treebank and PUD. STREUSLE: by"
        " Nathan Schneider and others. The English Web Treebank: by Natalia Silveira, Timothy Dozat,"
        " Christopher Manning and others. PropBank, Open English WordNet, IBM's SLIDE, and Wiktionary's"
        " contributors",
        "PARSEME's MWEs and Open English WordNet: CC BY 4.0. The English Web Treebank, STREUSLE and PropBank:"
        " CC BY-SA 4.0. PUD, SLIDE and Wiktionary: CC BY-SA 3.0.",
        ("--treebank=ud/en-ewt/train.conllu.xz", "--secondary=streusle/train.cupt.xz"),
    ),
    "pl": Recipe(
        "verbal MWEs in Polish",
        _MWE_SUMMARY,
        "combined",
        "parseme/1.1/PL",
        "train.partial.cupt.xz",
        "CC-BY-SA-4.0",
        "From the PARSEME 1.1 Polish corpus, the training sentences that have an MWE, and all of dev, which"
        " also set the thresholds. The text is mostly from newspapers, and most of its trees are a parser's."
        " The lexicons are Walenty's verbs with się, and Wiktionary.",
        "PARSEME 1.1 Polish: MWEs annotated by Agata Savary, on the National Corpus of Polish, the Polish"
        " Coreference Corpus, and the Składnica treebank as converted by Alina Wróblewska."
        " Walenty, and Wiktionary's contributors",
        "MWE annotation: CC BY 4.0. Lemmas and tags: CC BY-SA 4.0 or GPL-3.0, by source."
        " Trees and Walenty: CC BY-SA 4.0. Wiktionary: CC BY-SA 3.0.",
    ),
    "ga": Recipe(
        "verbal MWEs in Irish",
        _MWE_SUMMARY,
        "combined",
        "parseme/1.2/GA",
        "train.cupt.xz",
        "CC-BY-SA-4.0",
        "The training and dev files of the PARSEME 1.2 Irish corpus. Its sentences and trees are from the"
        " Irish Universal Dependencies treebank.",
        "PARSEME 1.2 Irish: by Abigail Walsh, Teresa Lynn and Jennifer Foster, on the Irish Dependency"
        " Treebank",
        "MWE annotation: CC BY 4.0. The treebank: CC BY-SA 3.0.",
    ),
    "bg": Recipe(
        "verbal MWEs in Bulgarian",
        "A lexicon and a sequential CRF under one classifier. It finds {labels}, and reads only forms. The"
        " weights hold hashes of words, and no sentence.",
        "combined",
        **_BULGARIAN,
    ),
    "pl-morph": Recipe(
        "Polish words, tags and lemmas",
        "A DAG CRF over the graphs of Morfeusz 2 with its SGJP dictionary, in Morfeusz's tagset. Beside"
        " hashed weights it holds a few thousand word forms and endings, and no sentence.",
        "dag-crf",
        "nkjp1m",
        "train.conllu.xz",
        "CC-BY-4.0",
        "1,043,352 words of the annotated subcorpus of the National Corpus of Polish (NKJP), rebuilt from"
        " third-party extracts, with tags converted by rule to Morfeusz 2's. The split is our own.",
        "The National Corpus of Polish (Przepiórkowski et al., 2012), analysed by Morfeusz 2"
        " with the SGJP dictionary",
        "NKJP: CC BY, as the extracts give it. Morfeusz 2 and its dictionary: BSD.",
    ),
    "bg-mumuls": Recipe(
        "verbal MWEs in Bulgarian, by a neural tagger",
        "MUMULS with a character CNN, self-attention and a CRF, in half precision. It finds {labels}, reads"
        " only forms, and needs the extra [neural].",
        "mumuls",
        **_BULGARIAN,
    ),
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
    },
}


def as_cupt(labelled: Path, treebank: Path, scratch: Path) -> Path:
    """Our own sentences, with the words, lemmas and tags that a front end learnt from the treebank gives."""
    examples = Examples.of(read_corpus([treebank], need_categories=False).tables)
    sentences = np.arange(examples.batch.sentence_count)
    front_end, _ = FrontEndTrainer(examples, sentences >= 0, sentences // 50 % 4, "en", "en").train(0, map)
    text = "# global.columns = ID FORM LEMMA UPOS PARSEME:MWE\n"
    for line, codes in labelled_sentences(labelled):
        words, _ = front_end.words_of(front_end.splitter.split(line, by_line=True))
        for at, end in enumerate(words.ends.tolist()):
            cells = words.form[at], words.tag("lemma")[at], words.tag("upos")[at], codes.get(end, "*")
            text += "\t".join([str(at + 1), *cells]) + "\n"
        text += "\n"
    (target := scratch / labelled.with_suffix(".cupt").name).write_text(text, encoding="utf-8")
    return target


def build(name: str, recipe: Recipe, corpora: Path, scratch: Path) -> None:
    source, target = corpora / recipe.corpus, BUNDLED / name
    ending = ".".join(recipe.train.split(".")[-2:])
    command = ["train", recipe.kind, source / recipe.train, "-o", target, "--force"]
    command += ["--language", name.partition("-")[0], "--licence", recipe.licence, "--credit", recipe.credit]
    command += [option.replace("=", f"={corpora}/") for option in recipe.further]
    command += [f"--lexicon={path}" for path in sorted((corpora / "lexicons" / name.upper()).glob("*"))]
    if name == "en":
        own = as_cupt(
            Path(__file__).parent / "data/english.txt", corpora / "ud/en-ewt/train.conllu.xz", scratch
        )
        command += ["--secondary", own]
    if (dev := source / f"dev.{ending}").exists():
        command += [dev] if recipe.kind == "combined" else ["--dev", dev]
    if app(list(map(str, command)), standalone_mode=False):
        raise SystemExit(1)

    folder = ModelFolder.open(target)
    folder.manifest.scores |= {
        key: score.rates() for key, score in scores_on_test(folder, source / f"test.{ending}").items()
    }
    (target / MANIFEST).write_text(folder.manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
    (target / "README.md").write_text(model_card(name, recipe, folder), encoding="utf-8")


def scores_on_test(folder: ModelFolder, test: Path) -> dict[str, Score]:
    if not kinds.kind_of(folder).finds_mwes:
        scores = score_on(kinds.load_morph_tagger(folder), read_source(test, Texts(), None))
        return {"test": scores["tags"], "test_lemmas": scores["lemmas"]}
    corpus = read_corpus([test])
    return {"test": mwe_based(corpus.mwes, kinds.load_mwe_tagger(folder).tag(corpus.batch))}


def model_card(name: str, recipe: Recipe, folder: ModelFolder) -> str:
    manifest = folder.manifest
    rows = [
        f"| {title} | " + " | ".join(f"{100 * rate:.1f}" for rate in manifest.scores[key].values()) + " |"
        for key, title in SCORED_ON[recipe.kind].items()
        if key in manifest.scores
    ]
    sections = {
        f"# `{name}`: {recipe.title}": recipe.summary.format(labels=", ".join(manifest.labels)),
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
