"""Models that other packages bring, and the choice among all seventeen languages."""

import shutil

import pytest

from mwe_common.errors import ModelError
from mwe_models import load
from mwe_models.pipeline.catalogue import discover
from support import ROOT

NONCOMMERCIAL = ROOT / "models" / "noncommercial"
# Each has one MWE, between braces.
SENTENCES = {
    "bg": "Министърът {взе} {решение} да остане в града до края на седмицата.",
    "cs": "Ministr {se} včera {rozhodl}, že ve městě zůstane až do konce týdne.",
    "de": "Die Sitzung {findet} am Montag in der alten Schule {statt}.",
    "en": "The minister {took} a long {walk} through the town on Monday.",
    "es": "El ministro {tomó} una {decisión} sobre la escuela del pueblo.",
    "fa": "وزیر دیروز در شهر {تصمیم} {گرفت} که آنجا بماند.",
    "fr": "Le ministre a {pris} une {décision} sur la vieille école du village.",
    "ga": "{Rinne} an tAire {cinneadh} faoin scoil sa bhaile inné.",
    "hi": "मंत्री ने कल शहर में स्कूल के बारे में {फैसला} {किया} ।",
    "hr": "Ministar je jučer {donio} {odluku} o staroj školi u gradu.",
    "it": "Il ministro ha {preso} una {decisione} sulla vecchia scuola del paese.",
    "lt": "Ministras vakar {priėmė} {sprendimą} dėl senos miesto mokyklos.",
    "mt": "Il-ministru lbieraħ {ħa} {deċiżjoni} dwar l-iskola tar-raħal.",
    "pl": "Minister {podjął} wczoraj {decyzję} o starej szkole w mieście.",
    "pt": "O ministro {tomou} uma {decisão} sobre a velha escola da cidade.",
    "ro": "Ministrul {s}-a {gândit} ieri la vechea școală din oraș.",
    "sl": "Minister {se} je včeraj {odločil}, da bo ostal v mestu do konca tedna.",
}


def plain(marked):
    return marked.replace("{", "").replace("}", "")


def found(pipeline, text, **options):
    result = pipeline.tag(text=text, **options)
    mwes = (mwe for sentence in result.sentences for mwe in sentence.mwes)
    return result.model, [[text[start:end] for start, end in mwe.spans] for mwe in mwes]


def install(folder, monkeypatch, name, package):
    """As pip would leave it."""
    (info := folder / f"{name}-1.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[mwe_tagger.models]\nours = {package}\n")
    monkeypatch.syspath_prepend(folder)


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.syspath_prepend(NONCOMMERCIAL)
        install(tmp_path_factory.mktemp("site"), monkeypatch, "noncommercial", "mwe_noncommercial")
        return load()


@pytest.mark.parametrize("language", SENTENCES)
def test_a_sentence_gets_its_languages_model_and_its_mwe(everything, language):
    words = [part.partition("}")[0] for part in SENTENCES[language].split("{")[1:]]

    assert found(everything, plain(SENTENCES[language])) == (language, [words])


def test_romanian_with_cedillas_is_read_as_with_commas(everything):
    text = "Ministrul își dă seama că școala și spitalul țin cont de toți."
    old = text.translate(str.maketrans("șț", "şţ"))
    ours, theirs = (everything.tag(text=each, model="ro").sentences[0].mwes for each in (text, old))

    assert ours
    assert theirs == ours


@pytest.mark.parametrize("language", SENTENCES)
def test_a_users_lexicon_may_have_any_category_of_parseme_2(everything, language):
    text = plain(SENTENCES[language]).rstrip(" ।.") + " zork blip."

    assert ["zork", "blip"] in found(everything, text, model=language, lexicon={"zork blip": "AdvID"})[1]


def test_without_the_package_the_errors_name_it():
    for attempt in (lambda: load().tag(text=plain(SENTENCES["fr"])), lambda: load("de")):
        with pytest.raises(ModelError, match="mwe-tagger-noncommercial has cs, de, es"):
            attempt()


def test_the_advice_names_just_what_the_package_has():
    names = sorted(path.parent.name for path in NONCOMMERCIAL.glob("*/*/model.json"))

    assert f"has {', '.join(names)}, for" in discover(None, []).advice


def test_any_package_may_bring_models_and_its_code_is_not_run(tmp_path, monkeypatch, toy_model):
    shutil.copytree(toy_model, tmp_path / "theirs" / "models" / "invented")
    (tmp_path / "theirs" / "__init__.py").write_text("raise SystemExit")
    install(tmp_path, monkeypatch, "theirs", "theirs.models")

    assert found(load(), "ólo zubas lez kato fóg") == ("invented", [["zubas", "fóg"]])
    assert not discover(None, []).named("invented").is_preloaded


def test_two_packages_may_not_have_one_name_for_a_model(tmp_path, monkeypatch, toy_model):
    for name in ("first", "second"):
        shutil.copytree(toy_model, tmp_path / name / "invented")
        install(tmp_path, monkeypatch, name, name)

    with pytest.raises(ModelError, match="would both be the model invented"):
        load()
