"""What a combined model is made of. A model stores its own design, so the defaults here may change."""

from dataclasses import replace
from enum import StrEnum
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from mwe_models.corpus.expressions import MOST_WORDS
from mwe_models.features.hashing import ABSENT
from mwe_models.mwe import labeller, templates
from mwe_models.mwe.words import Words

MOST_LEXICONS = 30


class View(StrEnum):
    """How much is known of a sentence. Each view has a CRF, a lexicon and classifiers of its own."""

    TREES = "trees"
    TAGS = "tags"
    WORDS = "words"

    def of(self, words: Words) -> Words:
        """Without what the view hides."""
        if self != View.TREES:
            words = replace(words, parents=np.full_like(words.parents, -1))
        hidden = ("lemma", "upos") if self == View.WORDS else ()
        blank = np.full(len(words.parents), ABSENT)
        return replace(words, attributes=words.attributes | dict.fromkeys(hidden, blank))


class Features(BaseModel):
    """Templates over `Traits`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    # The circumstances in which the lexicon counts an expression's matches. The first is the main one.
    counted: list[str]
    # Each value of these has a weight. The `lexical` ones say nothing of a user's new expression.
    structural: list[str]
    lexical: list[str]


class Search(BaseModel):
    """How the lemmas of an expression are sought."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    # From an expression's anchor to any other of its words: in the sentence, and in the tree.
    reach: int = Field(default=20, ge=1, le=100)
    tree_reach: int = Field(default=4, ge=1, le=20)
    most_words: int = Field(default=MOST_WORDS, ge=MOST_WORDS, le=MOST_WORDS)


class ViewDesign(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    crf: labeller.LabellerDesign
    # The views whose CRFs propose candidates in this one.
    proposers: list[View]
    features: Features
    # What the classifier reads, and the one for a user's expressions, in the order of their weights.
    numbers: list[str]
    structure_numbers: list[str]
    search: Search
    # How many lexicons propose candidates beside the training data's own.
    lexicons: int = Field(default=0, ge=0, le=MOST_LEXICONS)
    # Whether a match of theirs needs a verb, as it does if nearly all MWEs in training have one.
    listed_needs_verb: bool = False
    # A CRF proposes the MWEs of its best labelling under each bias, if they are at least this probable.
    biases: list[templates.Bias] = [templates.Bias(2, 0.5, 0), templates.NO_BIAS]
    least_probability: float = 0.005
    # Unless it is 0, the CRFs read only the sentences in which `first_pass` finds more.
    least_promise: float = Field(default=0, ge=0, le=1)
    threshold: float = Field(default=0.35, ge=0, le=1)


class CombinedDesign(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # simplemma's code for the language, if its lemmas are used.
    dictionary: str | None
    views: dict[View, ViewDesign]
    # Each of these letters is read as the other.
    respelling: dict[Annotated[str, Field(min_length=1, max_length=1)], str] = {}


IN_SEQUENCES = Features(
    counted=[
        "entry near",
        "entry",
        "order gap",
        "entry forms near",
        "entry fixed_forms near",
        "entry tags near",
        "order gap_lemmas",
        "entry near after.lemma",
    ],
    structural=[
        "category",
        "category gap",
        "category tags",
        "tags gap",
        "tags gap_tags",
        "category in_gap.lemma",
        "category in_gap.upos",
        "tags before.upos",
        "tags after.upos",
    ],
    lexical=[
        "category before.lemma",
        "category after.lemma",
        "category verb.lemma",
        "category other.lemma",
        "category endings",
        "category other.suffix",
    ],
)
ON_TREES = Features(
    counted=[*IN_SEQUENCES.counted, "entry path", "entry near dependents"],
    structural=[*IN_SEQUENCES.structural, "path", "category path", "category path gap", "path dependents"],
    lexical=[*IN_SEQUENCES.lexical, "category verb.deprel"],
)


# With lexicons. `class` is a lemma's, by what it does in their entries.
_LISTED = [
    "sources near",
    "sureness near in_order",
    "category sureness fits_entry",
    "sources fits_entry",
    "category sureness gap",
    "category sureness tags",
    "category sureness after.upos",
    "category sureness before.upos",
    "category sureness after.upos second_after.upos",
    "category sources",
    "category other.class",
    "verb.lemma other.class",
    "other.lemma other.upos after.upos",
    "sureness gap_tags",
]
CLASS_TEMPLATES = {
    False: [
        "class",
        "class upos",
        "class verb_before.lemma",
        "lemma +1.class",
        "lemma +2.class",
        "lemma +3.class",
    ],
    True: ["class", "class deprel", "class deprel parent.lemma"],
}


def with_lexicons(features: Features, *, on_tree: bool) -> Features:
    more = [*_LISTED, *["category sureness path", "listed path"] * on_tree]
    return features.model_copy(
        update={
            "counted": ["entry near is_verbal", *features.counted[1:]],
            "lexical": features.lexical + more,
        }
    )


def without_word_pairs(template_set: templates.TemplateSet) -> templates.TemplateSet:
    """The lexicon remembers pairs of words. A CRF that cannot is better at what it is there for: new MWEs."""
    return {
        factor: [each for each in some if each.count("lemma") + each.count("form") < 2]
        for factor, some in template_set.items()
        if factor != "unordered"
    }
