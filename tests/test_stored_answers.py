"""What each model answered at commit af5881a, on text with enough context to notice a change.

The sentences of `fixtures/answers` are our own, and their tags and trees are model-labelled. Its small
models were trained at that commit and stand for those that users have, so never retrain them. When a bundled
model is rebuilt, `PYTHONPATH=tests python tests/test_stored_answers.py NAME` stores its new answers.
"""

import io
import json
import sys

import pytest

from mwe_models import kinds, load
from mwe_models.corpus.files import Texts, read_corpus
from mwe_models.polish.corpora import read_source, score_on
from mwe_models.scoring.parseme import mwe_based
from mwe_models.store import BUNDLED, ModelFolder
from support import ROOT

ANSWERS = ROOT / "tests" / "fixtures" / "answers"
ENGLISH = ["en.conllu", "en.conllu without trees", "en.txt"]
INPUTS = {
    "en": ENGLISH,
    "pl": ["pl.conllu", "pl.conllu without trees", "pl.txt"],
    "ga": ["ga.conllu", "ga.conllu without trees", "ga.txt"],
    "bg": ["bg.txt"],
    "bg-mumuls": ["bg.txt"],
    "pl-morph": ["pl.conllu", "pl.txt"],
    "small-combined": ENGLISH,
    "small-tree-crf": ENGLISH,
    "small-dag-crf": ["pl.conllu", "pl.txt"],
}


@pytest.fixture(scope="module")
def tagger():
    with load(models=ANSWERS / "models", device="cpu") as pipeline:
        yield pipeline


def answers_of(tagger, model, source):
    """Each MWE, candidate, word and reading, with its probability."""
    name, _, hidden = source.partition(" ")
    text = (ANSWERS / name).read_text(encoding="utf-8")
    if name.endswith(".txt"):
        given = {"text": text}
    else:
        columns = {"form": 1, "lemma": 2, "upos": 3} | ({} if hidden else {"head": 6, "deprel": 7})
        blocks = [[line.split("\t") for line in block.split("\n")] for block in text.strip().split("\n\n")]
        given = {
            "sentences": [[{key: row[at] for key, at in columns.items()} for row in rows] for rows in blocks]
        }
    tagged, weighed = tagger.tag(model=model, **given), tagger.marginals(model=model, **given)

    answers = {}
    for kind, result in (("mwes", tagged), ("candidates", weighed)):
        for number, sentence in enumerate(result.sentences):
            for mwe in getattr(sentence, kind):
                words = " ".join(f"{at}:{sentence.words[at - 1].form}" for at in mwe.word_ids)
                answers[f"{kind} {number} {words} {mwe.category}"] = mwe.confidence
    for number, sentence in enumerate(tagged.sentences if weighed.graphs else ()):
        for word in sentence.words:
            answers[f"word {number} {word.id}:{word.form} {word.lemma} {word.xpos}"] = word.confidence
    return answers


@pytest.mark.parametrize(("model", "source"), [(model, each) for model in INPUTS for each in INPUTS[model]])
def test_a_model_gives_the_answers_that_it_gave(tagger, model, source):
    stored = json.loads((ANSWERS / f"{model}.json").read_bytes())[source]

    assert len(stored) >= 8
    assert answers_of(tagger, model, source) == pytest.approx(stored, abs=3e-4)


@pytest.mark.parametrize("model", ["en", "pl", "ga"])
def test_a_file_gets_the_stored_mwes(tagger, model):
    stored = json.loads((ANSWERS / f"{model}.json").read_bytes())[f"{model}.conllu"]
    tagger.tag_file(ANSWERS / f"{model}.conllu", output := io.BytesIO(), model=model, to_format="jsonl")
    found = [mwe["confidence"] for line in output.getvalue().splitlines() for mwe in json.loads(line)["mwes"]]

    assert found == pytest.approx([stored[key] for key in stored if key.startswith("mwes")], abs=3e-4)


@pytest.mark.parametrize(
    ("model", "test_file"),
    [
        ("en", "1.1/EN/test.cupt.xz"),
        ("pl", "1.1/PL/test.cupt.xz"),
        ("ga", "1.2/GA/test.cupt.xz"),
        ("bg", "1.0/BG/test.parsemetsv.xz"),
        ("mt", "1.0/MT/test.parsemetsv.xz"),
        ("bg-mumuls", "1.0/BG/test.parsemetsv.xz"),
    ],
)
def test_a_bundled_mwe_model_scores_what_its_card_says(parseme, model, test_file):
    folder, corpus = ModelFolder.open(BUNDLED / model), read_corpus([parseme / test_file])
    score = mwe_based(corpus.mwes, kinds.load_mwe_tagger(folder, "cpu").tag(corpus.batch))

    assert score.rates() == pytest.approx(folder.manifest.scores["test"], abs=2e-3)


def test_the_polish_tagger_scores_what_its_card_says(corpora):
    folder = ModelFolder.open(BUNDLED / "pl-morph")
    gold = read_source(corpora / "nkjp1m" / "test.conllu.xz", Texts(), None)
    scores = score_on(kinds.load_morph_tagger(folder), gold)

    assert scores["tags"].rates() == pytest.approx(folder.manifest.scores["test"], abs=2e-4)
    assert scores["lemmas"].rates() == pytest.approx(folder.manifest.scores["test_lemmas"], abs=2e-4)


if __name__ == "__main__":
    with load(models=ANSWERS / "models", device="cpu") as pipeline:
        for name in sys.argv[1:]:
            answers = {source: answers_of(pipeline, name, source) for source in INPUTS[name]}
            text = json.dumps(answers, indent=0, ensure_ascii=False)
            (ANSWERS / f"{name}.json").write_text(text + "\n", encoding="utf-8")
