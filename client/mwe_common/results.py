"""What the client returns. Fields that a later server adds are passed over."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self, TypeVar

_MOST_FAULTS = 1000

Count = TypeVar("Count", int, "Lack")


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
    # It is in another language than the model that was chosen, so no MWEs were sought.
    unannotated: bool = False

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        mwes, candidates = (list(map(Mwe.from_json, data.get(key, ()))) for key in ("mwes", "candidates"))
        words = list(map(Word.from_json, data["words"]))
        return cls(words, mwes, candidates, data.get("lacks", []), data.get("unannotated", False))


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
    """Some sentences, and the line of the first."""

    sentences: int
    first_line: int

    def __add__(self, later: "Lack") -> "Lack":
        return Lack(self.sentences + later.sentences, self.first_line)


@dataclass(frozen=True)
class Fault(_FromJson):
    """Why a sentence was passed through unannotated."""

    file: str
    line: int
    message: str


@dataclass(frozen=True)
class Summary(_FromJson):
    """The counts for a file, or for several. `model` is the first, or None if no words told of one."""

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
    # The sentences in another language. A chosen model leaves them unannotated, and a named one tags them.
    unannotated: Lack | None = None
    other_language: Lack | None = None
    # How many MWEs the input had, whose place the model's took.
    replaced: int = 0
    # How many entries a lexicon has, and the lines of those that gave an MWE.
    lexicon_entries: int | None = None
    matched_lines: frozenset[int] = frozenset()

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        nested = {
            name: Lack.from_json(data[name]) for name in ("unannotated", "other_language") if name in data
        }
        return super().from_json(
            {
                **data,
                **nested,
                "lacking": {column: Lack.from_json(lack) for column, lack in data["lacking"].items()},
                "faults": list(map(Fault.from_json, data.get("faults", ()))),
                "matched_lines": frozenset(data.get("matched_lines", ())),
            }
        )

    def to_json(self) -> dict[str, Any]:
        counts = asdict(replace(self, matched_lines=frozenset())) | {
            "matched_lines": sorted(self.matched_lines)
        }
        return {name: count for name, count in counts.items() if count is not None}

    def __add__(self, later: "Summary") -> "Summary":
        lacking = dict(self.lacking)
        for column, lack in later.lacking.items():
            lacking[column] = lacking[column] + lack if column in lacking else lack
        return Summary(
            model=self.model or later.model,
            checksums=self.checksums | later.checksums,
            sentences=self.sentences + later.sentences,
            words=self.words + later.words,
            mwes=_sum(self.mwes, later.mwes),
            guessed=_sum(self.guessed, later.guessed),
            lacking=lacking,
            kept=self.kept + later.kept,
            faults=(self.faults + later.faults)[:_MOST_FAULTS],
            unannotated=_sum(self.unannotated, later.unannotated),
            other_language=_sum(self.other_language, later.other_language),
            replaced=self.replaced + later.replaced,
            lexicon_entries=self.lexicon_entries if later.lexicon_entries is None else later.lexicon_entries,
            matched_lines=self.matched_lines | later.matched_lines,
        )


def _sum(earlier: Count | None, later: Count | None) -> Count | None:
    if earlier is None or later is None:
        return later if earlier is None else earlier
    return earlier + later


class Progress(NamedTuple):
    """Of a whole run. `words` leaves out those of an earlier run. Only plain files have a total."""

    file: str
    words: int
    bytes_read: int
    total_bytes: int | None
