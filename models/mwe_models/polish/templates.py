"""The features of the `dag-crf` model. Each model stores its own, so these lists may change freely.

A template is `atoms | part`. The atoms, which `context.Context` finds, describe an edge and its
surroundings. The part describes the reading: its whole `tag`, its `pos`, the tiers `t0`, `t1` and `t2`,
`case` (the first tier without the part of speech), its `lemma`, and so on: see `parts.PARTS`.
"""

from mwe_models.crf.templates import crossed

# Ranks each edge's readings alone. It sees no form of an unknown word, and no tags of the neighbours.
GUESSER = [
    *crossed("known, known suffix2, known suffix3 shape", "tag"),
    *crossed("known shape, suffix1 shape, suffix2, suffix3, suffix4, -1.form", "t0 t1"),
    *crossed("known prefix2, known shape -1.shape, +1.form, class", "pos"),
    *crossed("known_form", "tag"),
    *crossed("unknown shape -1.class, unknown shape +1.class, unknown shape -1.shape +1.shape", "t0 t1"),
    *crossed("known", "lemma kind"),
]

# Chooses between the lemmas of one tag.
LEMMAS = [
    *crossed("known, shape -1.shape", "homonym kind"),
    *crossed("known", "lemma_t0 style"),
    *crossed("form, -1.form, +1.form, -1.shape, +1.shape, -1.suffix2, +1.suffix2", "homonym"),
    *crossed("shape -1.shape +1.shape, suffix2", "kind"),
]

READINGS = [
    *crossed("known, form, class, known suffix3, unknown suffix2 shape, unknown shape", "tag"),
    *crossed("form, class, suffix2, unknown suffix1, unknown suffix4, shape -1.shape", "t0 t1"),
    *crossed("known", "lemma lemma_t0 lemma_t1 kind style"),
    *crossed("shape -1.shape, shape -1.kind, shape +1.kind", "kind"),
    *crossed("known shape -1.kind, known shape +1.kind, unknown shape suffix1, unknown -1.form", "pos_t1"),
    *crossed("unknown suffix3, unknown prefix2 shape, unknown +1.form, unknown shape noun.lemma", "pos_t1"),
    *crossed("-1.form, +1.form, -2.form, -1.class, +1.class, -1.suffix2, +1.suffix2", "t0"),
    *crossed("-1.form, +1.form", "t1 t2"),
    *crossed("form -1.form, form +1.form, form -1.pos, form +1.pos, form -2.pos, form +2.pos", "t0"),
    *crossed("+2.form, +1.pos +2.pos, -2.pos -1.pos, +1.cases +2.cases, cases -1.pos +1.pos", "t0"),
    *crossed(
        "spacing +1.spacing +1.form, spacing shape, form spacing -1.pos, class +1.shape +2.shape", "pos"
    ),
    *crossed(
        "preposition.form preposition.distance, preposition.form cases, preposition.lemma -1.pos", "case"
    ),
    *crossed(
        "verb.lemma, verb.lemma cases preposition.exists, verb.lemma verb.-1.pos, next_verb.lemma", "case"
    ),
    *crossed("verb.pos verb.-1.form cases, next_verb.pos next_verb.-1.form cases", "case"),
    *crossed("verb.lemma preposition.form, verb.pos verb.+1.form preposition.exists cases", "case"),
    *crossed("verb.t1 verb.t0 preposition.exists, next_verb.t1 next_verb.t0 preposition.exists", "t0_t1"),
    *crossed("noun.t1 noun.cases, next_noun.t1 next_noun.cases, verb.t1, subject.t1", "pos_t1"),
    *crossed(
        "noun.cases -1.pos, next_noun.cases +1.pos, noun.lemma, verb.+1.cases verb.distance cases", "t0"
    ),
    *crossed("subject.exists verb.t0 cases, preposition.form", "lemma_t0"),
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
SENTENCE_ENDS = crossed(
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
