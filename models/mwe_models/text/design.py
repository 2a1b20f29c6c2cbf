"""The features of a learnt front end. Each model stores its own, so these lists may change freely.

Templates are as in `crf.templates`. Every item has the atom `always`. In training, those from the lesser
of two sources also have `lesser`, whose weights take up that source's habits and are then left out.
"""

from pydantic import BaseModel, ConfigDict

from mwe_models.crf.templates import crossed

LESSER = "lesser"
UD_TAGS = frozenset(
    [
        "ADJ",
        "ADP",
        "ADV",
        "AUX",
        "CCONJ",
        "DET",
        "INTJ",
        "NOUN",
        "NUM",
        "PART",
        "PRON",
        "PROPN",
        "PUNCT",
        "SCONJ",
        "SYM",
        "VERB",
        "X",
    ]
)


class FrontEndDesign(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # sentencex's code for the language, and simplemma's.
    language: str | None
    dictionary: str | None
    tags: list[str]
    templates: dict[str, list[str]]


def _corrections(of: str, atoms: str) -> list[str]:
    """Each is about one kind of proposal, so that what is wrong with another says nothing of it."""
    return crossed(", ".join(f"{of} {some}" for some in atoms.split(",")), "overrules")


TEMPLATES = {
    # Whether a sentence ends at a stop: see `sentences.Stops`.
    "ends": _corrections(
        "reason",
        "always, stop closers next_case, stem stop next_case, stem stop next_case next_band, stop next,"
        " stem_shape stop next_case next_band, stem_band next_case next_band, stop closers next_case style,"
        " stop closers openers next_case, second, before stem_shape next_case",
    ),
    # Whether a token ends where two pieces of a run meet: see `tokens.Joints`.
    "joints": _corrections(
        "proposed",
        "always, -1.shape +1.shape, -1.shape +1.shape +2.shape is_last, -2.shape -1.shape +1.shape,"
        " -2.shape -1.shape +1.shape +2.shape is_last, -1.form +1.form is_last, -2.form -1.form,"
        " -1.form +1.form +2.form, -2.form -1.form +1.form, +1.form +2.form +3.shape,"
        " -2.shape -1.form +1.form +2.shape, -1.band -1.length +1.form +2.shape is_last,"
        " -2.band -2.length -1.form +1.band, -1.band +1.form +2.band,"
        " -1.cut -2.shape -1.form +1.shape, -1.cut -1.form, -1.cut -1.form +1.form,"
        " -3.shape -2.shape -1.shape +1.shape +2.shape +3.shape,"
        f" {LESSER} -1.shape +1.shape, {LESSER} -1.form +1.form",
    ),
    # Which words a token is: see `multiword.Ways`.
    "ways": [
        *crossed("always, form, suffix3, suffix4, suffix5, suffix6, shape, edit, prefix3", "rule"),
        *crossed("always, edit, shape", "stem"),
    ],
    # The tags of a rare form, out of context.
    "guesser": crossed(
        "always, shape, suffix1 shape, suffix2, suffix3, suffix4, suffix5, suffix2 case, suffix3 case,"
        " prefix2, prefix3, prefix4, edit case, edit lemma_class, edit lemma_class case, length case,"
        " edit suffix2",
        "tag",
    ),
    # The lemma of a form that training never had with that tag: see `lemmas.Lemmatiser`.
    "lemmas": [
        *crossed(
            "tag case, tag suffix1, tag suffix2, tag suffix3, tag suffix4, tag suffix5, tag edit", "rule"
        ),
        *crossed("always, tag case, tag case suffix2", "support"),
        *crossed("tag case, tag shape", "casing"),
    ],
    # The DAG CRF.
    "readings": [
        *crossed("band case, band class", "chance"),
        *crossed("way", "always"),
        *crossed(
            "form, class, suffix3, suffix2 case, shape -1.shape, case -1.case +1.case, case class -1.case,"
            " -1.form, +1.form, -2.form, +2.form, form -1.form, form +1.form, -1.suffix3, +1.suffix3,"
            " +1.class, +2.class, +1.class +2.class, form +1.likeliest, form +2.likeliest, class +1.class,"
            " class -1.class, class -1.form, class +1.form, form +1.likeliest +2.likeliest, edit band,"
            f" {LESSER} form, {LESSER} case",
            "tag",
        ),
    ],
    "pairs": ["tag tag", "word tag", "tag word"],
    "triples": ["tag tag tag", "tag word tag"],
}
