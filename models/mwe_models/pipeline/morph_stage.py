"""The stage that segments, tags and lemmatises."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mwe_common.choices import Strategy, Verb
from mwe_common.cutting import Piece, last_header
from mwe_common.errors import RequestError
from mwe_common.formats import MWE_COLUMN, Format, InputFormat, OutputFormat, default_output_format
from mwe_common.requests import FileRequest, GivenSentence
from mwe_common.results import Summary
from mwe_models.corpus.batch import offsets_of
from mwe_models.corpus.codes import may_have_codes, read_codes
from mwe_models.corpus.dag_format import DagFile, read_dag
from mwe_models.corpus.dag_writer import write_dag
from mwe_models.corpus.lattice import Lattice, Tagging
from mwe_models.corpus.limits import Limits
from mwe_models.corpus.spacing import NO_SPACE
from mwe_models.corpus.table import Table
from mwe_models.corpus.text import SplitText
from mwe_models.corpus.text_writer import write_text
from mwe_models.jit import Ints
from mwe_models.kinds import MorphTagger
from mwe_models.pipeline import records
from mwe_models.pipeline.batching import Steps, TagGraphs
from mwe_models.pipeline.choice import Model
from mwe_models.pipeline.records import DIGITS, Record
from mwe_models.pipeline.slices import Done
from mwe_models.polish import output
from mwe_models.polish.analysis import AnalysedText, analyse_table, analyse_text, analyse_words
from mwe_models.polish.options import MorphOptions, Probabilities

# A reading that is listed in the reply takes this many times the memory.
_COST_OF_LISTING = 2


@dataclass(frozen=True)
class Source:
    """A lattice, and what its input needs back."""

    lattice: Lattice
    # The line of each graph, and the fields that place each edge in the input.
    lines: Ints
    places: dict[str, Ints]
    split_sentences: bool
    dag: DagFile | None = None
    table: Table | None = None
    # For words that were given, their own sentences.
    given: Callable[[], list[Record]] | None = None
    piece: Piece = Piece(b"")
    text: AnalysedText | None = None

    @classmethod
    def of_text(cls, piece: Piece, tagger: MorphTagger, limits: Limits, *, by_line: bool) -> Self:
        text = analyse_text(
            piece.data.decode(), tagger.analyser, limits, by_line=by_line, first_line=piece.first_line
        )
        places = {"start": text.begins + piece.first_offset, "end": text.ends + piece.first_offset}
        return cls(text.lattice, text.lines, places, not by_line, piece=piece, text=text)

    @classmethod
    def of_dag(cls, piece: Piece, tagger: MorphTagger, limits: Limits) -> Self:
        dag = read_dag(piece.data, tagger.tagset, limits, first_line=piece.first_line)
        places = {
            "from_node": dag.tail_names.map(int, np.int64),
            "to_node": dag.head_names.map(int, np.int64),
        }
        return cls(dag.lattice, dag.lines[dag.lattice.starts[:-1]], places, True, dag)

    @classmethod
    def of_table(cls, table: Table, tagger: MorphTagger, limits: Limits) -> Self:
        lattice = analyse_table(table, tagger.analyser, limits)
        return cls(
            lattice,
            table.sentence_line_numbers,
            {},
            False,
            table=table,
            given=lambda: _records_with_mwes(table),
        )

    @classmethod
    def of_sentences(cls, sentences: Sequence[GivenSentence], tagger: MorphTagger, limits: Limits) -> Self:
        words = [word for sentence in sentences for word in sentence.words]
        glued = [False, *(NO_SPACE in (word.misc or "").split("|") for word in words)][:-1]
        starts = offsets_of([len(sentence.words) for sentence in sentences])
        lattice = analyse_words(starts, [word.form for word in words], glued, tagger.analyser, limits)
        return cls(lattice, starts[:-1], {}, False, given=lambda: records.request_records(sentences))

    def words(self, tagging: Tagging) -> SplitText:
        spans = (self.places["start"], self.places["end"]) if "start" in self.places else None
        return output.words_of(self.lattice, tagging, self.lines, spans).placed_at(self.piece)


def as_records(
    source: Source, model: Model, verb: Verb, strategy: Strategy, limits: Limits
) -> Steps[Done[list[Record]]]:
    probabilities = Probabilities.NONE if verb == Verb.SEGMENT else Probabilities.MARGINALS
    tagging, summary = yield from _tag(source, model, MorphOptions(probabilities, strategy), verb, limits)
    return Done(_records(source, tagging, verb, lines=False), summary)


def as_dag(
    source: Source, model: Model, options: MorphOptions, limits: Limits, *, numeric: bool
) -> Steps[Done[bytes]]:
    """With Concraft-pl's options."""
    tagging, summary = yield from _tag(source, model, options, Verb.TAG, limits)
    return Done(write_dag(source.lattice, tagging, source.dag, numeric=numeric), summary)


def as_file(source: Source, model: Model, request: FileRequest, limits: Limits) -> Steps[Done[bytes]]:
    is_table = request.to_format in (OutputFormat.CONLLU, OutputFormat.CUPT)
    probabilities = Probabilities.NONE if is_table else Probabilities.MARGINALS
    options = MorphOptions(probabilities, request.strategy, lemmas=request.to_format != OutputFormat.DAG)
    tagging, summary = yield from _tag(source, model, options, request.verb, limits)
    if request.to_format == OutputFormat.DAG:
        body = write_dag(source.lattice, tagging, source.dag)
    elif request.to_format == OutputFormat.JSONL:
        body = records.json_lines(_records(source, tagging, request.verb, lines=True))
    elif source.table:
        body = output.rewrite_table(source.table, source.words(tagging), Format(str(request.to_format)))
    else:
        body = write_text(source.words(tagging), paragraphs=source.split_sentences)
    return Done(body, summary)


def output_of(request: FileRequest, model: Model) -> OutputFormat:
    """cupt only gives back the input's own MWE column."""
    is_cupt = request.from_format == InputFormat.CUPT
    if request.from_format == InputFormat.CONLLU and (header := last_header(request.chunk.text.data)):
        is_cupt = MWE_COLUMN.encode() in header
    has_column = is_cupt or request.from_format == InputFormat.PARSEMETSV
    if request.to_format == OutputFormat.PARSEMETSV or (
        request.to_format == OutputFormat.CUPT and not has_column
    ):
        raise RequestError(
            f"{model.name} finds no MWEs, and writes only conllu, dag or jsonl; or from cupt, cupt",
        )
    return request.to_format or default_output_format(
        InputFormat.CUPT if is_cupt else request.from_format, finds_mwes=False
    )


def _tag(
    source: Source, model: Model, options: MorphOptions, verb: Verb, limits: Limits
) -> Steps[tuple[Tagging, Summary]]:
    readings = model.morph_tagger.count_readings(source.lattice)
    limits.check_readings(readings * _COST_OF_LISTING if verb == Verb.MARGINALS else readings)
    options = replace(options, split_sentences=source.split_sentences)
    tagging: Tagging = yield TagGraphs(model.name, model.morph_tagger, options), source.lattice
    tagging = source.text.as_laid_out(tagging) if source.text else tagging
    guessed = int(source.lattice.unknown[tagging.path_edges].sum())
    return tagging, Summary(
        sentences=int(tagging.ends_sentence.sum()), words=len(tagging.path), guessed=guessed
    )


def _records_with_mwes(table: Table) -> list[Record]:
    sentences = records.table_records(table)
    if may_have_codes(table):
        mwes = read_codes(table, need_categories=False).checked().mwes
        records.add_mwes(sentences, mwes)
        # CoNLL-U does not say which sentences were annotated.
        for sentence in sentences if MWE_COLUMN not in table.names else ():
            if not sentence["mwes"]:
                del sentence["mwes"]
    return sentences


def _records(source: Source, tagging: Tagging, verb: Verb, *, lines: bool) -> list[Record]:
    if verb == Verb.MARGINALS:
        graphs = _graphs(source, tagging)
        return records.with_lines(graphs, source.lines) if lines else graphs
    words = source.words(tagging)
    columns: dict[str, list[Any]] = {"form": words.form.strings()}
    columns |= {name: places[tagging.path_edges].tolist() for name, places in source.places.items()}
    if verb == Verb.TAG:
        columns |= {name: column.strings() for name, column in words.tags.items()}
        columns |= {
            "guessed": words.guessed.tolist(),
            "confidence": _rounded(tagging.probabilities[tagging.path]),
        }
    if source.given is None:
        return records.sentence_records(words.starts, columns, words.lines if lines else None)
    return [
        given | {"words": [old | new for old, new in zip(given["words"], ours["words"], strict=True)]}
        for given, ours in zip(source.given(), records.sentence_records(words.starts, columns), strict=True)
    ]


def _rounded(probabilities: ArrayLike) -> list[float]:
    return np.minimum(probabilities, 1).round(DIGITS).tolist()


def _graphs(source: Source, tagging: Tagging) -> list[Record]:
    lattice, places = source.lattice, {name: values.tolist() for name, values in source.places.items()}
    chosen, ends = set(tagging.path.tolist()), set(tagging.path_edges[tagging.ends_sentence].tolist())
    probabilities = _rounded(tagging.probabilities)
    readings = [
        {"xpos": tag, "lemma": lemma, "probability": probability, "chosen": reading in chosen}
        for reading, (tag, lemma, probability) in enumerate(
            zip(tagging.tag.strings(), tagging.lemma.strings(), probabilities, strict=True)
        )
    ]
    totals = _rounded(np.bincount(tagging.reading_edges, tagging.probabilities, lattice.edge_count))
    unknown, spans = lattice.unknown.tolist(), pairwise(tagging.reading_starts.tolist())
    edges = [
        {
            "form": form,
            **{name: values[edge] for name, values in places.items()},
            "probability": totals[edge],
            "guessed": unknown[edge],
            "ends_sentence": edge in ends,
            "readings": sorted(readings[start:stop], key=lambda reading: -reading["probability"]),
        }
        for edge, (form, (start, stop)) in enumerate(zip(lattice.form.strings(), spans, strict=True))
    ]
    return [{"edges": edges[start:stop]} for start, stop in pairwise(lattice.starts.tolist())]
