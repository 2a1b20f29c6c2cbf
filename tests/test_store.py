import itertools
import json
import os
import shutil
from contextlib import suppress

import pytest

from mwe_common.errors import ModelError
from mwe_models import kinds
from mwe_models.combined import numbers
from mwe_models.store import BUNDLED, ModelFolder, write_model
from support import EXAMPLE, ROOT, table_of

FIXTURES = ROOT / "tests" / "fixtures"
RELEASED = FIXTURES / "answers" / "models"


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
        (replace_in_manifest('"format_version": 2', '"format_version": 99'), "format 99"),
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


def edited(folder, tmp_path, change):
    copy = shutil.copytree(folder, tmp_path / "mine")
    manifest = json.loads((copy / "model.json").read_bytes())
    change(manifest)
    (copy / "model.json").write_text(json.dumps(manifest))
    return copy


def load(folder):
    opened = ModelFolder.open(folder)
    return (kinds.load_mwe_tagger if kinds.kind_of(opened).finds_mwes else kinds.load_morph_tagger)(opened)


def crfs_of(manifest):
    settings = manifest["settings"]
    return (
        [*settings["crfs"].values()]
        if "crfs" in settings
        else [view["crf"] for view in settings["design"]["views"].values()]
    )


def with_categories(change):
    def edit(manifest):
        manifest["labels"] = change(manifest["labels"])
        for crf in crfs_of(manifest):
            crf["categories"] = manifest["labels"]

    return edit


EDITS = {
    "a category less": with_categories(lambda labels: labels[:-1]),
    "a category more": with_categories(lambda labels: [*labels, "ZZZ"]),
    "another order": with_categories(lambda labels: labels[::-1]),
    "labels alone": lambda manifest: manifest["labels"].pop(),
    "a template less": lambda manifest: crfs_of(manifest)[0]["templates"]["node"].pop(0),
    "a template more": lambda manifest: crfs_of(manifest)[-1]["templates"]["node"].append("+3.form"),
    "the scheme": lambda manifest: crfs_of(manifest)[0].update(scheme="adjacent"),
    "lifting": lambda manifest: crfs_of(manifest)[0].update(lift_case=False),
    "the verb's tag": lambda manifest: crfs_of(manifest)[0].update(verb_tag="V"),
    "a column less": lambda manifest: manifest["columns_used"].remove("LEMMA"),
    "no trees": lambda manifest: manifest["columns_used"].remove("HEAD"),
    "a percentage": lambda manifest: crfs_of(manifest)[0].update(threshold=35),
}


@pytest.mark.parametrize("change", EDITS)
@pytest.mark.parametrize(
    "folder",
    [BUNDLED / "en", RELEASED / "small-combined", RELEASED / "small-tree-crf"],
    ids=lambda folder: folder.name,
)
def test_a_manifest_that_disagrees_with_the_weights_is_refused_in_either_format(tmp_path, folder, change):
    with pytest.raises(ModelError, match="mine: the model is damaged"):
        load(edited(folder, tmp_path, EDITS[change]))


@pytest.mark.parametrize(
    "folder", [BUNDLED / "pl-morph", RELEASED / "small-dag-crf"], ids=lambda folder: folder.name
)
def test_the_polish_taggers_templates_are_checked_too(tmp_path, folder):
    with pytest.raises(ModelError, match=r"mine: the model is damaged.*templates"):
        load(
            edited(
                folder, tmp_path, lambda manifest: manifest["settings"]["design"]["templates"]["crf"].pop()
            )
        )


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("small-combined", lambda design: design["views"]["trees"]["proposers"].reverse()),
        ("small-combined", lambda design: design["views"]["trees"].update(least_probability=0.9)),
        ("small-combined", lambda design: design["views"]["words"]["biases"].pop()),
        ("small-dag-crf", lambda design: design["tiers"].reverse()),
    ],
)
def test_what_format_1_fixed_may_not_have_changed(tmp_path, name, change):
    with pytest.raises(ModelError, match="mine: the model is damaged"):
        load(edited(RELEASED / name, tmp_path, lambda manifest: change(manifest["settings"]["design"])))


def test_the_card_and_a_threshold_may_be_edited(tmp_path):
    def change(manifest):
        manifest.update(licence="MIT", credit="Us")
        manifest["settings"]["design"]["views"]["trees"]["threshold"] = 0.9999

    batch = table_of(EXAMPLE.read_text()).batch
    assert len(load(edited(BUNDLED / "en", tmp_path, change)).tag(batch)) < len(
        load(BUNDLED / "en").tag(batch)
    )


@pytest.mark.parametrize(
    "folder", [BUNDLED / "en", RELEASED / "small-combined"], ids=lambda folder: folder.name
)
def test_a_feature_that_is_added_changes_no_stored_model(monkeypatch, folder):
    batch = table_of(EXAMPLE.read_text()).batch
    before = load(folder).marginals(batch).candidates
    new = {"long": numbers.Number(lambda facts: facts.traits.sizes > 2)}
    monkeypatch.setattr(numbers, "_SHAPES", new | numbers._SHAPES)

    assert load(folder).marginals(batch).candidates == before != []


def test_a_model_with_a_feature_that_this_release_lacks_is_refused(monkeypatch):
    monkeypatch.delitem(numbers._SHAPES, "log_gap")

    with pytest.raises(ModelError, match=r"en: .*the feature 'log_gap'"):
        load(BUNDLED / "en")


def test_replacing_a_model_leaves_the_old_or_the_new_wherever_it_is_stopped(tmp_path, monkeypatch):
    class Killed(BaseException):
        pass

    def parts_of(folder):
        return {part: folder.read(part) for part in folder.manifest.parts if part != "design"}

    def dying(function):
        def call(*arguments, **options):
            if next(steps) == last_step:
                raise Killed
            return function(*arguments, **options)

        return call

    old, new = ModelFolder.open(RELEASED / "small-tree-crf"), ModelFolder.open(RELEASED / "small-combined")
    kinds_left = []
    for last_step in itertools.count():  # noqa: B007
        folder, steps = shutil.copytree(old.path, tmp_path / str(len(kinds_left))), itertools.count()
        (folder / "notes.txt").write_text("mine")
        with monkeypatch.context() as patch:
            for name in ("fsync", "replace", "rename", "unlink"):
                patch.setattr(os, name, dying(getattr(os, name)))
            with suppress(Killed):
                write_model(folder, new.manifest, parts_of(new), force=True)
                break
        ModelFolder.open(folder).verify()
        kinds_left.append(load(folder).KIND)
        write_model(folder, new.manifest, parts_of(new), force=True)
        assert not list(folder.glob(".*"))

    assert [kind for kind, _ in itertools.groupby(kinds_left)] == ["tree-crf", "combined"]
    assert {path.stem for path in folder.iterdir()} == {*new.manifest.parts, "design", "model", "notes"}
