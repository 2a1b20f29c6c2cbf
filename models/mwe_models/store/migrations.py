"""Bringing the manifest of a model in an earlier format up to today's. Each step raises the version by one.

A step describes a past release, so it uses none of today's defaults, and never changes.
"""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from mwe_models.store.manifest import FORMAT_VERSION, Manifest

Settings = dict[str, Any]


def migrated(manifest: Manifest) -> Manifest:
    """It raises ValueError if the manifest is not one that its release could have written."""
    while manifest.format_version < FORMAT_VERSION:
        manifest = manifest.model_copy(deep=True)
        try:
            _STEPS[manifest.format_version](manifest)
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"its settings are incomplete: {error}") from None
        manifest.format_version += 1
    return manifest


def _from_format_1(manifest: Manifest) -> None:
    """Its features were numbered by position, and nothing tied its templates to its weights."""
    settings = manifest.settings
    if manifest.kind == "combined":
        for name, view in settings["design"]["views"].items():
            on_tree = name == "trees"
            _check_crf_of_format_1(view["crf"], "iob" if on_tree else "sequence", lift_case=on_tree)
            _check_templates_of_format_1(view["features"])
            if view["proposers"][:1] != [name] or len(view["proposers"]) > 1 + on_tree:
                raise ValueError("its proposers are not those that the weights were trained with")
            if (view["biases"], view["least_probability"]) != ([[2, 0.5, 0], [0, 0, 0]], 0.005):
                raise ValueError("its search is not the one that the weights were trained with")
            view["numbers"] = _numbers_of_format_1(view, on_tree=on_tree)
            view["structure_numbers"] = ["near", "in_order", "no_gap"]
            view["search"] = {"reach": 20, "tree_reach": 4, "most_words": 10}
    elif manifest.kind == "tree-crf":
        for name, crf in settings["crfs"].items():
            on_tree, training = name == "tree", settings["training"]
            scheme = training["segmentation"] if on_tree else "sequence"
            _check_crf_of_format_1(crf, scheme, lift_case=on_tree and training["lift_case"])
            if on_tree and _FORMAT_1_TEMPLATES[_digest(crf["templates"])] != training["features"]:
                raise ValueError("its templates are not those that the weights were trained with")
    elif manifest.kind == "dag-crf":
        design, training = settings["design"], settings["training"]
        _check_templates_of_format_1(design["templates"])
        usual = [["cas", "per"], ["nmb", "gnd"]]
        has_usual = {*usual[0], *usual[1]} <= set(design["tagset"]["attributes"])
        if design["tiers"] != (training["tiers"] or (usual if has_usual else design["tiers"])):
            raise ValueError("its tiers are not those that the weights were trained with")


def _numbers_of_format_1(view: Settings, *, on_tree: bool) -> list[str]:
    counted, roles = view["features"]["counted"], ["verb", "other"]
    beliefs = ["set", "least_word", "most_word", "beside"]
    return [
        *(f"{measure}: {each}" for each in counted for measure in ("mwe_count", "mwe_share", "was_mwe")),
        *(f"lemma_mwe_count: {role}" for role in roles),
        *("least_lemma_share", "most_lemma_share"),
        *(f"literal_count: {each}" for each in counted),
        *(f"lemma_literal_count: {role}" for role in roles),
        *("seen", "one_word", "two_words", "log_words", "no_gap", "gap_of_one", "log_gap"),
        *("no_verb", "several_verbs", "verb_in_gap", "punctuation_in_gap"),
        *(("one_top", "connected", "many_tops") if on_tree else ()),
        *(
            f"crf_{scale}{each}: {crf}"
            for crf in view["proposers"]
            for scale in ("", "log_")
            for each in beliefs
        ),
    ]


def _check_crf_of_format_1(crf: Settings, scheme: str, *, lift_case: bool) -> None:
    _check_templates_of_format_1(crf["templates"])
    if (crf["scheme"], crf["lift_case"]) != (scheme, lift_case):
        raise ValueError("its scheme or lift_case is not what the weights were trained with")
    if crf["categories"] != sorted(set(crf["categories"])):
        raise ValueError("its categories are not in the order of the weights")


def _check_templates_of_format_1(templates: Settings) -> None:
    if _digest(templates) not in _FORMAT_1_TEMPLATES:
        raise ValueError("its templates are not those that the weights were trained with")


def _digest(templates: Settings) -> str:
    return hashlib.sha256(json.dumps(templates, sort_keys=True).encode()).hexdigest()[:12]


# All the sets of templates that format 1 was trained with.
_FORMAT_1_TEMPLATES = {
    "570eb5456ead": "rich",
    "4bfae068d230": "slides",
    "046eb961e83d": "sequence",
    "c09e73ec619e": "rich, without pairs of words",
    "0019924c6a1e": "sequence, without pairs of words",
    "98b3bd860dc8": "a classifier's, on trees",
    "5a0de49f7a55": "a classifier's, in sequences",
    "02cd27c8a85c": "the Polish tagger's",
}
_STEPS: dict[int, Callable[[Manifest], None]] = {1: _from_format_1}
