"""The JSON of the HTTP API."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from mwe_models.polish.options import Strategy

MinConfidence = Annotated[
    float | None, Field(ge=0, le=1, description="Keep the MWEs that are at least this probable.")
]


class _Request(BaseModel):
    # A misspelt `lemma` must not quietly cost accuracy.
    model_config = ConfigDict(extra="forbid")


class Word(_Request):
    """A word with its CoNLL-U columns. Only `form` is required."""

    id: int | None = Field(default=None, description="The word's position in its sentence, from 1.")
    form: str = Field(min_length=1)
    lemma: str | None = None
    upos: str | None = None
    xpos: str | None = None
    feats: str | None = None
    head: int | None = Field(default=None, description="The position of the word's head, or 0 for a root.")
    deprel: str | None = None
    deps: str | None = None
    misc: str | None = None


class Sentence(_Request):
    words: list[Word] = Field(min_length=1, fail_fast=True)


class _Input(_Request):
    model: str | None = None
    text: str | None = Field(default=None, description="Blank lines part paragraphs.")
    dag: str | None = Field(default=None, description="In Concraft-pl's format.")
    by_line: bool = Field(default=False, description="Each line of `text` is one sentence.")

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        inputs = [name for name in ("sentences", "text", "dag") if name in type(self).model_fields]
        if sum(getattr(self, name) is not None for name in inputs) != 1:
            raise ValueError(f"expected exactly one of {', '.join(inputs)}")
        return self


class TagRequest(_Input):
    """With no `model`, text and sentences go to the MWE model that fits, and a DAG to the Polish tagger."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"model": "en", "text": "She never gives up."}]}
    )

    sentences: Annotated[list[Sentence], Field(fail_fast=True)] | None = None
    min_confidence: MinConfidence = None
    lexicon: dict[str, str] = Field(
        default={},
        description="Further expressions to look for: lemmas, and their category.",
        examples=[{"take walk": "LVC.full"}],
    )


class SegmentRequest(_Input):
    strategy: Strategy = Strategy.CRF


REQUESTS: dict[str, type[TagRequest | SegmentRequest]] = {
    "tag": TagRequest,
    "marginals": TagRequest,
    "segment": SegmentRequest,
}


def describe_fault(steps: Sequence[int | str], cause: str) -> str:
    """From the place and the message of a pydantic error."""
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:40]}" for step in steps)
    return f"{place.removeprefix('.') or 'body'}: {cause.removeprefix('Value error, ')}"


class _Placed(BaseModel):
    start: int | None = Field(default=None, description="For `text`, in code points.")
    end: int | None = None
    from_node: int | None = Field(default=None, description="For `dag`.")
    to_node: int | None = None


class Segment(_Placed):
    id: int
    form: str


class SegmentedSentence(BaseModel):
    words: list[Segment]


class SegmentReply(BaseModel):
    model: str
    sentences: list[SegmentedSentence]


class TaggedWord(Word, _Placed):
    guessed: bool | None = Field(default=None, description="Whether the dictionary lacks the word.")
    confidence: float | None = Field(
        default=None, description="The probability of this segment with this XPOS."
    )


class Reading(BaseModel):
    xpos: str
    lemma: str
    probability: float
    chosen: bool


class Edge(_Placed):
    form: str
    probability: float
    guessed: bool
    ends_sentence: bool
    readings: list[Reading]


class Graph(BaseModel):
    edges: list[Edge]


class GraphsReply(BaseModel):
    model: str
    graphs: list[Graph]


class Mwe(BaseModel):
    category: str
    word_ids: list[int]
    spans: list[tuple[int, int]] | None = Field(
        default=None, description="For `text`: each word's start and end."
    )
    confidence: float = Field(description="The probability that exactly these words are an MWE.")


class _SentenceReply(BaseModel):
    lacks: list[str] = Field(
        default=[], description="Columns that the model would use, but had to do without."
    )


class TaggedSentence(_SentenceReply):
    words: list[TaggedWord]
    mwes: list[Mwe] = Field(default=[], description="From an MWE model.")


class TagReply(BaseModel):
    model: str | None = Field(description="Null only if there were no sentences to choose one by.")
    sentences: list[TaggedSentence]


class WordWithMarginals(Word, _Placed):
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
    task: Literal["mwe", "morphology"]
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
    part: str | None = Field(default=None, description="`companion` or `lexicon`, if the line is there.")
