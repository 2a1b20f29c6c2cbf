"""The JSON of the HTTP API's replies."""

from typing import Literal

from pydantic import BaseModel, Field


class Word(BaseModel):
    id: int = Field(description="The word's position in its sentence, from 1.")
    form: str
    lemma: str | None = None
    upos: str | None = None
    xpos: str | None = None
    feats: str | None = None
    head: int | None = Field(default=None, description="The position of the word's head, or 0 for a root.")
    deprel: str | None = None
    deps: str | None = None
    misc: str | None = None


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
    unannotated: bool = Field(default=False, description="It is in another language than the chosen model.")


class TaggedSentence(_SentenceReply):
    words: list[TaggedWord]
    mwes: list[Mwe] = Field(default=[], description="From an MWE model.")


class TagReply(BaseModel):
    model: str | None = Field(description="Null only if there were no words to choose one by.")
    sentences: list[TaggedSentence]


class WordWithMarginals(Word, _Placed):
    marginals: dict[str, float] = Field(description="The probability of being in an MWE of each category.")


class SentenceWithMarginals(_SentenceReply):
    words: list[WordWithMarginals]
    candidates: list[Mwe] = Field(description="Plausible MWEs, the most probable first.")


class MarginalsReply(BaseModel):
    model: str | None
    sentences: list[SentenceWithMarginals]


class Choice(BaseModel):
    model: str | None = Field(description="Null if there are too few words to tell.")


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
