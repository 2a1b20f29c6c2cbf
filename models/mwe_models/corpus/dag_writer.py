"""A tagged lattice in Concraft-pl's DAG format, with its order of rows."""

import numpy as np

from mwe_models.corpus import spans
from mwe_models.corpus.batch import Column, distinct
from mwe_models.corpus.dag_format import DagFile
from mwe_models.corpus.lattice import Lattice, Tagging, firsts_of_runs
from mwe_models.corpus.tagset import UNKNOWN
from mwe_models.jit import Bools, Ints


def write_dag(lattice: Lattice, tagging: Tagging, source: DagFile | None, *, numeric: bool = False) -> bytes:
    """With `numeric`, the choice is a weight of 1 and there is no twelfth column."""
    if not lattice.edge_count:
        return b""
    # Three kinds of row: the input's for known edges, and for unknown ones the guesses and then `ign`.
    present = np.diff(tagging.reading_starts) > 0
    given = np.flatnonzero((present & ~lattice.unknown)[lattice.row_edges])
    guessed = np.flatnonzero(lattice.unknown[tagging.reading_edges])
    unknown = np.flatnonzero(present & lattice.unknown)
    edges = np.concatenate([lattice.row_edges[given], tagging.reading_edges[guessed], unknown])
    is_last = np.arange(len(edges)) >= len(edges) - len(unknown)

    def or_empty(column: Column) -> Column:
        return Column.concatenate([column.select(given), Column.blank(len(edges) - len(given), "")])

    lemma = Column.concatenate([lattice.lemma.select(given), lattice.form.select(edges[len(given) :])])
    tags = [
        tagging.tag,
        lattice.tag.select(given),
        tagging.tag.select(guessed),
        Column.of([UNKNOWN] * len(unknown)),
    ]
    all_tags = Column.concatenate(tags)
    reading_tags, tag = (
        all_tags.ids[: len(tagging.tag.ids)],
        Column(all_tags.ids[len(tagging.tag.ids) :], all_tags.values),
    )
    details = [or_empty(lattice.commonness), or_empty(lattice.qualifiers)]
    details.append(or_empty(source.row_notes if source else Column.blank(len(lattice.row_edges), "")))

    keys = [
        source.lines[edges] if source else edges,
        is_last.astype(np.int8),
        *map(Column.ranks, (lemma, tag, *details)),
    ]
    rows = np.lexsort(keys[::-1])
    rows = rows[firsts_of_runs(*(key[rows] for key in keys))]
    edges = edges[rows]

    # The place after the last reading stands for a row that has none.
    count = len(all_tags.values)
    readings = _find(tagging.reading_edges * count + reading_tags, edges * count + tag.ids[rows])
    chosen = _marks(len(reading_tags) + 1, tagging.path)[readings]
    weights = chosen if numeric else np.append(tagging.probabilities, 0)[readings]
    weight_ids = np.rint(weights * 10_000.0).astype(np.int64)
    written, places = distinct(weight_ids, weight_ids.max() + 1)
    eos = _marks(lattice.edge_count, tagging.path_edges[tagging.ends_sentence])[edges]

    columns = [
        *(
            names.select(edges)
            for names in ((source.tail_names, source.head_names) if source else _node_names(lattice))
        ),
        lattice.form.select(edges),
        *(Column(column.ids[rows], column.values) for column in (lemma, tag, *details[:2])),
        Column(places[weight_ids], [f"{weight / 10_000:.4f}" for weight in written.tolist()]),
        Column(details[2].ids[rows], details[2].values),
        Column(eos.astype(np.int64), ["", "eos"]),
        source.segment_notes.select(edges) if source else Column.blank(len(rows), ""),
    ]
    if not numeric:
        columns.append(Column(chosen.astype(np.int64), ["", "disamb"]))
    ends_graph = np.roll(firsts_of_runs(lattice.edge_graphs[edges]), -1)
    last = columns.pop()
    columns.append(
        Column(
            last.ids + ends_graph * len(last.values), last.values + [f"{value}\n" for value in last.values]
        )
    )
    return spans.join_rows(columns)


def _find(known: Ints, wanted: Ints) -> Ints:
    order = known.argsort(kind="stable")
    places = order.take(np.searchsorted(known[order], wanted), mode="clip")
    return np.where(known[places] == wanted, places, len(known))


def _marks(size: int, places: Ints) -> Bools:
    marks = np.zeros(size, np.bool_)
    marks[places] = True
    return marks


def _node_names(lattice: Lattice) -> list[Column]:
    """From 0 in each graph."""
    first = lattice.tails[lattice.starts[lattice.edge_graphs]]
    names = list(map(str, range((lattice.heads - first).max() + 1)))
    return [Column(nodes - first, names) for nodes in (lattice.tails, lattice.heads)]
