"""Requests to a model that segments, tags and lemmatises."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from mwe_models.corpus.batch import offsets_of
from mwe_models.corpus.dag_format import DagFile, read_dag
from mwe_models.corpus.dag_writer import write_dag
from mwe_models.corpus.lattice import Lattice, Tagging
from mwe_models.corpus.limits import Limits
from mwe_models.corpus.spacing import NO_SPACE
from mwe_models.corpus.table import Table
from mwe_models.corpus.text import SplitText
from mwe_models.jit import Ints
from mwe_models.kinds import MorphTagger
from mwe_models.polish import output
from mwe_models.polish.analysis import analyse_table, analyse_text, analyse_words
from mwe_models.polish.options import Options, Probabilities, Strategy
from mwe_server.errors import RequestError
from mwe_server.jobs import FileJob, Input, Output, Result, Upload, Verb
from mwe_server.schemas import Sentence
from mwe_server.work import records
from mwe_server.work.merging import Steps, TagGraphs
from mwe_server.work.records import DIGITS, Record
from mwe_server.work.registry import Model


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

    @classmethod
    def of_text(cls, upload: Upload, tagger: MorphTagger, limits: Limits, *, by_line: bool) -> Self:
        text = analyse_text(
            upload.data.decode(), tagger.analyser, limits, by_line=by_line, first_line=upload.first_line
        )
        places = {"start": text.begins + upload.first_offset, "end": text.ends + upload.first_offset}
        return cls(text.lattice, text.lines, places, not by_line)

    @classmethod
    def of_dag(cls, upload: Upload, tagger: MorphTagger, limits: Limits) -> Self:
        dag = read_dag(upload.data, tagger.tagset, limits, first_line=upload.first_line)
        places = {
            "from_node": dag.tail_names.map(int, np.int64),
            "to_node": dag.head_names.map(int, np.int64),
        }
        return cls(dag.lattice, dag.lines[dag.lattice.starts[:-1]], places, True, dag)

    @classmethod
    def of_table(cls, table: Table, tagger: MorphTagger) -> Self:
        lattice = analyse_table(table, tagger.analyser)
        return cls(
            lattice,
            table.sentence_line_numbers,
            {},
            False,
            table=table,
            given=lambda: records.table_records(table),
        )

    @classmethod
    def of_sentences(cls, sentences: Sequence[Sentence], tagger: MorphTagger) -> Self:
        words = [word for sentence in sentences for word in sentence.words]
        glued = [False, *(NO_SPACE in (word.misc or "").split("|") for word in words)][:-1]
        starts = offsets_of([len(sentence.words) for sentence in sentences])
        lattice = analyse_words(starts, [word.form for word in words], glued, tagger.analyser)
        return cls(lattice, starts[:-1], {}, False, given=lambda: records.request_records(sentences))

    def words(self, tagging: Tagging) -> SplitText:
        spans = (self.places["start"], self.places["end"]) if "start" in self.places else None
        return output.words_of(self.lattice, tagging, self.lines, spans)


def on_json(source: Source, model: Model, verb: Verb, strategy: Strategy) -> Steps[Result]:
    result = Result([model.name], guessed=0)
    probabilities = Probabilities.NONE if verb == Verb.SEGMENT else Probabilities.MARGINALS
    tagging = yield from _tag(source, model, Options(probabilities, strategy), result)
    key = "graphs" if verb == Verb.MARGINALS else "sentences"
    result.body = msgspec.json.encode(
        {"model": model.name, key: _records(source, tagging, verb, lines=False)}
    )
    return result


def on_file(sources: list[Source], model: Model, job: FileJob) -> Steps[Result]:
    wanted = output_of(job, model)
    probabilities = Probabilities.NONE if wanted == Output.CONLLU else Probabilities.MARGINALS
    options = Options(probabilities, job.strategy, lemmas=wanted != Output.DAG)
    result, pieces = Result([model.name], media_type=wanted.media_type, guessed=0), []
    for source in sources:
        lattice, tagging = (
            source.lattice,
            (yield from _tag(source, model, options, result)),
        )
        if wanted == Output.DAG:
            pieces.append(write_dag(lattice, tagging, source.dag))
        elif wanted == Output.JSONL:
            pieces.append(records.json_lines(_records(source, tagging, job.verb, lines=True)))
        elif source.table:
            pieces.append(output.rewrite_table(source.table, source.words(tagging)))
        else:
            pieces.append(source.words(tagging).conllu(paragraphs=source.split_sentences))
    result.body = b"".join(pieces)
    return result


def output_of(job: FileJob, model: Model) -> Output:
    if job.output in (Output.CUPT, Output.PARSEMETSV):
        raise RequestError(
            "invalid_request", f"{model.name} finds no MWEs, and writes only conllu, dag or jsonl"
        )
    return job.output or (Output.DAG if job.format == Input.DAG else Output.CONLLU)


def _tag(source: Source, model: Model, options: Options, result: Result) -> Steps[Tagging]:
    options = replace(options, split_sentences=source.split_sentences)
    tagging: Tagging = yield TagGraphs(model.name, model.morph_tagger, options), source.lattice
    result.sentences += int(tagging.ends_sentence.sum())
    result.words += len(tagging.path)
    result.guessed = (result.guessed or 0) + int(source.lattice.unknown[tagging.path_edges].sum())
    return tagging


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
