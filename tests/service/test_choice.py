import shutil

import pytest

from mwe_models.corpus.batch import Column
from mwe_models.corpus.files import read_corpus
from mwe_server.catalogue import discover
from mwe_server.errors import RequestError
from mwe_server.work.registry import Registry
from support import sentence

ENGLISH = Column.of(["The", "children", "made", "a", "decision", "about", "their", "work", "yesterday"])
POLISH = Column.of(["Dzieci", "podjęły", "wczoraj", "decyzję", "w", "tej", "sprawie"])


def test_choosing_loads_no_weights(toy_model, tmp_path):
    (shutil.copytree(toy_model, tmp_path / "toy") / "tree.safetensors").unlink()
    (tmp_path / "notes").mkdir()
    registry = Registry.of(discover(tmp_path, []))

    assert [registry.choose(forms).name for forms in (ENGLISH, POLISH, Column.of(["zubas"]))] == [
        "en",
        "pl",
        "toy",
    ]


@pytest.mark.parametrize("options", [[], ["--language", "en-GB"]])
def test_a_users_model_beats_the_bundled_one_of_its_language(mwe_models, file, tmp_path, options):
    text = sentence("They they PRON 2 nsubj *", "came come VERB 0 root 1:VPC", "back back ADP 2 compound 1")
    mwe_models("train", "tree-crf", file("few.cupt", text), "-o", tmp_path / "models" / "mine", *options)
    registry = Registry.of(discover(tmp_path / "models", []))

    assert [registry.choose(forms).name for forms in (ENGLISH, POLISH)] == ["mine", "pl"]


def test_two_models_that_fit_equally_are_an_error(toy_model, tmp_path):
    registry = Registry.of(discover(None, [toy_model, shutil.copytree(toy_model, tmp_path / "twin")]))

    with pytest.raises(RequestError, match="toy and twin fit this text equally"):
        registry.choose(Column.of(["zubas"]))


def test_real_corpora_get_their_own_model_or_none(parseme):
    registry, chosen = Registry.of(discover(None, [])), {}
    for path in sorted([*parseme.glob("*/*/test.cupt.xz"), *parseme.glob("*/*/test.parsemetsv.xz")]):
        try:
            chosen[path.parent.name] = registry.choose(read_corpus([path]).batch.form).name
        except RequestError as error:
            chosen[path.parent.name] = error.code

    assert chosen == dict.fromkeys(chosen, "no_model_fits") | {"BG": "bg", "EN": "en", "GA": "ga", "PL": "pl"}
