"""The stage that finds MWEs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from mwe_common.choices import Verb
from mwe_common.errors import BulkError, RequestError
from mwe_common.formats import MWE_COLUMN, Format, OutputFormat, default_output_format
from mwe_common.requests import FileRequest
from mwe_common.results import Lack, Summary
from mwe_models.corpus.batch import Batch, Column, Marginals, Mwe, run_places
from mwe_models.corpus.codes import Annotation, count_mwes, read_codes
from mwe_models.corpus.table import Table
from mwe_models.corpus.text_writer import write_text
from mwe_models.corpus.writers import Tagged, write_tables
from mwe_models.jit import Bools, Ints
from mwe_models.mwe.choice import MweOptions, added_to
from mwe_models.pipeline import records
from mwe_models.pipeline.batching import FindMwes, Found, Steps
from mwe_models.pipeline.choice import Model
from mwe_models.pipeline.raw_text import RawText
from mwe_models.pipeline.records import Record
from mwe_models.pipeline.slices import Done
from mwe_models.text.front_end import FrontEnd
from mwe_models.text.languages import DOUBTFUL_FIT, POOR_FIT, Language, Sample

# At once. No usual slice has so many, and marginals are one for each word and category.
_MOST_WORDS, _MOST_MARGINALS = 200_000, 2_000_000


class Part(NamedTuple):
    """Some sentences, as the model reads them and as JSON."""

    batch: Batch
    records: Callable[[], list[Record]]
    line_of: Callable[[int], int]
    # A column as it came, by its name in JSON.
    given: Callable[[str], Column]
    # Nobody expects a tree of raw text, so its lacks go unreported.
    is_raw: bool = False
    # The words of raw text that the model reads, if not all.
    read_words: Ints | None = None

    @classmethod
    def of_table(cls, table: Table) -> Self:
        def line_of(sentence: int) -> int:
            return int(table.sentence_line_numbers[sentence])

        return cls(
            table.batch,
            partial(records.table_records, table),
            line_of,
            lambda name: table.word_column(name.upper()),
        )

    @classmethod
    def of_text(cls, text: RawText, *, lines: bool) -> Self:
        return cls(
            text.batch,
            partial(text.records, lines=lines),
            text.line_of,
            text.words.tag,
            is_raw=True,
            read_words=text.read_words(),
        )

    def counted(self, sentences: Bools) -> Lack | None:
        return Lack(int(sentences.sum()), self.line_of(int(sentences.argmax()))) if sentences.any() else None


@dataclass(frozen=True)
class Finder:
    """How one request finds MWEs. It has no model if its words were too few to choose one."""

    model: Model | None
    # None if sentences in other languages are neither passed over nor counted.
    language: Language | None
    is_chosen: bool
    verb: Verb
    options: MweOptions

    def foreign_sentences(self, batch: Batch) -> Bools:
        if self.language is None:
            return np.full(batch.sentence_count, self.model is None)
        # Under a named model they are only counted, which is not worth as close a look.
        doubtful_fit = DOUBTFUL_FIT if self.is_chosen else POOR_FIT
        return self.language.foreign_sentences(Sample(batch.starts, batch.form), doubtful_fit)

    def left_out(self, foreign: Bools) -> Bools:
        return foreign & self.is_chosen

    def find(self, part: Part, foreign: Bools) -> Steps[tuple[Found, Summary]]:
        batch, left_out, wants_marginals = part.batch, self.left_out(foreign), self.verb == Verb.MARGINALS
        found = Found([], Marginals([], np.zeros((batch.word_count, 0)), []) if wants_marginals else None, {})
        if self.model:
            self._check_bulk(batch, self.model)
            front_end = None if part.is_raw else self._front_end
            call = FindMwes(self.model.name, self.model.mwe_tagger, self.options, wants_marginals, front_end)
            if part.read_words is None:
                found = yield call, batch
            else:
                found = _among_all((yield call, batch.of_words(part.read_words)), batch, part.read_words)
        if left_out.any():
            found = _without(found, batch, left_out)
        if part.is_raw:
            found = found._replace(lacking={})
        return found, Summary(
            sentences=batch.sentence_count,
            words=batch.word_count,
            mwes=len(found.mwes),
            lacking={column: lack for column, some in found.lacking.items() if (lack := part.counted(some))},
            unannotated=part.counted(left_out),
            other_language=part.counted(foreign & ~left_out),
            matched_lines=frozenset(mwe.entry_line for mwe in found.mwes if mwe.entry_line),
        )

    def new_cells(self, part: Part, found: Found, left_out: Bools) -> Iterator[tuple[str, Ints, Column]]:
        """For each column that the front end fills: the words of sentences without it, and their values."""
        if self._front_end and found.predicted:
            for name, column in self._front_end.columns_of(found.predicted).items():
                sentences = ~part.batch.any_word(part.given(name).filled()) & ~left_out
                if len(words := run_places(part.batch.starts, np.flatnonzero(sentences))):
                    yield name, words, column.select(words)

    @property
    def _front_end(self) -> FrontEnd | None:
        """If it can tag."""
        model = self.model
        return model.front_end if model and model.kind.learns_front_end and model.front_end.tagger else None

    def _check_bulk(self, batch: Batch, model: Model) -> None:
        most = _MOST_WORDS
        if self.verb == Verb.MARGINALS:
            categories = {*model.folder.manifest.labels, *(each.category for each in self.options.lexicon)}
            most = min(most, _MOST_MARGINALS // len(categories))
        if batch.word_count > most:
            raise BulkError(f"the sentence is over the limit of {most:,} words")


def as_records(part: Part, foreign: Bools, finder: Finder) -> Steps[Done[list[Record]]]:
    found, summary = yield from finder.find(part, foreign)
    # JSON has no lines to count by, and each sentence says what it lacks.
    summary = replace(summary, lacking={})
    return Done(_records(part, found, found.mwes, finder, foreign), summary)


def text_as_file(text: RawText, foreign: Bools, finder: Finder, request: FileRequest) -> Steps[Done[bytes]]:
    part, left_out = Part.of_text(text, lines=True), finder.left_out(foreign)
    found, summary = yield from finder.find(part, foreign)
    if request.to_format == OutputFormat.JSONL:
        return Done(records.json_lines(_records(part, found, found.mwes, finder, foreign)), summary)
    body = write_text(
        text.words,
        Format(str(request.to_format)),
        paragraphs=not request.by_line,
        first_offset=text.offsets,
        mwes=found.mwes,
        scored=found.mwes if request.confidences else (),
        unannotated=left_out,
    )
    return Done(body, summary)


def table_as_file(table: Table, finder: Finder, request: FileRequest) -> Steps[Done[bytes]]:
    part, foreign = Part.of_table(table), finder.foreign_sentences(table.batch)
    given = read_codes(table, need_categories=True).checked() if request.keep_mwes else None
    found, summary = yield from finder.find(part, foreign)
    mwes = new = found.mwes
    if given:
        new = added_to(given.mwes, given.rejected, found.mwes)
        mwes = sorted(given.mwes + new)
    elif finder.verb == Verb.TAG:
        summary = replace(summary, replaced=count_mwes(table))
    summary, left_out = replace(summary, mwes=len(mwes)), finder.left_out(foreign)

    if request.to_format == OutputFormat.JSONL:
        sentences = _records(part, found, mwes, finder, foreign)
        if given and given.rejected:
            records.add_mwes(sentences, given.rejected, "rejected")
        return Done(records.json_lines(sentences), summary)
    for name, words, cells in finder.new_cells(part, found, left_out):
        table = table.with_cells(name.upper(), words, cells)
    tagged = Tagged(
        table,
        mwes + given.rejected if given else mwes,
        new if request.confidences else [],
        _unannotated_words(table, left_out, given),
    )
    return Done(write_tables([tagged], Format(str(request.to_format))), summary)


def output_of(request: FileRequest) -> OutputFormat:
    if request.to_format == OutputFormat.DAG:
        raise RequestError("a DAG has no place for MWEs; ask for cupt, or name a model such as pl-morph")
    return request.to_format or default_output_format(request.from_format, finds_mwes=True)


def _among_all(found: Found, batch: Batch, read_words: Ints) -> Found:
    """What was found in some of the batch's words, with its places among them all."""
    firsts = np.searchsorted(read_words, batch.starts)
    mwes = [
        mwe._replace(
            indexes=tuple(
                (read_words[firsts[mwe.sentence] + mwe.indexes] - batch.starts[mwe.sentence]).tolist()
            )
        )
        for mwe in found.mwes
    ]
    if not found.marginals:
        return Found(mwes, None, {})
    words = np.zeros((batch.word_count, len(found.marginals.categories)))
    words[read_words] = found.marginals.words
    return Found(mwes, Marginals(found.marginals.categories, words, mwes), {})


def _without(found: Found, batch: Batch, sentences: Bools) -> Found:
    mwes, marginals = [mwe for mwe in found.mwes if not sentences[mwe.sentence]], found.marginals
    if marginals:
        kept_words = ~sentences.repeat(np.diff(batch.starts))
        marginals = Marginals(marginals.categories, marginals.words * kept_words[:, None], mwes)
    lacking = {column: some & ~sentences for column, some in found.lacking.items()}
    return Found(mwes, marginals, lacking, found.predicted)


def _unannotated_words(table: Table, left_out: Bools, given: Annotation | None) -> Bools:
    """Those of the sentences that were left out, unless the file's own annotation of them is kept."""
    if given and MWE_COLUMN in table.names:
        return left_out.repeat(np.diff(table.sentence_starts)) & ~given.annotated_words
    if given:
        left_out = left_out.copy()
        left_out[[mwe.sentence for mwe in given.mwes + given.rejected]] = False
    return left_out.repeat(np.diff(table.sentence_starts))


def _records(part: Part, found: Found, mwes: list[Mwe], finder: Finder, foreign: Bools) -> list[Record]:
    sentences, left_out = part.records(), finder.left_out(foreign)
    for name, words, cells in finder.new_cells(part, found, left_out):
        records.add_values(sentences, name, words, cells)
    if found.marginals:
        records.add_marginals(sentences, found.marginals)
    else:
        records.add_mwes(sentences, mwes)
    records.add_lacks(sentences, found.lacking)
    for sentence in np.flatnonzero(left_out).tolist():
        sentences[sentence]["unannotated"] = True
    return sentences
