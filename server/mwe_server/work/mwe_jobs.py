"""Requests to a model that finds MWEs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from mwe_common.results import Lack, Summary
from mwe_models.corpus.batch import Batch, Marginals, Mwe
from mwe_models.corpus.codes import Annotation, count_mwes, read_codes
from mwe_models.corpus.formats import MWE_COLUMN, Format
from mwe_models.corpus.table import Table
from mwe_models.corpus.writers import Tagged, write_tables
from mwe_models.errors import BulkError
from mwe_models.jit import Bools
from mwe_models.mwe.choice import Wishes, added_to
from mwe_models.text.languages import DOUBTFUL_FIT, POOR_FIT, Language, Sample
from mwe_server.errors import RequestError
from mwe_server.jobs import FileJob, Input, Output, Verb
from mwe_server.work import records
from mwe_server.work.merging import FindMwes, Found, Steps
from mwe_server.work.records import Record
from mwe_server.work.registry import Model
from mwe_server.work.slices import Done

# At once. No usual slice has so many, and marginals are one for each word and category.
_MOST_WORDS, _MOST_MARGINALS = 200_000, 2_000_000


class Part(NamedTuple):
    """Some sentences, as the model reads them and as JSON."""

    batch: Batch
    records: Callable[[], list[Record]]
    line_of: Callable[[int], int]
    # Nobody expects a tree of raw text, so its lacks go unreported.
    is_raw: bool = False

    @classmethod
    def of_table(cls, table: Table) -> Self:
        def line_of(sentence: int) -> int:
            return int(table.sentence_line_numbers[sentence])

        return cls(table.batch, partial(records.table_records, table), line_of)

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
    wishes: Wishes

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
            found = yield (
                FindMwes(self.model.name, self.model.mwe_tagger, self.wishes, wants_marginals),
                batch,
            )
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

    def _check_bulk(self, batch: Batch, model: Model) -> None:
        most = _MOST_WORDS
        if self.verb == Verb.MARGINALS:
            categories = {*model.folder.manifest.labels, *(each.category for each in self.wishes.lexicon)}
            most = min(most, _MOST_MARGINALS // len(categories))
        if batch.word_count > most:
            raise BulkError(f"the sentence is over the limit of {most:,} words")


def on_sentences(part: Part, foreign: Bools, finder: Finder) -> Steps[Done]:
    found, summary = yield from finder.find(part, foreign)
    # JSON has no lines to count by, and each sentence says what it lacks.
    summary = replace(summary, lacking={})
    return Done(records.json_items(_records(part, found, found.mwes, finder.left_out(foreign))), summary)


def on_table(table: Table, part: Part, foreign: Bools, finder: Finder, job: FileJob) -> Steps[Done]:
    given = read_codes(table, need_categories=True).checked() if job.keep_mwes else None
    found, summary = yield from finder.find(part, foreign)
    mwes = new = found.mwes
    if given:
        new = added_to(given.mwes, given.rejected, found.mwes)
        mwes = sorted(given.mwes + new)
    elif finder.verb == Verb.TAG:
        summary = replace(summary, replaced=count_mwes(table))
    summary, left_out = replace(summary, mwes=len(mwes)), finder.left_out(foreign)

    if job.output == Output.JSONL:
        sentences = _records(part, found, mwes, left_out)
        if given and given.rejected:
            records.add_mwes(sentences, given.rejected, "rejected")
        return Done(records.json_lines(sentences), summary)
    tagged = Tagged(
        table,
        mwes + given.rejected if given else mwes,
        new if job.confidences else [],
        _unannotated_words(table, left_out, given),
    )
    return Done(write_tables([tagged], Format(output_of(job))), summary)


def output_of(job: FileJob) -> Output:
    if job.output == Output.DAG:
        raise RequestError(
            "invalid_request", "a DAG has no place for MWEs; ask for cupt, or name a model such as pl-morph"
        )
    return job.output or (Output.PARSEMETSV if job.format == Input.PARSEMETSV else Output.CUPT)


def _without(found: Found, batch: Batch, sentences: Bools) -> Found:
    mwes, marginals = [mwe for mwe in found.mwes if not sentences[mwe.sentence]], found.marginals
    if marginals:
        kept_words = ~sentences.repeat(np.diff(batch.starts))
        marginals = Marginals(marginals.categories, marginals.words * kept_words[:, None], mwes)
    return Found(mwes, marginals, {column: some & ~sentences for column, some in found.lacking.items()})


def _unannotated_words(table: Table, left_out: Bools, given: Annotation | None) -> Bools:
    """Those of the sentences that were left out, unless the file's own annotation of them is kept."""
    if given and MWE_COLUMN in table.names:
        return left_out.repeat(np.diff(table.sentence_starts)) & ~given.annotated_words
    if given:
        left_out = left_out.copy()
        left_out[[mwe.sentence for mwe in given.mwes + given.rejected]] = False
    return left_out.repeat(np.diff(table.sentence_starts))


def _records(part: Part, found: Found, mwes: list[Mwe], left_out: Bools) -> list[Record]:
    sentences = part.records()
    if found.marginals:
        records.add_marginals(sentences, found.marginals)
    else:
        records.add_mwes(sentences, mwes)
    records.add_lacks(sentences, found.lacking)
    for sentence in np.flatnonzero(left_out).tolist():
        sentences[sentence]["unannotated"] = True
    return sentences
