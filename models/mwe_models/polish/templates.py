"""The features of the `dag-crf` model. Each model stores its own, so these lists may change freely.

A template is `atoms | part`. The atoms, which `context.Context` finds, describe an edge and its
surroundings. The part describes the reading: its whole `tag`, its `pos`, the tiers `t0`, `t1` and `t2`,
`case` (the first tier without the part of speech), its `lemma`, and so on: see `parts.PARTS`.
"""

from collections.abc import Sequence

import numpy as np

from mwe_models.crf.graphs import Transitions
from mwe_models.features.hashing import Templates, feature_keys, hash_strings
from mwe_models.jit import Keys
from mwe_models.polish.context import EdgeContext
from mwe_models.polish.parts import PARTS


def _each(atoms: str, parts: str) -> list[str]:
    return [f"{some.strip()} | {part}" for some in atoms.split(",") for part in parts.split()]


# Ranks each edge's readings alone. It sees no form of an unknown word, and no tags of the neighbours.
GUESSER = [
    *_each("known, known suffix2, known suffix3 shape", "tag"),
    *_each("known shape, suffix1 shape, suffix2, suffix3, suffix4, -1.form", "t0 t1"),
    *_each("known prefix2, known shape -1.shape, +1.form, class", "pos"),
    *_each("known_form", "tag"),
    *_each("unknown shape -1.class, unknown shape +1.class, unknown shape -1.shape +1.shape", "t0 t1"),
    *_each("known", "lemma kind"),
]

# Chooses between the lemmas of one tag.
LEMMAS = [
    *_each("known, shape -1.shape", "homonym kind"),
    *_each("known", "lemma_t0 style"),
    *_each("form, -1.form, +1.form, -1.shape, +1.shape, -1.suffix2, +1.suffix2", "homonym"),
    *_each("shape -1.shape +1.shape, suffix2", "kind"),
]

READINGS = [
    *_each("known, form, class, known suffix3, unknown suffix2 shape, unknown shape", "tag"),
    *_each("form, class, suffix2, unknown suffix1, unknown suffix4, shape -1.shape", "t0 t1"),
    *_each("known", "lemma lemma_t0 lemma_t1 kind style"),
    *_each("shape -1.shape, shape -1.kind, shape +1.kind", "kind"),
    *_each("known shape -1.kind, known shape +1.kind, unknown shape suffix1, unknown -1.form", "pos_t1"),
    *_each("unknown suffix3, unknown prefix2 shape, unknown +1.form, unknown shape noun.lemma", "pos_t1"),
    *_each("-1.form, +1.form, -2.form, -1.class, +1.class, -1.suffix2, +1.suffix2", "t0"),
    *_each("-1.form, +1.form", "t1 t2"),
    *_each("form -1.form, form +1.form, form -1.pos, form +1.pos, form -2.pos, form +2.pos", "t0"),
    *_each("+2.form, +1.pos +2.pos, -2.pos -1.pos, +1.cases +2.cases, cases -1.pos +1.pos", "t0"),
    *_each("spacing +1.spacing +1.form, spacing shape, form spacing -1.pos, class +1.shape +2.shape", "pos"),
    *_each("preposition.form preposition.distance, preposition.form cases, preposition.lemma -1.pos", "case"),
    *_each(
        "verb.lemma, verb.lemma cases preposition.exists, verb.lemma verb.-1.pos, next_verb.lemma", "case"
    ),
    *_each("verb.pos verb.-1.form cases, next_verb.pos next_verb.-1.form cases", "case"),
    *_each("verb.lemma preposition.form, verb.pos verb.+1.form preposition.exists cases", "case"),
    *_each("verb.t1 verb.t0 preposition.exists, next_verb.t1 next_verb.t0 preposition.exists", "t0_t1"),
    *_each("noun.t1 noun.cases, next_noun.t1 next_noun.cases, verb.t1, subject.t1", "pos_t1"),
    *_each("noun.cases -1.pos, next_noun.cases +1.pos, noun.lemma, verb.+1.cases verb.distance cases", "t0"),
    *_each("subject.exists verb.t0 cases, preposition.form", "lemma_t0"),
]

# Parts of each reading of a pair or triple. `agree` adds where the outer two agree.
PAIRS = [
    "tag tag",
    "t0 t0",
    "pos_t1 pos_t1",
    "t2 t2",
    "t0_t1 t0_t1",
    "pos pos agree",
    "t0 t0 agree",
    "kind kind agree",
    "lemma t0",
    "t0 lemma",
    "lemma lemma agree",
    "lemma_t0 t0 agree",
    "t0 lemma_t0 agree",
]
TRIPLES = ["t0 t0 t0", "pos pos pos agree", "t0 pos t0 agree", "pos_t1 pos pos_t1", "pos lemma pos agree"]

# Whether a sentence ends after an edge of the chosen path.
SENTENCE_ENDS = _each(
    "form, tag, form +1.shape, form +1.form, form -1.form, form -1.form +1.shape, form -1.tag +1.shape,"
    " form +1.tag +1.shape, form +1.form +2.shape, form +1.form +2.form, form +1.shape +2.shape,"
    " form +1.form +2.pos +2.shape, form -1.shape +1.shape, form -1.tag +1.pos +1.shape,"
    " form -2.form -1.form,"
    " form -2.shape -1.shape +1.shape, form +1.spacing +1.shape, form spacing +1.spacing +1.form,"
    " pos +1.shape +1.tag, pos +1.form +1.shape, shape +1.shape +1.pos +1.kind,"
    " form +1.shape +1.kind,"
    " form +1.shape verb.exists next_verb.exists, form -1.form +1.form +2.shape,"
    " form -2.exists -3.exists +1.shape,"
    " form +1.form +2.pos +3.pos, form +1.form +2.shape +2.kind, form +1.shape +2.form",
    "tag",
)


class Observer:
    """Templates in the form that the compiled loops take."""

    def __init__(self, templates: Sequence[str]) -> None:
        halves = [template.split(" | ") for template in templates]
        self._atoms = sorted({atom for atoms, _ in halves for atom in atoms.split()})
        joined = [[self._atoms.index(atom) for atom in atoms.split()] for atoms, _ in halves]
        self._templates = Templates.of(templates, joined)
        self.parts = np.array([PARTS.index(part) for _, part in halves])

    def observe(self, context: EdgeContext) -> Keys:
        return np.ascontiguousarray(feature_keys(self._templates, context.atoms(self._atoms)).T)


def transitions(templates: Sequence[str], readings: int) -> Transitions:
    words = [template.split() for template in templates]
    return Transitions(
        hash_strings(templates),
        np.array([[PARTS.index(part) for part in parts[:readings]] for parts in words]).reshape(-1, readings),
        np.array([parts[readings:] == ["agree"] for parts in words], np.int64),
    )
