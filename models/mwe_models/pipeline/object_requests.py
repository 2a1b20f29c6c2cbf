"""Requests whose input is strings or words, and whose output is records."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import msgspec

from mwe_common.choices import Strategy, Verb
from mwe_common.cutting import Chunk, Piece
from mwe_common.errors import BulkError, InputError, errors_in
from mwe_common.formats import InputFormat
from mwe_common.requests import FileRequest, GivenSentence, SegmentRequest, TagRequest, TextsRequest
from mwe_models.corpus.expressions import expression_of, lexicon_of
from mwe_models.mwe.choice import DEFAULT_OPTIONS, MweOptions
from mwe_models.pipeline import joined_texts, records
from mwe_models.pipeline.batching import Steps
from mwe_models.pipeline.planning import Planner
from mwe_models.pipeline.records import Record
from mwe_models.pipeline.recovery import smaller_chunks
from mwe_models.pipeline.slices import Done, Tally, halves, in_slices, runs_within
from mwe_models.pipeline.stages import Stages
from mwe_models.text.languages import Sample

_SLICE_WORDS = 50_000


@dataclass
class _Items:
    """The records of a reply. If it has a limit in bytes it is JSON, and they are encoded as they come."""

    max_bytes: int | None
    total_size: int
    items: list[Any] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._tally = Tally(self.max_bytes or 0, self.total_size)

    def add(self, done: Done[list[Any]], size: int) -> None:
        encoded = msgspec.json.encode(done.body)[1:-1] if self.max_bytes else b""
        self.items += [msgspec.Raw(encoded)] if encoded else done.body
        self._tally.add(done.summary, size, len(encoded))

    def done(self) -> Done[list[Any]]:
        return Done(self.items, self._tally.summary)


def tag_input(
    planner: Planner, verb: Verb, given: TagRequest | SegmentRequest, max_bytes: int | None
) -> Steps[Done[Record]]:
    """Sentences, a text or a DAG."""
    options = _options_of(given) if isinstance(given, TagRequest) else DEFAULT_OPTIONS
    sentences = given.sentences if isinstance(given, TagRequest) else None
    unsplit = InputFormat.TEXT if given.dag is None else InputFormat.DAG
    request = FileRequest(
        verb,
        from_format=unsplit if sentences is None else InputFormat.CONLLU,
        by_line=given.by_line,
        model=given.model,
        strategy=given.strategy if isinstance(given, SegmentRequest) else Strategy.CRF,
    )
    chunk = Chunk(Piece(given.dag.encode())) if given.dag else joined_texts.chunk_of([given.text or ""])
    if sentences is not None:
        records.check_limits(sentences, planner.limits)
    samples = planner.samples(request, chunk) if sentences is None else _samples_of(sentences)
    stages = planner.stages(request, planner.model_for(request, samples, may_be_slight=False), options)
    steps = (
        _tag_chunk(stages, chunk, max_bytes)
        if sentences is None
        else _tag_sentences(stages, sentences, max_bytes)
    )
    done = yield from steps
    return _reply(stages, "graphs" if verb == Verb.MARGINALS and stages.morph_model else "sentences", done)


def tag_texts(planner: Planner, given: TextsRequest, max_bytes: int | None) -> Steps[Done[Record]]:
    """Small texts are tagged together, as the paragraphs of one."""
    texts, options = given.texts, _options_of(given)
    request = FileRequest(
        from_format=InputFormat.TEXT, by_line=given.by_line, model=given.model, chosen=given.chosen
    )
    sizes = joined_texts.sizes_of(texts)
    slices = joined_texts.runs_of(sizes)

    def joined(numbers: range) -> Chunk:
        return joined_texts.chunk_of(texts[numbers.start : numbers.stop])

    samples = chain.from_iterable(planner.samples(request, joined(numbers)) for numbers in slices)
    stages = planner.stages(request, planner.model_for(request, samples, may_be_slight=False), options)

    def work(numbers: range) -> Steps[Done[list[Any]]]:
        if len(numbers) == 1:
            done = yield from _tag_chunk(stages, joined(numbers), max_bytes)
            return Done([{"sentences": done.body}], done.summary)
        done = yield from stages.as_records(joined(numbers))
        return Done(_by_text(done.body, texts[numbers.start : numbers.stop]), done.summary)

    def recover(numbers: range, error: InputError) -> list[range]:
        if len(numbers) == 1:
            error.message = f"texts[{given.first_index + numbers.start}]: {error.message}"
            raise error
        return halves(numbers)

    items = _Items(max_bytes, sum(sizes))
    yield from in_slices(
        slices, work, recover, lambda numbers, done: items.add(done, sum(sizes[numbers.start : numbers.stop]))
    )
    return _reply(stages, "results", items.done())


def _tag_chunk(stages: Stages, whole: Chunk, max_bytes: int | None) -> Steps[Done[list[Any]]]:
    items = _Items(max_bytes, len(whole.text.data))
    yield from in_slices(
        stages.request.cutter.chunks(whole),
        stages.as_records,
        lambda chunk, error: smaller_chunks(stages.request, chunk, error),
        lambda chunk, done: items.add(done, len(chunk.text.data)),
    )
    return items.done()


def _tag_sentences(
    stages: Stages, sentences: Sequence[GivenSentence], max_bytes: int | None
) -> Steps[Done[list[Any]]]:
    def recover(numbers: range, error: InputError) -> list[range]:
        if isinstance(error, BulkError):
            if len(numbers) > 1:
                return halves(numbers)
            error.message = f"sentences[{numbers.start}]: {error.message}"
        raise error

    items = _Items(max_bytes, len(sentences))
    yield from in_slices(
        _slices_of_sentences(sentences),
        lambda numbers: stages.given_as_records(sentences[numbers.start : numbers.stop], numbers.start),
        recover,
        lambda numbers, done: items.add(done, len(numbers)),
    )
    return items.done()


def _reply(stages: Stages, key: str, done: Done[list[Any]]) -> Done[Record]:
    summary = stages.first_summary() + done.summary
    return Done({"model": summary.model, key: done.body}, summary)


def _by_text(sentences: list[Record], texts: Sequence[str]) -> list[Record]:
    """Deal out the sentences of the joined texts, with offsets from the start of their own."""
    origins = joined_texts.origins_of(texts).tolist()
    results: list[Record] = [{"sentences": []} for _ in texts]
    for sentence in sentences:
        number = bisect_right(origins, sentence["words"][0]["start"]) - 1
        results[number]["sentences"].append(sentence)
        origin = origins[number]
        for word in sentence["words"]:
            word["start"] -= origin
            word["end"] -= origin
        for mwe in sentence.get("mwes", ()):
            mwe["spans"] = [[start - origin, end - origin] for start, end in mwe["spans"]]
    return results


def _options_of(given: TagRequest | TextsRequest) -> MweOptions:
    with errors_in("lexicon"):
        entries = (expression_of(*entry, line) for line, entry in enumerate(given.lexicon.items(), 1))
        return MweOptions(given.min_confidence, lexicon_of(entries))


def _samples_of(sentences: Sequence[GivenSentence]) -> Iterator[Sample]:
    for numbers in _slices_of_sentences(sentences):
        batch = records.batch_of(sentences[numbers.start : numbers.stop])
        yield Sample(batch.starts, batch.form)


def _slices_of_sentences(sentences: Sequence[GivenSentence]) -> Iterator[range]:
    return runs_within([len(sentence.words) for sentence in sentences], _SLICE_WORDS)
