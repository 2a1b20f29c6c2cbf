"""From a request to its stages: which models it gets, and whether they can do all that it asks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from msgspec.structs import replace

from mwe_common.choices import Strategy, Verb
from mwe_common.cutting import Chunk
from mwe_common.errors import InputError, RequestError
from mwe_common.formats import Format, InputFormat, OutputFormat
from mwe_common.record_files import layout_of
from mwe_common.requests import FileRequest
from mwe_models.corpus.batch import Batch
from mwe_models.corpus.limits import Limits
from mwe_models.mwe.choice import DEFAULT_OPTIONS, MweOptions
from mwe_models.pipeline import joined_texts, morph_stage, mwe_stage
from mwe_models.pipeline.choice import Model, Registry
from mwe_models.pipeline.mwe_stage import Finder
from mwe_models.pipeline.stages import Stages, tables_of
from mwe_models.text.dictionary import plain_language
from mwe_models.text.languages import Sample


@dataclass(frozen=True)
class Planner:
    registry: Registry
    limits: Limits
    morph_model: str

    def model_for(
        self, request: FileRequest, samples: Iterable[Sample], *, may_be_slight: bool
    ) -> Model | None:
        """The samples are read only if a model is to be chosen."""
        if request.from_format == InputFormat.DAG or request.verb == Verb.SEGMENT:
            model = self.registry.named(request.model or self.morph_model)
            if model.kind.finds_mwes and request.from_format == InputFormat.DAG:
                raise RequestError(f"{model.name} finds MWEs, and cannot read a DAG; name {self.morph_model}")
            return model
        if request.model:
            return self.registry.named(request.model)
        return None if request.chosen else self.registry.choose(samples, may_be_slight=may_be_slight)

    def samples(self, request: FileRequest, whole: Chunk) -> Iterator[Sample]:
        """Of all that can be read. Tagging will report the rest."""
        if request.from_format.has_records:
            yield from self._samples_of_records(request, whole)
            return
        for chunk in request.cutter.chunks(Chunk(whole.text)):
            if request.from_format == InputFormat.TEXT:
                start = chunk.text.data.strip()[: request.cutter.usual_bytes]
                yield Sample.of_text(start.decode(errors="ignore"), by_line=request.by_line)
                continue
            try:
                tables = tables_of(chunk, Format(request.from_format), self.limits, [])
            except InputError:
                continue
            batch = Batch.concatenate([table.batch for table in tables])
            yield Sample(batch.starts, batch.form)

    def _samples_of_records(self, request: FileRequest, whole: Chunk) -> Iterator[Sample]:
        for piece, _ in request.cutter.chunks(whole):
            records = layout_of(piece.data, request.from_format, request.text_field).records(piece.data, 1)
            texts = joined_texts.chunk_of([record.text for record in records])
            yield from islice(self.samples(replace(request, from_format=InputFormat.TEXT), texts), 1)

    def stages(
        self, request: FileRequest, model: Model | None, options: MweOptions, *, counts_others: bool = False
    ) -> Stages:
        """With `counts_others`, sentences in other languages are counted even under a named model."""
        is_chosen, language, splitter = request.chosen or not request.model, None, None
        if request.verb == Verb.MARGINALS:
            request = replace(request, to_format=OutputFormat.JSONL)
        if model:
            _check_options(request, model, options)
        if model and not model.kind.finds_mwes:
            # The input's MWEs come back whatever is asked.
            request = replace(request, to_format=morph_stage.output_of(request, model), keep_mwes=True)
        elif model and request.verb == Verb.SEGMENT:
            request, splitter = (
                replace(request, to_format=_segments_output(request, model)),
                self.splitter_of(model),
            )
        else:
            request = replace(request, to_format=mwe_stage.output_of(request))
            if model and (is_chosen or counts_others):
                language = self.registry.language_of(model)
            if model and not request.from_format.is_table:
                splitter = self.splitter_of(model)
        return Stages(
            request, self.limits, Finder(model, language, is_chosen, request.verb, options), splitter
        )

    def splitter_of(self, model: Model) -> Model | None:
        """The model that splits raw text for one that finds MWEs."""
        is_polish = model.kind.finds_mwes and plain_language(model.language or "") == "pl"
        return self.registry.named(self.morph_model) if is_polish else None


def _segments_output(request: FileRequest, model: Model) -> OutputFormat:
    """Of a model that finds MWEs."""
    if request.strategy != Strategy.CRF:
        raise RequestError(
            f"{model.name} has only the strategy crf; the others are for a model such as pl-morph"
        )
    if request.to_format not in (None, OutputFormat.CONLLU, OutputFormat.JSONL):
        raise RequestError(f"{model.name} writes segments only as conllu or jsonl")
    return request.to_format or OutputFormat.CONLLU


def _check_options(request: FileRequest, model: Model, options: MweOptions) -> None:
    """An option that quietly did nothing would mislead."""
    if request.from_format.has_records and not model.kind.finds_mwes:
        raise RequestError(f"{model.name} finds no MWEs, and records get only those; name a model such as pl")
    keeps_in_vain = request.keep_mwes and not request.from_format.is_table
    if not model.kind.finds_mwes and (options != DEFAULT_OPTIONS or request.confidences or keeps_in_vain):
        raise RequestError(f"{model.name} finds no MWEs, so it takes no lexicon and no option about them")
    if options.lexicon and not model.kind.takes_lexicon:
        kind = model.folder.manifest.kind
        raise RequestError(f"{model.name} is a {kind} model, and only a combined one takes a lexicon")
