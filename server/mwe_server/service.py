"""Reading a request, finding its model, and handing both to that kind's jobs. It runs in worker threads."""

from dataclasses import dataclass, replace

from mwe_models.corpus.batch import Batch, Column, Limits
from mwe_models.corpus.reader import read_tables, to_utf8, with_companion
from mwe_models.corpus.table import Format, Table
from mwe_models.errors import InputError
from mwe_models.polish.baselines import Strategy
from mwe_server import morph_jobs, mwe_jobs, records
from mwe_server.errors import RequestError
from mwe_server.morph_jobs import Source
from mwe_server.registry import Entry, Registry
from mwe_server.results import FileJob, Input, Output, Result, Upload, Verb
from mwe_server.schemas import SegmentRequest, TagRequest

WARM_UP_GRAPH = b"0\t1\ta\ta\tign\t\t\t0\t\t\t\n"


@dataclass(frozen=True)
class Service:
    registry: Registry
    limits: Limits
    # The model for DAGs and for segmenting, when none is named.
    morph_model: str

    def on_json(self, request: TagRequest | SegmentRequest, verb: Verb) -> Result:
        strategy = request.strategy if isinstance(request, SegmentRequest) else Strategy.CRF
        if isinstance(request, TagRequest) and request.sentences is not None:
            batch = records.batch_of(request.sentences, self.limits)
            model = self._model_for_words(request.model, [batch])
            if model is None or model.finds_mwes:
                return mwe_jobs.on_sentences(records.request_records(request.sentences), batch, model, verb)
            return morph_jobs.on_json(
                Source.of_sentences(request.sentences, model.morph_tagger), model, verb, strategy
            )
        given, kind = (
            (request.text, Input.TEXT) if request.text is not None else (request.dag or "", Input.DAG)
        )
        model, source = self._graphs(
            Upload(given.encode()), kind, request.model, verb, by_line=request.by_line
        )
        return morph_jobs.on_json(source, model, verb, strategy)

    def on_file(self, job: FileJob) -> Result:
        if job.companion and job.format != Input.PARSEMETSV:
            raise RequestError("invalid_request", "a companion file goes only with from=parsemetsv")
        if job.format in (Input.TEXT, Input.DAG):
            data = to_utf8(job.file.data, job.encoding)
            if job.file.first_line == 1:
                data = data.removeprefix("\ufeff".encode())
            model, source = self._graphs(
                job.file._replace(data=data), job.format, job.model, job.verb, by_line=job.by_line
            )
            return morph_jobs.on_file([source], model, job.verb, job.strategy, job.output)
        if job.verb == Verb.SEGMENT:
            raise RequestError(
                "invalid_request", f"{job.format} is already split into words; segment txt or dag"
            )
        tables = self._tables(job)
        chosen = self._model_for_words(job.model, [table.batch for table in tables])
        if chosen is None or chosen.finds_mwes:
            return mwe_jobs.on_tables(tables, chosen, job.verb, job.output)
        sources = [Source.of_table(table, chosen.morph_tagger) for table in tables]
        return morph_jobs.on_file(sources, chosen, job.verb, job.strategy, job.output)

    def warm_up(self, name: str) -> None:
        """Load the model, and compile all that a request runs."""
        if self.registry.named(name).finds_mwes:
            # One sentence with a tree, and one without.
            job = FileJob(Upload(b"1\ta\t_\t_\t_\t_\t0\troot\t_\t_\n\n1\ta" + b"\t_" * 8), model=name)
            self.on_file(job)
            self.on_file(replace(job, verb=Verb.MARGINALS, output=Output.JSONL))
        else:
            self.on_file(
                FileJob(Upload(WARM_UP_GRAPH), format=Input.DAG, model=name, strategy=Strategy.SHORTEST)
            )

    def _graphs(
        self, upload: Upload, kind: Input, name: str | None, verb: Verb, *, by_line: bool
    ) -> tuple[Entry, Source]:
        if not name and kind == Input.TEXT and verb != Verb.SEGMENT:
            raise RequestError(
                "no_model_fits",
                f"no MWE model reads raw text; split it into words first. For Polish tags, name"
                f" {self.morph_model} with -m (over HTTP, `model`)",
            )
        model = self.registry.named(name or self.morph_model)
        if model.finds_mwes:
            raise RequestError(
                "invalid_request",
                f"{model.name} finds MWEs in words, and cannot segment; for Polish, name {self.morph_model}",
            )
        if kind == Input.TEXT:
            return model, Source.of_text(upload, model.morph_tagger, self.limits, by_line=by_line)
        return model, Source.of_dag(upload, model.morph_tagger, self.limits)

    def _tables(self, job: FileJob) -> list[Table]:
        def tables_of(upload: Upload, file_format: Format) -> list[Table]:
            return read_tables(
                to_utf8(upload.data, job.encoding), file_format, self.limits, first_line=upload.first_line
            )

        tables = tables_of(job.file, Format(job.format))
        if job.companion is None:
            return tables
        try:
            columns = tables_of(job.companion, Format.CONLLU)
        except InputError as error:
            error.file = "companion"
            raise
        return [with_companion(tables[0], columns)]

    def _model_for_words(self, name: str | None, batches: list[Batch]) -> Entry | None:
        if name:
            return self.registry.named(name)
        if any(batch.word_count for batch in batches):
            return self.registry.choose(Column.concatenate([batch.form for batch in batches]))
        return None
