"""Reading a job, finding its model, and handing each slice of it to that kind's steps."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import msgspec

from mwe_common.cutting import Chunk, Piece, last_header
from mwe_common.results import Summary
from mwe_models import kinds
from mwe_models.corpus.batch import Batch
from mwe_models.corpus.expressions import expression_of, lexicon_of
from mwe_models.corpus.files import errors_in
from mwe_models.corpus.formats import Format
from mwe_models.corpus.lexicon_file import read_expressions
from mwe_models.corpus.limits import Limits
from mwe_models.corpus.reader import read_tables, to_utf8, with_companion
from mwe_models.corpus.table import Table
from mwe_models.errors import BulkError, InputError, UnavailableError
from mwe_models.mwe.choice import NO_WISHES, Wishes
from mwe_models.polish.options import Strategy
from mwe_models.text.dictionary import plain_language
from mwe_models.text.languages import Sample
from mwe_server.errors import RequestError
from mwe_server.jobs import Answer, FileJob, Input, Job, JsonJob, OnError, Output, Result, Setup, Verb
from mwe_server.requests import GivenSentence, SegmentRequest, TagRequest, read_request
from mwe_server.work import morph_jobs, mwe_jobs, records
from mwe_server.work.keeping import unannotated
from mwe_server.work.merging import Steps, run_together
from mwe_server.work.morph_jobs import Source
from mwe_server.work.mwe_jobs import Finder, Part
from mwe_server.work.raw_text import RawText, check_length
from mwe_server.work.registry import Model, Registry
from mwe_server.work.slices import Done, Reply, Slicing

WARM_UP_GRAPH = b"0\t1\ta\ta\tign\t\t\t0\t\t\t\n"
# One with a tree, and one without.
WARM_UP_SENTENCES = b"1\ta\t_\t_\t_\t_\t0\troot\t_\t_\n\n1\ta" + b"\t_" * 8
_UNSPLIT = Input.TEXT, Input.DAG
_SLICE_WORDS = 50_000


@dataclass(frozen=True)
class Service:
    registry: Registry
    limits: Limits
    # The model for DAGs and for segmenting, when none is named.
    morph_model: str
    max_reply_bytes: int

    @classmethod
    def of(cls, setup: Setup) -> Self:
        settings = setup.settings
        registry = Registry.of(setup.catalogue, settings.device)
        return cls(registry, settings.limits, settings.morph_model, settings.max_reply_bytes)

    def answer(self, jobs: list[Job]) -> Answer:
        requests = [self._on_json(job) if isinstance(job, JsonJob) else self._on_file(job) for job in jobs]
        return Answer(run_together(requests), self.registry.devices())

    def warm_up(self, setup: Setup) -> Answer:
        return Answer(run_together([self._warm_up(setup)]), self.registry.devices())

    def _warm_up(self, setup: Setup) -> Steps[Result]:
        """Load the models, and compile all that a request runs."""
        if setup.is_neural:
            kinds.check_device(setup.settings.device)
        for name in setup.preload:
            text = FileJob(Piece(b"a b."), format=Input.TEXT, model=name)
            if self.registry.named(name).kind.finds_mwes:
                job = FileJob(Piece(WARM_UP_SENTENCES), model=name)
                yield from self._on_file(job)
                yield from self._on_file(replace(job, verb=Verb.MARGINALS, output=Output.JSONL))
            else:
                yield from self._on_file(
                    replace(text, file=Piece(WARM_UP_GRAPH), format=Input.DAG, strategy=Strategy.SHORTEST)
                )
            # Without Morfeusz, all but Polish text still works.
            with suppress(UnavailableError):
                yield from self._on_file(text)
        return Result([])

    def _on_json(self, job: JsonJob) -> Steps[Result]:
        request, verb = read_request(job.verb, job.body), job.verb
        strategy, wishes = Strategy.CRF, NO_WISHES
        if isinstance(request, SegmentRequest):
            strategy = request.strategy
        else:
            with errors_in("lexicon"):
                entries = (
                    expression_of(*entry, line) for line, entry in enumerate(request.lexicon.items(), 1)
                )
                wishes = Wishes(request.min_confidence, lexicon_of(entries))

        if isinstance(request, TagRequest) and request.sentences is not None:
            model, reply = yield from self._on_sentences(request.sentences, request.model, verb, wishes)
            models = [model.name] if model else []
        else:
            file = FileJob(
                Piece((request.text or request.dag or "").encode()),
                format=Input.DAG if request.text is None else Input.TEXT,
                by_line=request.by_line,
                model=request.model,
                verb=verb,
                strategy=strategy,
            )
            model = _checked(self._model_for(file, may_be_slight=False), wishes)
            finder = self._finder(model, verb, wishes, is_chosen=not request.model, counts_others=False)
            reply = yield from self._in_slices(file, partial(self._unsplit_as_json, file, model, finder))
            models = self._names(model, file)

        key = "graphs" if verb == Verb.MARGINALS and not _finds_mwes(model) else "sentences"
        body = [msgspec.json.encode({"model": model and model.name, key: []}).removesuffix(b"]}")]
        for piece in filter(None, reply.pieces):
            body += [b",", piece] if len(body) > 1 else [piece]
        return Result(models, _with_zeros(reply.summary, model), body=[*body, b"]}"])

    def _on_sentences(
        self, sentences: list[GivenSentence], name: str | None, verb: Verb, wishes: Wishes
    ) -> Steps[tuple[Model | None, Reply]]:
        records.check_limits(sentences, self.limits)
        slices = list(_slices_of(sentences))
        batches = (records.batch_of(sentences[each.start : each.stop]) for each in slices)
        samples = (Sample(batch.starts, batch.form) for batch in batches)
        model = self.registry.named(name) if name else self.registry.choose(samples, may_be_slight=False)
        finder = self._finder(_checked(model, wishes), verb, wishes, is_chosen=not name, counts_others=False)

        def work(numbers: range) -> Steps[Done]:
            some = sentences[numbers.start : numbers.stop]
            if model and not model.kind.finds_mwes:
                source = Source.of_sentences(some, model.morph_tagger, self.limits)
                return (yield from morph_jobs.on_json(source, model, verb, Strategy.CRF, self.limits))
            part = Part(
                records.batch_of(some), partial(records.request_records, some), lambda at: numbers[at] + 1
            )
            return (yield from mwe_jobs.on_sentences(part, finder.foreign_sentences(part.batch), finder))

        def halves(numbers: range, error: InputError) -> list[range]:
            middle = len(numbers) // 2
            return [numbers[:middle], numbers[middle:]] if middle and isinstance(error, BulkError) else []

        def give_up(numbers: range, error: InputError) -> Done:
            if isinstance(error, BulkError):
                error.message = f"sentences[{numbers.start}]: {error.message}"
            raise error

        reply = Reply(self.max_reply_bytes, len(sentences))
        yield from Slicing(work, len, halves, give_up).run(slices, reply)
        return model, reply

    def _unsplit_as_json(
        self, job: FileJob, model: Model | None, finder: Finder, chunk: Chunk
    ) -> Steps[Done]:
        if model and not model.kind.finds_mwes:
            source = self._graphs(chunk.text, job, model)
            return (yield from morph_jobs.on_json(source, model, job.verb, job.strategy, self.limits))
        text = yield from self._split(chunk.text, model, by_line=job.by_line)
        foreign = finder.foreign_sentences(text.batch)
        part = text.without_tags(finder.left_out(foreign)).part(lines=False)
        return (yield from mwe_jobs.on_sentences(part, foreign, finder))

    def _on_file(self, job: FileJob) -> Steps[Result]:
        if job.companion and job.format != Input.PARSEMETSV:
            raise RequestError("invalid_request", "a companion file goes only with from=parsemetsv")
        if job.verb == Verb.SEGMENT and job.format not in _UNSPLIT:
            raise RequestError(
                "invalid_request", f"{job.format} is already split into words; segment txt or dag"
            )
        with errors_in("lexicon"):
            wishes = Wishes(job.min_confidence, read_expressions(job.lexicon) if job.lexicon else ())
        with errors_in("companion"):
            companion = job.companion and _decoded(job.companion, job.encoding)
        job = replace(job, file=_decoded(job.file, job.encoding), companion=companion)

        model = _checked(self._model_for(job, may_be_slight=True), wishes, job)
        if job.verb == Verb.CHOOSE:
            return Result([], body=[msgspec.json.encode({"model": model and model.name})])
        if model and not model.kind.finds_mwes:
            # The input's MWEs come back whatever is asked.
            job = replace(job, output=morph_jobs.output_of(job, model), keep_mwes=True)
        else:
            job = replace(job, output=mwe_jobs.output_of(job))
        finder = self._finder(
            model, job.verb, wishes, is_chosen=job.chosen or not job.model, counts_others=True
        )
        reply = yield from self._in_slices(job, partial(self._slice_of_file, job, model, finder))
        summary = _with_zeros(reply.summary, model)
        if job.lexicon:
            summary = replace(summary, lexicon_entries=len(wishes.lexicon))
        assert job.output
        return Result(self._names(model, job), summary, job.output.media_type, reply.pieces, reply.kept)

    def _slice_of_file(self, job: FileJob, model: Model | None, finder: Finder, chunk: Chunk) -> Steps[Done]:
        if job.format in _UNSPLIT and model and not model.kind.finds_mwes:
            return (
                yield from morph_jobs.on_file(self._graphs(chunk.text, job, model), model, job, self.limits)
            )
        if job.format == Input.TEXT:
            text = yield from self._split(chunk.text, model, by_line=job.by_line)
            foreign = finder.foreign_sentences(text.batch)
            text = text.without_tags(finder.left_out(foreign))
            table = text.words.table(paragraphs=not job.by_line, first_offset=chunk.text.first_offset)
            return (yield from mwe_jobs.on_table(table, text.part(lines=True), foreign, finder, job))

        tables = Reply(self.max_reply_bytes, 0)
        for table in self._tables(chunk, Format(job.format)):
            if model and not model.kind.finds_mwes:
                source = Source.of_table(table, model.morph_tagger, self.limits)
                done = yield from morph_jobs.on_file(source, model, job, self.limits)
            else:
                foreign = finder.foreign_sentences(table.batch)
                done = yield from mwe_jobs.on_table(table, Part.of_table(table), foreign, finder, job)
            tables.add(done, 0)
        return Done(b"".join(tables.pieces), tables.summary)

    def _in_slices(self, job: FileJob, work: Callable[[Chunk], Steps[Done]]) -> Steps[Reply]:
        keeps = job.on_error == OnError.KEEP

        def halves(chunk: Chunk, error: InputError) -> list[Chunk]:
            is_bulk = isinstance(error, BulkError)
            return (
                job.cutter.halves(chunk, lines=True, sentences=is_bulk)
                if is_bulk or (keeps and error.file != "lexicon")
                else []
            )

        def give_up(chunk: Chunk, error: InputError) -> Done:
            error.line = error.line or _first_line_of(chunk.text)
            if not keeps or error.file == "lexicon":
                raise error
            fault = RequestError.of(error)
            return Done(unannotated(chunk.text.data, job, fault).encode(), fault=fault)

        reply = Reply(self.max_reply_bytes, len(job.file.data))
        slicing = Slicing(work, lambda chunk: len(chunk.text.data), halves, give_up)
        yield from slicing.run(job.cutter.chunks(job.chunk), reply)
        return reply

    def _finder(
        self, model: Model | None, verb: Verb, wishes: Wishes, *, is_chosen: bool, counts_others: bool
    ) -> Finder:
        judges = model and model.kind.finds_mwes and (is_chosen or counts_others)
        return Finder(
            model, self.registry.language_of(model) if model and judges else None, is_chosen, verb, wishes
        )

    def _graphs(self, piece: Piece, job: FileJob, model: Model) -> Source:
        if job.format == Input.DAG:
            return Source.of_dag(piece, model.morph_tagger, self.limits)
        check_length(piece, self.limits)
        return Source.of_text(piece, model.morph_tagger, self.limits, by_line=job.by_line)

    def _split(self, piece: Piece, model: Model | None, *, by_line: bool) -> Steps[RawText]:
        check_length(piece, self.limits)
        if splitter := self._splitter_of(model):
            return (yield from RawText.by_morph_tagger(piece, splitter, self.limits, by_line=by_line))
        return RawText.by_simplemma(piece, model, self.limits, by_line=by_line)

    def _splitter_of(self, model: Model | None) -> Model | None:
        is_polish = model and model.kind.finds_mwes and plain_language(model.language or "") == "pl"
        return self.registry.named(self.morph_model) if is_polish else None

    def _names(self, model: Model | None, job: FileJob) -> list[str]:
        splitter = self._splitter_of(model) if job.format == Input.TEXT else None
        return [each.name for each in (model, splitter) if each]

    def _tables(
        self, chunk: Chunk, file_format: Format, skipped: list[InputError] | None = None
    ) -> list[Table]:
        def tables_of(piece: Piece, file_format: Format) -> list[Table]:
            place = {"first_line": piece.first_line, "first_sentence": piece.first_sentence}
            return read_tables(piece.data, file_format, self.limits, skipped=skipped, **place)

        tables = tables_of(chunk.text, file_format)
        if chunk.companion is None:
            return tables
        with errors_in("companion"):
            columns = tables_of(chunk.companion, Format.CONLLU)
        return [with_companion(tables[0], columns)]

    def _model_for(self, job: FileJob, *, may_be_slight: bool) -> Model | None:
        if job.format == Input.DAG or job.verb == Verb.SEGMENT:
            model = self.registry.named(job.model or self.morph_model)
            if model.kind.finds_mwes:
                raise RequestError(
                    "invalid_request",
                    f"{model.name} finds MWEs, and cannot segment or read a DAG; name {self.morph_model}",
                )
            return model
        if job.model:
            return self.registry.named(job.model)
        return None if job.chosen else self.registry.choose(self._samples(job), may_be_slight=may_be_slight)

    def _samples(self, job: FileJob) -> Iterator[Sample]:
        """Of all that can be read. Tagging will report the rest."""
        for chunk in job.cutter.chunks(Chunk(job.file)):
            if job.format == Input.TEXT:
                yield Sample.of_text(
                    chunk.text.data.strip()[: job.cutter.usual_bytes].decode(errors="ignore"),
                    by_line=job.by_line,
                )
                continue
            try:
                batch = Batch.concatenate(
                    [table.batch for table in self._tables(chunk, Format(job.format), [])]
                )
            except InputError:
                continue
            yield Sample(batch.starts, batch.form)


def _slices_of(sentences: Sequence[GivenSentence]) -> Iterator[range]:
    start = words = 0
    for stop, sentence in enumerate(sentences, 1):
        words += len(sentence.words)
        if words >= _SLICE_WORDS or stop == len(sentences):
            yield range(start, stop)
            start, words = stop, 0


def _first_line_of(piece: Piece) -> int:
    """Past the columns' names and any blank lines."""
    text = piece.data.removeprefix(last_header(piece.data)).lstrip()
    return piece.first_line + piece.data.count(b"\n", 0, len(piece.data) - len(text))


def _finds_mwes(model: Model | None) -> bool:
    return model is None or model.kind.finds_mwes


def _with_zeros(summary: Summary, model: Model | None) -> Summary:
    """With the count of its own kind of model, even if nothing was tagged."""
    return summary + (Summary(mwes=0) if _finds_mwes(model) else Summary(guessed=0))


def _decoded(piece: Piece, encoding: str) -> Piece:
    data = to_utf8(piece.data, encoding)
    is_first = piece.first_line == 1 and not piece.first_offset
    return piece._replace(data=data.removeprefix(codecs.BOM_UTF8) if is_first else data)


def _checked(model: Model | None, wishes: Wishes, job: FileJob | None = None) -> Model | None:
    """The model, if it can do all that is asked. An option that quietly did nothing would mislead."""
    for_mwes = wishes != NO_WISHES or (
        job and (job.confidences or (job.keep_mwes and job.format in _UNSPLIT))
    )
    if model and for_mwes and not model.kind.finds_mwes:
        raise RequestError(
            "invalid_request",
            f"{model.name} finds no MWEs, so it takes no lexicon and no option about them",
        )
    if model and wishes.lexicon and not model.kind.takes_lexicon:
        kind = model.folder.manifest.kind
        raise RequestError(
            "invalid_request", f"{model.name} is a {kind} model, and only a combined one takes a lexicon"
        )
    return model
