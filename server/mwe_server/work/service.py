"""Reading a job, finding its model, and handing both to that kind's steps."""

import codecs
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from typing import Self

from pydantic import ValidationError

from mwe_models import kinds
from mwe_models.corpus.batch import Column
from mwe_models.corpus.expressions import expression_of, lexicon_of, read_expressions
from mwe_models.corpus.files import errors_in
from mwe_models.corpus.formats import Format
from mwe_models.corpus.limits import Limits
from mwe_models.corpus.reader import read_tables, to_utf8, with_companion
from mwe_models.corpus.table import Table
from mwe_models.errors import InputError, UnavailableError
from mwe_models.mwe.choice import NO_WISHES, Wishes
from mwe_models.polish.options import Strategy
from mwe_models.text.dictionary import plain_language
from mwe_models.text.splitting import sample_of
from mwe_server import schemas
from mwe_server.errors import RequestError
from mwe_server.jobs import Answer, FileJob, Input, Job, JsonJob, OnError, Output, Result, Setup, Upload, Verb
from mwe_server.schemas import SegmentRequest, TagRequest
from mwe_server.work import morph_jobs, mwe_jobs, records
from mwe_server.work.merging import Steps, run_together
from mwe_server.work.morph_jobs import Source
from mwe_server.work.mwe_jobs import Part
from mwe_server.work.raw_text import RawText
from mwe_server.work.registry import Model, Registry

WARM_UP_GRAPH = b"0\t1\ta\ta\tign\t\t\t0\t\t\t\n"
# One with a tree, and one without.
WARM_UP_SENTENCES = b"1\ta\t_\t_\t_\t_\t0\troot\t_\t_\n\n1\ta" + b"\t_" * 8
_UNSPLIT = Input.TEXT, Input.DAG


@dataclass(frozen=True)
class Service:
    registry: Registry
    limits: Limits
    # The model for DAGs and for segmenting, when none is named.
    morph_model: str

    @classmethod
    def of(cls, setup: Setup) -> Self:
        settings = setup.settings
        return cls(Registry.of(setup.catalogue, settings.device), settings.limits, settings.morph_model)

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
            text = FileJob(Upload(b"a b."), format=Input.TEXT, model=name)
            if self.registry.named(name).kind.finds_mwes:
                job = FileJob(Upload(WARM_UP_SENTENCES), model=name)
                yield from self._on_file(job)
                yield from self._on_file(replace(job, verb=Verb.MARGINALS, output=Output.JSONL))
            else:
                yield from self._on_file(
                    replace(text, file=Upload(WARM_UP_GRAPH), format=Input.DAG, strategy=Strategy.SHORTEST)
                )
            # Without Morfeusz, all but Polish text still works.
            with suppress(UnavailableError):
                yield from self._on_file(text)
        return Result([])

    def _on_json(self, job: JsonJob) -> Steps[Result]:
        request, verb = _validated(job), job.verb
        strategy, wishes = Strategy.CRF, NO_WISHES
        if isinstance(request, SegmentRequest):
            strategy = request.strategy
        else:
            wishes = Wishes(
                request.min_confidence, lexicon_of(starmap(expression_of, request.lexicon.items()))
            )

        if isinstance(request, TagRequest) and request.sentences is not None:
            batch = records.batch_of(request.sentences, self.limits)
            model = _checked(self._model_for_words(request.model, [batch.form]), wishes)
            if model is None or model.kind.finds_mwes:
                part = Part(batch, partial(records.request_records, request.sentences))
                return (yield from mwe_jobs.on_sentences(part, model, verb, wishes))
            source = Source.of_sentences(request.sentences, model.morph_tagger)
        else:
            upload = Upload((request.text or request.dag or "").encode())
            kind = Input.DAG if request.text is None else Input.TEXT
            model = _checked(self._model_for_unsplit(upload, kind, request.model, verb), wishes)
            if model is None or model.kind.finds_mwes:
                text = yield from self._split(upload, model, by_line=request.by_line)
                return (yield from mwe_jobs.on_sentences(text.part(lines=False), model, verb, wishes))
            source = self._graphs(upload, kind, model, by_line=request.by_line)
        return (yield from morph_jobs.on_json(source, model, verb, strategy))

    def _on_file(self, job: FileJob) -> Steps[Result]:
        if job.companion and job.format != Input.PARSEMETSV:
            raise RequestError("invalid_request", "a companion file goes only with from=parsemetsv")
        if job.verb == Verb.SEGMENT and job.format not in _UNSPLIT:
            raise RequestError(
                "invalid_request", f"{job.format} is already split into words; segment txt or dag"
            )
        with errors_in("lexicon"):
            wishes = Wishes(job.min_confidence, read_expressions(job.lexicon))
        with errors_in("companion"):
            companion = job.companion and _decoded(job.companion, job.encoding)
        job = replace(job, file=_decoded(job.file, job.encoding), companion=companion)
        try:
            return (yield from self._tag_file(job, wishes))
        except InputError:
            if job.on_error == OnError.STOP:
                raise

        # It brings in the client, which most workers never need.
        from mwe_server.work.keeping import keep_bad_sentences

        model = _checked(self._model_for_faulty(job), wishes, job)
        finds_mwes = model is None or model.kind.finds_mwes
        output = morph_jobs.output_of(job, model) if model and not finds_mwes else mwe_jobs.output_of(job)
        job = replace(job, model=model.name if model else None, output=output)
        return (
            yield from keep_bad_sentences(job, partial(self._tag_file, wishes=wishes), finds_mwes=finds_mwes)
        )

    def _tag_file(self, job: FileJob, wishes: Wishes) -> Steps[Result]:
        if job.format in _UNSPLIT:
            model = _checked(self._model_for_unsplit(job.file, job.format, job.model, job.verb), wishes, job)
            if model is None or model.kind.finds_mwes:
                text = yield from self._split(job.file, model, by_line=job.by_line)
                table = text.words.table(paragraphs=not job.by_line, first_offset=text.first_offset)
                return (yield from mwe_jobs.on_file([(table, text.part(lines=True))], model, job, wishes))
            sources = [self._graphs(job.file, job.format, model, by_line=job.by_line)]
        else:
            tables = self._tables(job)
            forms = [table.batch.form for table in tables]
            model = _checked(self._model_for_words(job.model, forms), wishes, job)
            if model is None or model.kind.finds_mwes:
                parts = [
                    (table, Part(table.batch, partial(records.table_records, table))) for table in tables
                ]
                return (yield from mwe_jobs.on_file(parts, model, job, wishes))
            sources = [Source.of_table(table, model.morph_tagger) for table in tables]
        return (yield from morph_jobs.on_file(sources, model, job))

    def _graphs(self, upload: Upload, kind: Input, model: Model, *, by_line: bool) -> Source:
        if kind == Input.TEXT:
            return Source.of_text(upload, model.morph_tagger, self.limits, by_line=by_line)
        return Source.of_dag(upload, model.morph_tagger, self.limits)

    def _split(self, upload: Upload, model: Model | None, *, by_line: bool) -> Steps[RawText]:
        if model is None:
            return RawText.empty()
        if plain_language(model.language or "") == "pl":
            splitter = self.registry.named(self.morph_model)
            return (yield from RawText.by_morph_tagger(upload, splitter, self.limits, by_line=by_line))
        return RawText.by_simplemma(upload, model, self.limits, by_line=by_line)

    def _tables(self, job: FileJob) -> list[Table]:
        def tables_of(upload: Upload, file_format: Format) -> list[Table]:
            return read_tables(upload.data, file_format, self.limits, first_line=upload.first_line)

        tables = tables_of(job.file, Format(job.format))
        if job.companion is None:
            return tables
        with errors_in("companion"):
            columns = tables_of(job.companion, Format.CONLLU)
        return [with_companion(tables[0], columns)]

    def _model_for_faulty(self, job: FileJob) -> Model | None:
        """Chosen by all the sentences that can be read."""
        if job.format in _UNSPLIT:
            return self._model_for_unsplit(job.file, job.format, job.model, job.verb)
        tables = [] if job.model else read_tables(job.file.data, Format(job.format), self.limits, skipped=[])
        return self._model_for_words(job.model, [table.batch.form for table in tables])

    def _model_for_unsplit(self, upload: Upload, kind: Input, name: str | None, verb: Verb) -> Model | None:
        if kind == Input.TEXT and verb != Verb.SEGMENT:
            return self._model_for_words(name, [] if name else [sample_of(upload.data.decode())])
        model = self.registry.named(name or self.morph_model)
        if model.kind.finds_mwes:
            raise RequestError(
                "invalid_request",
                f"{model.name} finds MWEs, and cannot segment or read a DAG; name {self.morph_model}",
            )
        return model

    def _model_for_words(self, name: str | None, forms: list[Column]) -> Model | None:
        if name:
            return self.registry.named(name)
        if any(len(column.ids) for column in forms):
            return self.registry.choose(Column.concatenate(forms))
        return None


def _validated(job: JsonJob) -> TagRequest | SegmentRequest:
    try:
        return schemas.REQUESTS[job.verb].model_validate_json(job.body)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        advice = f". A file goes to /v1/{job.verb}/file" * (fault["type"] == "json_invalid")
        raise RequestError(
            "invalid_request", schemas.describe_fault(fault["loc"], fault["msg"]) + advice
        ) from None


def _decoded(upload: Upload, encoding: str) -> Upload:
    data = to_utf8(upload.data, encoding)
    return upload._replace(data=data.removeprefix(codecs.BOM_UTF8) if upload.first_line == 1 else data)


def _checked(model: Model | None, wishes: Wishes, job: FileJob | None = None) -> Model | None:
    """The model, if it can do all that is asked. An option that quietly did nothing would mislead."""
    for_mwes = wishes != NO_WISHES or (job and (job.keep_mwes or job.confidences))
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
