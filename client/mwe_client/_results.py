"""What the client returns. Fields that a later server adds are passed over."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

_MOST_FAULTS = 1000


class _FromJson:
    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{name: value for name, value in data.items() if name in cls.__annotations__})


@dataclass(frozen=True)
class Word(_FromJson):
    """`id` and `head` are positions in the sentence, from 1; a root's head is 0."""

    form: str
    lemma: str | None = None
    upos: str | None = None
    head: int | None = None
    deprel: str | None = None
    xpos: str | None = None
    feats: str | None = None
    deps: str | None = None
    misc: str | None = None
    id: int | None = None
    # From `Client.marginals`: the probability of being in an MWE of each category.
    marginals: dict[str, float] | None = None
    # The word is text[start:end], or an edge of the DAG.
    start: int | None = None
    end: int | None = None
    from_node: int | None = None
    to_node: int | None = None
    # From the Polish tagger.
    guessed: bool | None = None
    confidence: float | None = None


@dataclass(frozen=True)
class Reading(_FromJson):
    xpos: str
    lemma: str
    probability: float
    chosen: bool


@dataclass(frozen=True)
class Edge(_FromJson):
    form: str
    probability: float
    guessed: bool
    ends_sentence: bool
    readings: list[Reading]
    start: int | None = None
    end: int | None = None
    from_node: int | None = None
    to_node: int | None = None


@dataclass(frozen=True)
class Mwe(_FromJson):
    category: str
    word_ids: list[int]
    confidence: float
    # For raw text: each word's start and end.
    spans: list[list[int]] | None = None


@dataclass(frozen=True)
class Sentence:
    """`Client.tag` fills `mwes`, and `Client.marginals` fills `candidates`."""

    words: list[Word]
    mwes: list[Mwe] = field(default_factory=list)
    candidates: list[Mwe] = field(default_factory=list)
    # Columns that the model would use, but had to do without.
    lacks: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        mwes, candidates = (list(map(Mwe.from_json, data.get(key, ()))) for key in ("mwes", "candidates"))
        return cls(list(map(Word.from_json, data["words"])), mwes, candidates, data.get("lacks", []))


@dataclass(frozen=True)
class Result:
    """The Polish tagger's marginals are `graphs`, each a paragraph's edges. All else is `sentences`."""

    model: str | None
    sentences: list[Sentence]
    graphs: list[list[Edge]] = field(default_factory=list)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        graphs = [
            [
                Edge.from_json(edge | {"readings": list(map(Reading.from_json, edge["readings"]))})
                for edge in graph["edges"]
            ]
            for graph in data.get("graphs", ())
        ]
        return cls(data["model"], list(map(Sentence.from_json, data.get("sentences", ()))), graphs)


@dataclass(frozen=True)
class ModelInfo(_FromJson):
    name: str
    kind: str
    task: str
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


@dataclass(frozen=True)
class Lack(_FromJson):
    sentences: int
    first_line: int


@dataclass(frozen=True)
class Fault(_FromJson):
    """Why a sentence was passed through unannotated."""

    file: str
    line: int
    message: str


@dataclass(frozen=True)
class Summary(_FromJson):
    """The counts for a file, or for several. `model` is the first, or None if there were no words."""

    model: str | None = None
    # Of each model that was used, by its name.
    checksums: dict[str, str] = field(default_factory=dict)
    sentences: int = 0
    words: int = 0
    # Each is None from the other kind of model.
    mwes: int | None = None
    guessed: int | None = None
    # By column, the sentences that were tagged without it. A broken tree is a lack of HEAD.
    lacking: dict[str, Lack] = field(default_factory=dict)
    # How many bad sentences were passed through, and the first few.
    kept: int = 0
    faults: list[Fault] = field(default_factory=list)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        lacking = {column: Lack.from_json(lack) for column, lack in data["lacking"].items()}
        faults = list(map(Fault.from_json, data["faults"]))
        return super().from_json({**data, "lacking": lacking, "faults": faults})

    def __add__(self, later: "Summary") -> "Summary":
        lacking = dict(self.lacking)
        for column, lack in later.lacking.items():
            earlier = lacking.get(column, Lack(0, lack.first_line))
            lacking[column] = Lack(earlier.sentences + lack.sentences, earlier.first_line)
        return Summary(
            self.model or later.model,
            self.checksums | later.checksums,
            self.sentences + later.sentences,
            self.words + later.words,
            later.mwes if self.mwes is None else self.mwes + (later.mwes or 0),
            later.guessed if self.guessed is None else self.guessed + (later.guessed or 0),
            lacking,
            self.kept + later.kept,
            (self.faults + later.faults)[:_MOST_FAULTS],
        )


class Progress(NamedTuple):
    """Of a whole run. `words` leaves out those of an earlier run. Only plain files have a total."""

    file: str
    words: int
    bytes_read: int
    total_bytes: int | None
