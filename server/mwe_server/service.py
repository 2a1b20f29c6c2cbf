"""Reading a request, finding its model, and handing both to that kind's jobs. It runs in worker threads."""

from dataclasses import dataclass, replace

from mwe_models.combined.tagger import CombinedTagger
from mwe_models.corpus.batch import Column, Limits
from mwe_models.corpus.expressions import read_expressions
from mwe_models.corpus.files import errors_in
from mwe_models.corpus.reader import read_tables, to_utf8, with_companion
from mwe_models.corpus.table import Format, Table
from mwe_models.mwe.choice import NO_WISHES, Wishes
from mwe_models.polish.baselines import Strategy
from mwe_models.text.dictionary import plain_language
from mwe_models.text.splitting import sample_of
from mwe_server import morph_jobs, mwe_jobs, records
from mwe_server.errors import RequestError
from mwe_server.morph_jobs import Source
from mwe_server.mwe_jobs import Part
from mwe_server.raw_text import SplitText
from mwe_server.registry import Entry, Registry
from mwe_server.results import FileJob, Input, Output, Result, Upload, Verb
from mwe_server.schemas import SegmentRequest, TagRequest

WARM_UP_GRAPH = b"0\t1\ta\ta\tign\t\t\t0\t\t\t\n"
# One with a tree, and one without.
WARM_UP_SENTENCES = b"1\ta\t_\t_\t_\t_\t0\troot\t_\t_\n\n1\ta" + b"\t_" * 8


@dataclass(frozen=True)
class Service:
    registry: Registry
    limits: Limits
    # The model for DAGs and for segmenting, when none is named.
    morph_model: str

    def on_json(self, request: TagRequest | SegmentRequest, verb: Verb) -> Result:
        strategy = request.strategy if isinstance(request, SegmentRequest) else Strategy.CRF
        wishes = request.wishes() if isinstance(request, TagRequest) else NO_WISHES
        if isinstance(request, TagRequest) and request.sentences is not None:
            batch = records.batch_of(request.sentences, self.limits)
            model = _checked(self._model_for_words(request.model, [batch.form]), wishes)
            if model is None or model.finds_mwes:
                sentences = records.request_records(request.sentences)
                return mwe_jobs.on_sentences(sentences, batch, model, verb, wishes, is_raw=False)
            source = Source.of_sentences(request.sentences, model.morph_tagger)
            return morph_jobs.on_json(source, model, verb, strategy)

        upload = Upload((request.text or request.dag or "").encode())
        kind = Input.DAG if request.text is None else Input.TEXT
        model = _checked(self._model_for_unsplit(upload, kind, request.model, verb), wishes)
        if model is None or model.finds_mwes:
            text = self._split(upload, model, by_line=request.by_line)
            return mwe_jobs.on_sentences(
                text.records(lines=False), text.batch, model, verb, wishes, is_raw=True
            )
        source = self._graphs(upload, kind, model, by_line=request.by_line)
        return morph_jobs.on_json(source, model, verb, strategy)

    def on_file(self, job: FileJob) -> Result:
        if job.companion and job.format != Input.PARSEMETSV:
            raise RequestError("invalid_request", "a companion file goes only with from=parsemetsv")
        with errors_in("lexicon"):
            wishes = Wishes(job.min_confidence, read_expressions(job.lexicon))
        if job.format in (Input.TEXT, Input.DAG):
            data = to_utf8(job.file.data, job.encoding)
            if job.file.first_line == 1:
                data = data.removeprefix("\ufeff".encode())
            upload = job.file._replace(data=data)
            model = _checked(self._model_for_unsplit(upload, job.format, job.model, job.verb), wishes, job)
            if model is None or model.finds_mwes:
                text = self._split(upload, model, by_line=job.by_line)
                return mwe_jobs.on_file([Part.of_text(text)], model, job, wishes)
            sources = [self._graphs(upload, job.format, model, by_line=job.by_line)]
        elif job.verb == Verb.SEGMENT:
            raise RequestError(
                "invalid_request", f"{job.format} is already split into words; segment txt or dag"
            )
        else:
            tables = self._tables(job)
            model = _checked(
                self._model_for_words(job.model, [each.batch.form for each in tables]), wishes, job
            )
            if model is None or model.finds_mwes:
                return mwe_jobs.on_file(list(map(Part.of_table, tables)), model, job, wishes)
            sources = [Source.of_table(table, model.morph_tagger) for table in tables]
        return morph_jobs.on_file(sources, model, job.verb, job.strategy, job.output)

    def warm_up(self, name: str) -> None:
        """Load the model, and compile all that a request runs."""
        if self.registry.named(name).finds_mwes:
            job = FileJob(Upload(WARM_UP_SENTENCES), model=name)
            self.on_file(job)
            self.on_file(replace(job, verb=Verb.MARGINALS, output=Output.JSONL))
        else:
            self.on_file(
                FileJob(Upload(WARM_UP_GRAPH), format=Input.DAG, model=name, strategy=Strategy.SHORTEST)
            )

    def _graphs(self, upload: Upload, kind: Input, model: Entry, *, by_line: bool) -> Source:
        if kind == Input.TEXT:
            return Source.of_text(upload, model.morph_tagger, self.limits, by_line=by_line)
        return Source.of_dag(upload, model.morph_tagger, self.limits)

    def _split(self, upload: Upload, model: Entry | None, *, by_line: bool) -> SplitText:
        if model is None:
            return SplitText.empty()
        if plain_language(model.language or "") == "pl":
            tagger = self.registry.named(self.morph_model).morph_tagger
            return SplitText.by_morph_tagger(upload, tagger, self.limits, by_line=by_line)
        return SplitText.by_simplemma(upload, model, self.limits, by_line=by_line)

    def _tables(self, job: FileJob) -> list[Table]:
        def tables_of(upload: Upload, file_format: Format) -> list[Table]:
            return read_tables(
                to_utf8(upload.data, job.encoding), file_format, self.limits, first_line=upload.first_line
            )

        tables = tables_of(job.file, Format(job.format))
        if job.companion is None:
            return tables
        with errors_in("companion"):
            columns = tables_of(job.companion, Format.CONLLU)
        return [with_companion(tables[0], columns)]

    def _model_for_unsplit(self, upload: Upload, kind: Input, name: str | None, verb: Verb) -> Entry | None:
        if kind == Input.TEXT and verb != Verb.SEGMENT:
            return self._model_for_words(name, [] if name else [sample_of(upload.data.decode())])
        model = self.registry.named(name or self.morph_model)
        if model.finds_mwes:
            raise RequestError(
                "invalid_request",
                f"{model.name} finds MWEs, and cannot segment or read a DAG; name {self.morph_model}",
            )
        return model

    def _model_for_words(self, name: str | None, forms: list[Column]) -> Entry | None:
        if name:
            return self.registry.named(name)
        if any(len(column.ids) for column in forms):
            return self.registry.choose(Column.concatenate(forms))
        return None


def _checked(model: Entry | None, wishes: Wishes, job: FileJob | None = None) -> Entry | None:
    """The model, if it can do all that is asked. An option that quietly did nothing would mislead."""
    for_mwes = wishes != NO_WISHES or (job and (job.keep_mwes or job.confidences))
    if model and for_mwes and not model.finds_mwes:
        raise RequestError(
            "invalid_request",
            f"{model.name} finds no MWEs, so it takes no lexicon and no option about them",
        )
    if model and wishes.lexicon and model.kind != CombinedTagger.KIND:
        raise RequestError(
            "invalid_request",
            f"{model.name} is a {model.kind} model, and only a {CombinedTagger.KIND} one takes a lexicon",
        )
    return model
