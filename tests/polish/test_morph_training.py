import json
import sys

import numpy as np
import pytest

from mwe_common.errors import UnavailableError
from mwe_models import kinds
from mwe_models.corpus.batch import Column
from mwe_models.corpus.dag_format import read_dag
from mwe_models.crf import graphs
from mwe_models.crf.hashed import AdaGrad, HashedWeights
from mwe_models.polish.analysis import analyse_text
from mwe_models.polish.lemmas import guess_lemmas, learn_rules
from mwe_models.polish.options import MorphOptions
from mwe_models.polish.parts import clean_lemma
from mwe_models.polish.tagger import CRF
from mwe_models.polish.ud import universal_tags
from mwe_models.store import ModelFolder
from support import ROOT, dag
from toy_language import TAGSET, toy_graphs

FIXTURES = ROOT / "tests" / "fixtures"


def load(folder):
    return kinds.load_morph_tagger(ModelFolder.open(folder))


@pytest.fixture
def train(mwe_models, file, tmp_path):
    def run(name, text, *options, folder="model", status=0):
        arguments = "train", "dag-crf", file(name, text), "-o", tmp_path / folder, *options
        return tmp_path / folder, mwe_models(*arguments, status=status).stderr

    return run


def test_another_tagset_is_learnt_without_morfeusz(train, file, monkeypatch):
    monkeypatch.setitem(sys.modules, "morfeusz2", None)
    options = "--tagset", file("toy.cfg", TAGSET), "--dev", file("dev.dag", toy_graphs(20, seed=1))
    model, log = train("a.dag", toy_graphs(60, seed=0) + dag("0 1 ego ego act"), *options)
    scores = ModelFolder.open(model).manifest.scores

    assert "no gold path: 1." in log
    assert "Epoch 2: loss" in log
    assert (scores["dev"]["f1"], scores["dev_lemmas"]["f1"]) == (1, 1)
    with pytest.raises(UnavailableError, match="needs the morfeusz2 package"):
        analyse_text("ego", load(model).analyser)


def test_the_seed_alone_decides_the_bytes(train, file):
    def files(folder):
        model, _ = train("a.dag", toy_graphs(10, seed=0), "--tagset", file("toy.cfg", TAGSET), folder=folder)
        return {path.name: path.read_bytes() for path in model.iterdir()}

    assert files("first") == files("second")


def conllu(*words):
    rows = (word.split(" ") for word in words)
    return (
        "".join(
            f"{n}\t{form}\t{lemma}\t_\t{tag}\t_\t_\t_\t_\t{'SpaceAfter=No' if glued else '_'}\n"
            for n, (form, lemma, tag, *glued) in enumerate(rows, 1)
        )
        + "\n"
    )


def test_conllu_may_have_words_and_tags_that_morfeusz_lacks(train):
    usual = conllu(
        "Coś coś subst:sg:acc:n:ncol", "miała mieć praet:sg:f:imperf +", "m być aglt:sg:pri:imperf:nwok"
    )
    odd = conllu("Kot kot xxx", "pi pi xxx +", "sze sze xxx")
    model, _ = train("a.conllu", (usual + odd) * 5)
    tagger = load(model)
    tagging = tagger.tag(analyse_text("Coś miałam Kot", tagger.analyser).lattice)

    assert tagging.tag.select(tagging.path).strings() == [
        "subst:sg:acc:n:ncol",
        "praet:sg:f:imperf",
        "aglt:sg:pri:imperf:nwok",
        "xxx",
    ]


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("a.conllu", conllu("Kot kot _"), [], "no tagged word"),
        ("a.conllu", "", [], "no tagged word"),
        ("a.dag", dag("0 1 Kot kot xxx"), [], "no tagged word"),
        ("a.conllu", conllu(*["a a conj"] * 30, "Kot kot NOUN"), [], "a.conllu:31: XPOS is 'NOUN'"),
        ("a.conllu", conllu("a a conj"), ["--dictionary", "none"], "no dictionary 'none'"),
    ],
)
def test_no_model_comes_of_unusable_data(train, name, text, options, message):
    model, log = train(name, text, *options, status=1)

    assert message in log
    assert not model.exists()


def test_the_gradient_of_the_crf_matches_finite_differences():
    tagger = load(FIXTURES / "format-1-morph")
    prepared = tagger.prepare(read_dag(toy_graphs(1, seed=0).encode(), tagger.tagset).lattice)
    readings = tagger.likely_readings(prepared, MorphOptions())[0]
    structure = tagger.graphs(prepared, readings)
    weights = (
        np.random.default_rng(0).normal(scale=0.02, size=len(tagger.weights[CRF].steps)).astype(np.float32)
    )
    weights[0] = 0
    allowed = graphs.decode(structure, HashedWeights(-weights), graphs.NO_PROBABILITIES)[0]

    def step(start):
        # So large a sum of squares makes AdaGrad plain SGD, with a rate of 1.
        optimiser = AdaGrad(start.copy(), np.full_like(start, 1e12), 1e6)
        return graphs.learn(structure, allowed, np.array([0]), optimiser), start - optimiser.weights

    gradient = step(weights)[1]
    for slot in np.flatnonzero(gradient)[::25]:
        change = np.float32(0.01) * (np.arange(len(weights)) == slot)
        assert gradient[slot] == pytest.approx(
            (step(weights + change)[0] - step(weights - change)[0]) / 0.02, abs=0.02
        )
    assert np.abs(gradient).max() > 0.5


def test_a_model_stored_in_format_1_gives_what_it_gave():
    """Never retrain this fixture: it stands for the models that users have."""
    tagger = load(FIXTURES / "format-1-morph")
    tagging = tagger.tag(read_dag(toy_graphs(2, seed=7).encode(), tagger.tagset).lattice)
    expected = json.loads((FIXTURES / "format-1-morph.json").read_bytes())

    assert tagging.lemma.select(tagging.path).strings() == expected["lemmas"]
    assert tagging.ends_sentence.tolist() == expected["ends"]
    assert tagging.probabilities == pytest.approx(expected["probabilities"], rel=1e-3)


@pytest.mark.parametrize(
    ("lemma", "clean"),
    [
        ("kot:Sm2", "kot"),
        ("dostać:Vp~anę", "dostać"),
        ("na_przykład", "na przykład"),
        *((same, same) for same in (":", ":)", ":D", ";:D", "12:30", "_")),
    ],
)
def test_lemmas_lose_only_their_homonym_marks(lemma, clean):
    assert clean_lemma(lemma) == clean


def test_a_lemma_is_guessed_from_the_longest_known_ending():
    rules = learn_rules(
        [
            ("Nowaka", "gen", "Nowak"),
            ("Wolaka", "gen", "Wolak"),
            ("Marka", "gen", "Marek"),
            ("Darka", "gen", "Darek"),
        ]
    )

    assert [guess_lemmas(rules, form, ["gen"])[0] for form in ("Kurzaka", "Jarka")] == ["Kurzak", "Jarek"]
    assert guess_lemmas(learn_rules([("Bloga", "gen", "Blog")]), "Skype'a", ["gen"])[0] == "Skype"
    assert guess_lemmas(rules, "Jarka", ["nom"])[0] == "Jarka"


def upos_of(lemmas, tags):
    return universal_tags(np.array([0, len(tags)]), Column.of(lemmas), Column.of(tags))[0].strings()


def test_zostac_is_an_auxiliary_only_in_the_passive():
    assert upos_of(["zostać", "x"], ["praet:sg:m1:perf", "ppas:sg:nom:m1:perf:aff"]) == ["AUX", "ADJ"]
    assert upos_of(["zostać", "x"], ["praet:sg:m1:perf", "adv"]) == ["VERB", "ADV"]


@pytest.mark.parametrize(
    ("rest", "upos"),
    [
        ("subst:sg:inst:m1", "AUX"),
        ("adj:sg:nom:f:pos", "AUX"),
        ("prep:inst subst:sg:inst:m3", "VERB"),
        ("interp adj:sg:nom:f:pos", "VERB"),
    ],
)
def test_byc_is_an_auxiliary_only_with_a_predicate(rest, upos):
    tags = ["subst:sg:nom:f", "fin:sg:ter:imperf", *rest.split()]
    lemmas = ["x", "być", "x", "x"][: len(tags)]

    assert upos_of(lemmas, tags)[1] == upos


def test_eval_counts_by_span(mwe_models, file):
    gold = file(
        "gold.conllu", conllu("Co co subst +", "ś być aglt", "jadł jeść praet") + conllu("Tak tak part")
    )
    tagged = file(
        "tagged.dag",
        dag(
            "0 1 Co co subst",
            "0 2 Coś coś subst 1",
            "1 2 ś być aglt",
            "2 3 jadł jeść:V fin 1",
            "3 4 Tak tak part 1 eos",
        ),
    )
    report = json.loads(mwe_models("eval", gold, tagged, "--json").stdout)
    counts = {name: (line["correct"], line["predicted"], line["gold"]) for name, line in report.items()}

    assert [counts[name] for name in ("words", "tags", "lemmas", "sentences", "ambiguous_words")] == [
        (2, 3, 4),
        (1, 3, 4),
        (2, 3, 4),
        (0, 1, 2),
        (0, 1, 2),
    ]
    assert "100.00" in mwe_models("eval", gold, gold).stdout
    other = file("other.conllu", conllu("Coś coś subst", "pił pić praet"))
    assert "other.conllu:2: the text goes on 'pił'" in mwe_models("eval", gold, other, status=1).stderr


def test_eval_gives_concrafts_figures_for_its_saved_output(mwe_models, corpora):
    files = corpora / "nkjp1m" / "dev.dag.xz", corpora / "concraft" / "expected" / "nkjp-dev.dag.xz"
    report = json.loads(mwe_models("eval", *files, "--json").stdout)

    assert [
        (report[name]["precision"], report[name]["recall"])
        for name in ("tags", "unknown_tags", "ambiguous_tags", "ambiguous_words", "sentence_ends")
    ] == [*[(0.8725, 0.8735), (0.3110, 0.3287), (0.3436, 0.4167), (0.3952, 0.4792), (0.9152, 0.9157)]]


def test_a_corpus_with_other_tags_implies_its_tagset(train):
    text = conllu("Kot kot rzecz:lp", "śpi spać czas:lp", ". . znak") + conllu(
        "Koty kot rzecz:lm", "śpią spać czas:lm", ". . znak"
    )
    model, log = train("a.conllu", text * 20)
    tagger = load(model)
    tagging = tagger.tag(analyse_text("Koty śpią.", tagger.analyser).lattice)

    assert "a tagset of its own, with 3 parts of speech" in log
    assert tagging.tag.select(tagging.path).strings() == ["rzecz:lm", "czas:lm", "znak"]
