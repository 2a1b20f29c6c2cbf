import json
import re

import pytest

from mwe_models import kinds
from mwe_models.corpus.codes import read_codes
from mwe_models.corpus.files import read_corpus
from mwe_models.scoring.parseme import mwe_based
from mwe_models.store import BUNDLED, ModelFolder
from support import HEADER, row, sentence, table_of, toy_corpus

HELD_OUT = toy_corpus(60, seed=1)


def without(columns, text):
    rows = (line.split("\t") for line in text.split("\n"))
    return "\n".join("\t".join("_" if at in columns else cell for at, cell in enumerate(row)) for row in rows)


def found_by(model, text):
    return [mwe[:3] for mwe in kinds.load_mwe_tagger(ModelFolder.open(model)).tag(table_of(text).batch)]


def gold_of(text):
    return [mwe[:3] for mwe in read_codes(table_of(text), need_categories=True).mwes]


@pytest.fixture
def train(mwe_models, file, tmp_path):
    def run(text, *options, name="model", status=0):
        arguments = "train", "tree-crf", file("train.cupt", text), "-o", tmp_path / name, *options
        return tmp_path / name, mwe_models(*arguments, status=status).stderr

    return run


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--segmentation", "adjacent"],
        ["--segmentation", "verbs"],
        ["--features", "slides", "--no-lift-case"],
    ],
    ids=" ".join,
)
def test_every_variant_learns_discontinuous_mwes(train, options):
    model, _ = train(toy_corpus(200), *options)

    assert found_by(model, HELD_OUT) == gold_of(HELD_OUT) != []


@pytest.mark.parametrize("columns", [{6, 7}, {7}, {2}, {3}, {2, 3, 6, 7}], ids=str)
def test_missing_columns_stop_neither_tagging_nor_training(train, toy_model, columns):
    model, _ = train(without(columns, toy_corpus(200)))

    assert found_by(toy_model, without(columns, HELD_OUT)) == gold_of(HELD_OUT)
    assert found_by(model, without(columns, HELD_OUT)) == gold_of(HELD_OUT)
    assert found_by(model, HELD_OUT) == gold_of(HELD_OUT)


def test_a_single_sentence_is_enough_to_learn_its_mwe(train):
    text = sentence("I I PRON 2 nsubj *", "give give VERB 0 root 1:VPC", "in in ADP 2 compound:prt 1")

    assert found_by(train(text)[0], text) == [(0, (1, 2), "VPC")]


def test_the_seed_alone_decides_the_bytes(train):
    def files(seed, name):
        return {
            path.name: path.read_bytes() for path in train(HELD_OUT, "--seed", seed, name=name)[0].iterdir()
        }

    first = files(3, "first")

    assert files(3, "again") == first
    assert files(4, "other")["tree.safetensors"] != first["tree.safetensors"]


@pytest.mark.parametrize("learns", [False, True])
def test_dev_is_scored_by_epoch_and_learnt_from_only_if_asked(train, file, learns):
    dev = toy_corpus(200, seed=2) + sentence("kraks krak VERB 0 root 1:NEW", "nuko nuko NOUN 1 obj 1")
    model, log = train(
        toy_corpus(100), "--dev", file("dev.cupt", dev), "--epochs", 4, *["--learn-from-dev"] * learns
    )
    manifest = json.loads((model / "model.json").read_bytes())

    assert re.findall(r"tree CRF, (?:dev|fold 1), epoch (\d).* F1 \d", log) == ["1", "2", "3", "4"]
    assert ("NEW" in manifest["labels"]) == learns
    assert [file["role"] for file in manifest["training_files"]] == ["train", "dev"]
    assert manifest["scores"]["dev"]["f1"] > 0.9


def test_unannotated_sentences_are_not_negative_examples(train):
    model, log = train(toy_corpus(100) + without({10}, toy_corpus(1000)))

    assert "not wholly annotated: 1,000" in log
    assert found_by(model, HELD_OUT) == gold_of(HELD_OUT)


@pytest.mark.parametrize("text", ["", HEADER, row(1, "a", 0, "*"), row(1)])
def test_no_model_is_written_without_an_mwe(train, text):
    model, log = train(text, status=1)

    assert "no annotated MWE" in log
    assert not model.exists()


@pytest.mark.parametrize(
    "bad", [row(1, "a", 0, "one:VID"), row(1, "a", 0, "1"), "1 a\n", row("x", "a", 0, "*")]
)
def test_a_bad_sentence_is_located_or_skipped(train, bad):
    text = HEADER + "\n" + bad + "\n" + toy_corpus(100)

    assert "train.cupt:3: " in train(text, status=1)[1]
    model, log = train(text, "--skip-bad")
    assert "Bad sentences left out: 1. " in log
    assert found_by(model, HELD_OUT) == gold_of(HELD_OUT)


def test_a_full_folder_is_refused_unless_forced_and_keeps_its_other_files(train, file):
    notes = file("model/notes.txt", "mine")

    assert "--force" in train(HELD_OUT, status=1)[1]
    model, _ = train(HELD_OUT, "--force")
    ModelFolder.open(model).verify()
    assert notes.read_text() == "mine"
    train(without({6}, HELD_OUT), "--force")
    assert not (model / "tree.safetensors").exists()


def test_training_data_is_refused_as_dev(train, file):
    assert "also training data" in train(HELD_OUT, "--dev", file("dev.cupt", HELD_OUT), status=1)[1]


@pytest.mark.parametrize("corpus", ["1.1/EN", "1.1/PL", "1.2/GA", "1.0/BG"])
def test_a_bundled_model_has_the_score_on_its_card(parseme, corpus):
    name = corpus[-2:].lower()
    folder, test = ModelFolder.open(BUNDLED / name), read_corpus(list((parseme / corpus).glob("test.*")))
    f1 = folder.manifest.scores["test"]["f1"]

    assert mwe_based(test.mwes, kinds.load_mwe_tagger(folder).tag(test.batch)).f1 == pytest.approx(
        f1, abs=0.002
    )
    assert f"{100 * f1:.1f} |" in (BUNDLED / name / "README.md").read_text(encoding="utf-8")
