"""What a client or a pipeline returns. They are also the JSON of the HTTP API's replies."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

_MOST_FAULTS = 1000

Count = TypeVar("Count", int, "Lack")


@dataclass(frozen=True)
class Word:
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
    # From `marginals`: the probability of being in an MWE of each category.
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
class Reading:
    xpos: str
    lemma: str
    probability: float
    chosen: bool


@dataclass(frozen=True)
class Edge:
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
class Mwe:
    category: str
    word_ids: list[int]
    confidence: float
    # For raw text: each word's start and end.
    spans: list[list[int]] | None = None


@dataclass(frozen=True)
class Sentence:
    """`tag` fills `mwes`, and `marginals` fills `candidates`."""

    words: list[Word]
    mwes: list[Mwe] = field(default_factory=list)
    candidates: list[Mwe] = field(default_factory=list)
    # Columns that the model would use, but had to do without.
    lacks: list[str] = field(default_factory=list)
    # It is in another language than the model that was chosen, so no MWEs were sought.
    unannotated: bool = False


@dataclass(frozen=True)
class Result:
    """The Polish tagger's marginals are `graphs`, each a paragraph's edges. All else is `sentences`."""

    model: str | None
    sentences: list[Sentence] = field(default_factory=list)
    graphs: list[list[Edge]] = field(default_factory=list)


@dataclass(frozen=True)
class Graph:
    edges: list[Edge]


@dataclass(frozen=True)
class TagReply:
    """A `Result` as the HTTP API has it. `model` is null only if there were no words to choose one by."""

    model: str | None
    sentences: list[Sentence] = field(default_factory=list)
    graphs: list[Graph] = field(default_factory=list)

    def result(self) -> Result:
        return Result(self.model, self.sentences, [graph.edges for graph in self.graphs])


@dataclass(frozen=True)
class TaggedText:
    sentences: list[Sentence]


@dataclass(frozen=True)
class TextsReply:
    """One of `results` for each text."""

    model: str | None
    results: list[TaggedText]


@dataclass(frozen=True)
class ChoiceReply:
    """`model` is null if there are too few words to tell."""

    model: str | None


@dataclass(frozen=True)
class ModelInfo:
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
    # Of those labels that are PARSEME's: a line, with an example.
    label_meanings: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelsReply:
    models: list[ModelInfo]


@dataclass(frozen=True)
class Lack:
    """Some sentences, and the line of the first."""

    sentences: int
    first_line: int

    def __add__(self, later: "Lack") -> "Lack":
        return Lack(self.sentences + later.sentences, self.first_line)


@dataclass(frozen=True)
class Fault:
    """Why a sentence was passed through unannotated. In a reply, `file` is empty or `companion`."""

    file: str
    line: int
    message: str
    code: str = "invalid_input"


@dataclass(frozen=True)
class Summary:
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
