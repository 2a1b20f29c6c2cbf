"""Training and tagging, in an invented language."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

from mwe_models import kinds
from mwe_models.combined.classifier import Evidence
from mwe_models.combined.fitting import fit_classifier, platt_scaling
from mwe_models.corpus.batch import Column, Mwe
from mwe_models.corpus.codes import read_codes
from mwe_models.corpus.expressions import Expression
from mwe_models.mwe.choice import MweOptions, added_to
from mwe_models.store import ModelFolder
from mwe_models.text import dictionary
from support import HEADER, ROOT, row, sentence, table_of, toy_corpus

FIXTURES = ROOT / "tests" / "fixtures"
NEW = table_of(toy_corpus(60, seed=1))
GOLD = [mwe[:3] for mwe in read_codes(NEW, need_categories=True).mwes]


def without(batch, *columns):
    blanks = {name: Column.blank(batch.word_count) for name in columns}
    return replace(batch, has_tree=np.zeros_like(batch.has_tree), **blanks)


def found_in(tagger, text, **options):
    return [mwe[1:3] for mwe in tagger.tag(table_of(text).batch, MweOptions(**options))]


@pytest.mark.parametrize(
    "batch",
    [NEW.batch, without(NEW.batch), without(NEW.batch, "upos"), without(NEW.batch, "lemma", "upos")],
    ids=["trees", "tags", "lemmas", "words"],
)
def test_one_model_reads_whatever_the_input_has(toy, batch):
    assert [mwe[:3] for mwe in toy.tag(batch)] == GOLD


def test_a_sentence_gets_the_same_result_alone(toy):
    together = [mwe[1:] for mwe in toy.marginals(NEW.batch).candidates]
    blocks = toy_corpus(60, seed=1).removeprefix(HEADER).split("\n\n")[:-1]

    assert [mwe[1:] for text in blocks for mwe in toy.marginals(table_of(text).batch).candidates] == together


def test_a_seed_gives_one_model(train, toy_folder):
    assert train(toy_corpus(300)).manifest.parts == toy_folder.manifest.parts


def richer_corpus():
    """*mek* is light with any noun in -ado. *kik sitel* is an idiom, but literal after *ver*."""
    choose, text = random.Random(0), HEADER
    for _ in range(400):
        stem, adjective = "".join(choose.choices("bdfgklmnprst", k=4)), choose.choice(["ver", "bon", "nov"])
        verb, noun = choose.choice([("mek", f"{stem}ado"), ("vid", f"{stem}ilo"), ("kik", "sitel")])
        category = {"mek": "LVC", "kik": "VID" * (adjective != "ver")}.get(verb)
        text += clause(verb, adjective, noun, category)
    return text


def clause(verb, adjective, noun, category=""):
    first, second = (f"1:{category}", "1") if category else "**"
    return sentence(
        "ólo ólo PRON 2 nsubj *",
        f"{verb}as {verb} VERB 0 root {first}",
        f"{adjective} {adjective} ADJ 4 amod *",
        f"{noun} {noun} NOUN 2 obj {second}",
    )


@pytest.fixture(scope="module")
def rich(train):
    return kinds.load_mwe_tagger(train(richer_corpus()))


def test_it_finds_unseen_mwes_and_rejects_literal_uses(rich):
    assert found_in(rich, clause("mek", "bon", "zzzzado")) == [((1, 3), "LVC")]
    assert found_in(rich, clause("kik", "bon", "sitel")) == [((1, 3), "VID")]
    assert found_in(rich, clause("kik", "ver", "sitel")) == []


def test_a_known_mwe_is_found_in_another_order(rich):
    text = sentence("sitel sitel NOUN 3 obj *", "ólo ólo PRON 3 nsubj *", "kikas kik VERB 0 root *")

    assert ((0, 2), "VID") in found_in(rich, text, min_confidence=0.1)


def test_two_mwes_may_share_their_verb(toy):
    text = sentence(
        "ólo ólo PRON 2 nsubj *",
        "zubas zub VERB 0 root *",
        "lez lez DET 4 det *",
        "kato kato NOUN 2 obj *",
        "fóg fóg ADV 2 advmod *",
    )
    lexicon = (Expression(("zub", "kato"), "VID"),)

    assert found_in(toy, text, lexicon=lexicon) == [((1, 3), "VID"), ((1, 4), "VPC")]


def test_a_users_expression_is_found_and_changes_nothing_else(toy):
    lexicon = (Expression(("Tablo", "vid"), "MINE"),)
    plain, found = toy.tag(NEW.batch), toy.tag(NEW.batch, MweOptions(lexicon=lexicon))
    lemmas = [set(NEW.batch.lemma.strings()[start:stop]) for start, stop in NEW.batch.spans()]
    expected = [(number, (1, 3)) for number, some in enumerate(lemmas) if {"vid", "tablo"} <= some]

    assert [mwe[:2] for mwe in found if mwe.category == "MINE"] == expected != []
    assert [mwe for mwe in found if mwe.category != "MINE"] == plain
    assert toy.marginals(NEW.batch, MweOptions(lexicon=lexicon)).categories == ["LVC", "VPC", "MINE"]


@pytest.mark.parametrize("sentences", [1, 2, 5, 30])
def test_a_tiny_corpus_gives_a_model_that_knows_its_mwe(train, sentences):
    text = clause("kik", "bon", "sitel", "VID")
    tagger = kinds.load_mwe_tagger(train(HEADER + text + clause("vid", "bon", "kato") * (sentences - 1)))

    assert found_in(tagger, text) == [((1, 3), "VID")]


def test_bare_words_and_very_long_mwes_can_be_learnt_from(train):
    long = "".join(row(number, f"w{number}", "_", "1:VID" if number == 1 else "1") for number in range(1, 14))
    short = row(1, "zub", "_", "1:VPC") + row(2, "lez", "_", "*") + row(3, "fóg", "_", "1")
    folder = train(HEADER + f"{long}\n{short}\n" * 10)

    assert folder.manifest.columns_used == ["FORM"]
    assert found_in(kinds.load_mwe_tagger(folder), short) == [((0, 2), "VPC")]


@pytest.mark.parametrize(("options", "found"), [([], []), (["--learn-from-dev"], [((1, 3), "VID")])])
def test_dev_is_learnt_from_only_on_request(train, file, options, found):
    idiom = clause("kik", "bon", "sitel", "VID")
    dev = file("dev.cupt", toy_corpus(40, seed=2) + idiom * 8)
    tagger = kinds.load_mwe_tagger(train(toy_corpus(100), options=["--dev", dev, *options]))

    assert [each for each in found_in(tagger, idiom) if each[1] == "VID"] == found


def test_an_empty_dev_file_is_refused(mwe_models, file, tmp_path):
    arguments = file("a.cupt", toy_corpus(9)), "--dev", file("dev.cupt", ""), "-o", tmp_path / "model"

    assert (
        "dev.cupt: the dev file has no sentences"
        in mwe_models("train", "combined", *arguments, status=1).stderr
    )


def test_a_trend_holds_whatever_the_data_says():
    def evidence(numbers):
        return Evidence(np.zeros(len(numbers)), numbers, np.empty((len(numbers), 0), np.uint64))

    numbers = np.random.default_rng(0).random((2000, 2), np.float32)
    in_the_middle = (np.abs(numbers - 0.5) < 0.3).all(axis=1)
    classifier = fit_classifier(evidence(numbers), in_the_middle, np.full(2000, 5), 8, trends=[1])
    steps = np.linspace(0, 1, 11)
    odds = classifier.log_odds(evidence(np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2))).reshape(11, 11)

    assert np.diff(odds, axis=1).min() > -1e-6
    assert odds[5, 5] > max(odds[0, 5], odds[10, 5]) + 1


def test_platt_scaling_undoes_overconfidence():
    random = np.random.default_rng(0)
    odds = random.normal(0, 2, 20_000)
    outcomes = random.random(len(odds)) < 1 / (1 + np.exp(-odds))

    assert platt_scaling(2 * odds + 1, outcomes) == pytest.approx((0.5, -0.5), abs=0.05)


def test_only_new_mwes_are_added_to_kept_ones():
    kept = [Mwe(0, (1, 3), "LVC"), Mwe(0, (8,), "VPC")]
    found = [Mwe(0, words, "VID") for words in [(1, 3), (1, 2, 3), (1,), (1, 6), (8, 9), (4, 5)]]

    assert [mwe.indexes for mwe in added_to(kept, [], found)] == [(1, 6), (4, 5)]


def test_the_language_is_told_from_the_words(monkeypatch):
    monkeypatch.setattr(dictionary, "SUPPORTED_LANGUAGES", {"en", "fr", "nl"})  # all take many seconds
    words = "nous avons fait une longue promenade hier avant de manger quelque chose"

    assert dictionary.detect_dictionary(Column.of(words.split())) == "fr"
    assert dictionary.detect_dictionary(NEW.batch.form) is None


def test_a_model_stored_in_format_1_gives_what_it_gave():
    """Never retrain this fixture: it stands for the models that users have."""
    tagger = kinds.load_mwe_tagger(ModelFolder.open(FIXTURES / "format-1-combined"))
    batch = table_of((FIXTURES / "format-1.conllu").read_text(encoding="utf-8")).batch
    options = MweOptions(lexicon=(Expression(("lez", "zub"), "MINE"),))
    inputs = [batch, without(batch), without(batch, "lemma", "upos")]
    found = [tagger.marginals(each, options).words.ravel() for each in inputs]

    assert np.array(found) == pytest.approx(
        np.array(json.loads((FIXTURES / "format-1-combined.json").read_bytes())), abs=1e-4
    )
