import json
import shutil

import pytest

from mwe_models import kinds
from mwe_models.errors import ModelError
from mwe_models.store import ModelFolder
from support import ROOT, table_of

FIXTURES = ROOT / "tests" / "fixtures"


def test_a_model_stored_in_format_1_gives_what_it_gave():
    """Never retrain this fixture: it stands for the models that users have."""
    tagger = kinds.load_mwe_tagger(ModelFolder.open(FIXTURES / "format-1"))
    batch = table_of((FIXTURES / "format-1.conllu").read_text(encoding="utf-8")).batch
    expected = json.loads((FIXTURES / "format-1.json").read_bytes())

    assert [[*mwe.indexes, mwe.category] for mwe in tagger.tag(batch)] == expected["mwes"]
    assert tagger.marginals(batch).words.ravel() == pytest.approx(expected["marginals"], rel=1e-3)


def replace_in_manifest(old, new):
    def damage(folder):
        text = (folder / "model.json").read_text()
        assert old in text
        (folder / "model.json").write_text(text.replace(old, new))

    return damage


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "model.json").unlink(), "model.json: No such file"),
        (lambda folder: (folder / "model.json").write_text("{"), "damaged: model.json"),
        (lambda folder: (folder / "tree.safetensors").unlink(), "tree.safetensors: No such file"),
        (lambda folder: (folder / "tree.safetensors").write_bytes(b"cut"), "does not match its checksum"),
        (replace_in_manifest('"format_version": 1', '"format_version": 99'), "format 99"),
        (replace_in_manifest('"tree-crf"', '"oracle"'), "kind 'oracle'"),
        (replace_in_manifest('"threshold"', '"thresh"'), "damaged"),
        (replace_in_manifest('"lemma -1.lemma"', '"lemma -1.lemon"'), "damaged"),
        (replace_in_manifest('"lemma -1.lemma"', '"lemma uncle.lemma"'), "damaged"),
    ],
)
def test_a_damaged_model_is_named(toy_model, tmp_path, damage, cause):
    folder = shutil.copytree(toy_model, tmp_path / "mine")
    damage(folder)

    with pytest.raises(ModelError, match=f"mine: .*{cause}"):
        kinds.load_mwe_tagger(ModelFolder.open(folder))
