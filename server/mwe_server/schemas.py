"""The JSON of the HTTP API."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

# The constraint makes pydantic refuse a lone surrogate, which has no UTF-8.
Text = Annotated[str, Field(min_length=0)]


class _Request(BaseModel):
    # A misspelt `lemma` must not quietly cost accuracy.
    model_config = ConfigDict(extra="forbid")


class Word(_Request):
    """A word with its CoNLL-U columns. Only `form` is required."""

    id: int | None = Field(default=None, description="The word's position in its sentence, from 1.")
    form: str = Field(min_length=1)
    lemma: Text | None = None
    upos: Text | None = None
    xpos: Text | None = None
    feats: Text | None = None
    head: int | None = Field(default=None, description="The position of the word's head, or 0 for a root.")
    deprel: Text | None = None
    deps: Text | None = None
    misc: Text | None = None


class Sentence(_Request):
    words: list[Word] = Field(min_length=1, fail_fast=True)


class TagRequest(_Request):
    model: Text | None = Field(
        default=None, description="By default, the model whose vocabulary fits the words."
    )
    sentences: list[Sentence] = Field(
        fail_fast=True,
        examples=[
            [
                {
                    "words": [
                        {"form": "Give", "lemma": "give", "upos": "VERB", "head": 0, "deprel": "root"},
                        {"form": "up", "lemma": "up", "upos": "ADP", "head": 1, "deprel": "compound:prt"},
                    ]
                }
            ]
        ],
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_text(cls, data: Any) -> Any:
        if isinstance(data, dict) and "text" in data:
            raise ValueError("no model here reads raw `text`; send `sentences`, each with its `words`")
        return data


class Mwe(BaseModel):
    category: str
    word_ids: list[int]
    confidence: float = Field(description="The probability of exactly these words with this category.")


class _SentenceReply(BaseModel):
    lacks: list[str] = Field(
        default=[], description="Columns that the model would use, but had to do without."
    )


class TaggedSentence(_SentenceReply):
    words: list[Word]
    mwes: list[Mwe]


class TagReply(BaseModel):
    model: str | None = Field(description="Null only if there were no sentences to choose one by.")
    sentences: list[TaggedSentence]


class WordWithMarginals(Word):
    marginals: dict[str, float] = Field(description="The probability of being in an MWE of each category.")


class SentenceWithMarginals(_SentenceReply):
    words: list[WordWithMarginals]
    candidates: list[Mwe] = Field(description="Plausible MWEs, the most probable first.")


class MarginalsReply(BaseModel):
    model: str | None
    sentences: list[SentenceWithMarginals]


class ModelInfo(BaseModel):
    name: str
    kind: str
    language: str | None
    columns_needed: list[str]
    columns_used: list[str]
    labels: list[str]
    licence: str | None
    credit: str | None
    scores: dict[str, dict[str, float]]
    device: str
    bundled: bool
    checksum: str


class ModelsReply(BaseModel):
    models: list[ModelInfo]


class Health(BaseModel):
    status: str


class Error(BaseModel):
    code: str
    message: str
    line: int | None = None
    part: str | None = Field(default=None, description="`companion`, if the line is in the companion file.")
