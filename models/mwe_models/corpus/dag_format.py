"""Concraft-pl's DAG format: a row for each interpretation of an edge, and a blank line after each graph."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mwe_common.errors import MOST_FAULTS_RAISED, InputError, LimitError, quote, quotes_hint, raise_earliest
from mwe_models.corpus import spans
from mwe_models.corpus.batch import Column, offsets_of, run_places
from mwe_models.corpus.lattice import SPACING_UNKNOWN, Lattice, firsts_of_runs, starts_of_runs
from mwe_models.corpus.limits import NO_LIMITS, Limits
from mwe_models.corpus.reader import check_line_ends
from mwe_models.corpus.tagset import UNKNOWN, Tagset
from mwe_models.jit import Bools, Floats, Ints

_COLUMNS = 12
# Editors drop trailing tabs, and Concraft before 2.5 wrote ten columns.
_FEWEST_COLUMNS = 8
_NODE = re.compile(r"[0-9]{1,18}")


@dataclass(frozen=True)
class DagFile:
    """A lattice, and the rest of its file: by edge, and then by row."""

    lattice: Lattice
    tail_names: Column
    head_names: Column
    lines: Ints
    segment_notes: Column
    weights: Floats
    row_notes: Column
    ends_sentence: Bools
    chosen: Bools
    # For each graph that is not sound, if such were let through: its first edge at fault, and why.
    faults: dict[int, InputError]

    @property
    def edge_weights(self) -> Floats:
        return np.add.reduceat(self.weights, self.lattice.row_starts[:-1])

    def unbalanced(self) -> Bools:
        """The graphs whose weights are no gold path: 1 must flow from the first node to the last."""
        lattice, flow = self.lattice, self.edge_weights
        excess = np.bincount(lattice.heads, flow, lattice.node_count) - np.bincount(
            lattice.tails, flow, lattice.node_count
        )
        first_nodes = lattice.tails[lattice.starts[:-1]]
        excess[first_nodes] += 1
        excess[np.maximum.reduceat(lattice.heads, lattice.starts[:-1])] -= 1
        wrong = np.abs(excess) > 1e-9
        return np.logical_or.reduceat(wrong[lattice.tails] | wrong[lattice.heads], lattice.starts[:-1])


def read_dag(
    data: bytes,
    tagset: Tagset | None,
    limits: Limits = NO_LIMITS,
    *,
    first_line: int = 1,
    keep_unsound: bool = False,
) -> DagFile:
    """Read UTF-8 text. A row with a negative weight is left out."""
    limits.check_lines(spans.count_lines(data))
    check_line_ends(data, first_line)
    starts, ends, kinds, widths = spans.split_lines(data)
    rows = np.flatnonzero(kinds != spans.BLANK)
    line_blocks = np.cumsum(kinds == spans.BLANK)
    lines, blocks, widths = rows + first_line, line_blocks[rows], widths[rows]
    bounds = spans.split_fields(spans.as_array(data), starts[rows], ends[rows], _COLUMNS)
    tail, head, form, lemma, tag, commonness, qualifiers, weight, row_notes, eos, segment_notes, choice = (
        spans.intern(data, bounds[field], np.maximum(bounds[field + 1] - 1, bounds[field]))
        for field in range(_COLUMNS)
    )
    tails, heads = (column.map(_parse_node, np.int64) for column in (tail, head))
    weights = weight.map(_parse_weight, np.float64)
    is_tag = tag.map(lambda text: text == UNKNOWN or not tagset or tagset.has(text), np.bool_)
    lengths = form.map(len, np.int64)

    def at(
        bad: Bools, lines: Ints, cause: Callable[[int], str], kind: type[InputError] = InputError
    ) -> list[InputError]:
        """The first fault of this kind in each graph."""
        places = np.flatnonzero(bad)[lines[bad].argsort(kind="stable")]
        firsts = places[firsts_of_runs(line_blocks[lines[places] - first_line])][:MOST_FAULTS_RAISED]
        return [kind(cause(place), line=int(lines[place])) for place in firsts.tolist()]

    raise_earliest(
        at(
            widths < _FEWEST_COLUMNS,
            lines,
            lambda row: f"found {widths[row]} of the 11 tab-separated columns",
        )
        + at(
            np.minimum(tails, heads) < 0,
            lines,
            lambda row: (
                f"the nodes are {quote(tail[row])} and {quote(head[row])}; expected numbers"
                + quotes_hint(tail[row])
            ),
        )
        + at(
            np.isnan(weights),
            lines,
            lambda row: f"the probability is {quote(weight[row])}; expected a number such as 0.000",
        )
        + at(lengths == 0, lines, lambda row: "the form is empty")
        + at(
            ~is_tag,
            lines,
            lambda row: (
                f"the tag {quote(tag[row])} is not in the tagset; expected one of its tags, expanded."
                " A file in another tagset needs a model trained with it" + quotes_hint(tag[row])
            ),
        )
        + at(
            lengths > limits.max_word_characters,
            lines,
            lambda row: limits.too_many_characters(lengths[row]),
            LimitError,
        )
    )

    kept = np.flatnonzero(weights >= 0)
    runs = starts_of_runs(blocks[kept], tails[kept], heads[kept])
    order = np.lexsort((tails[kept][runs[:-1]], blocks[kept][runs[:-1]]))
    edges, rows = kept[runs[order]], kept[run_places(runs, order)]
    nodes = _number_nodes(np.tile(blocks[edges], 2), np.concatenate([tails[edges], heads[edges]]))
    lattice = Lattice(
        starts_of_runs(blocks[edges]),
        nodes[: len(edges)],
        nodes[len(edges) :],
        form.select(edges),
        np.full(len(edges), SPACING_UNKNOWN),
        offsets_of(np.diff(runs)[order]),
        *(column.select(rows) for column in (lemma, tag, commonness, qualifiers)),
    )

    lines, graphs = lines[edges], lattice.edge_graphs
    into, out_of = (
        np.bincount(ends, minlength=lattice.node_count) for ends in (lattice.heads, lattice.tails)
    )
    fans, sizes, readings = lattice.fans, np.diff(lattice.starts)[graphs], np.diff(lattice.row_starts)
    raise_earliest(
        at(sizes > limits.max_graph_edges, lines, lambda edge: limits.too_many_edges(sizes[edge]), LimitError)
        + at(
            fans > limits.max_node_edges, lines, lambda edge: limits.too_many_at_node(fans[edge]), LimitError
        )
        + at(
            readings > limits.max_edge_readings,
            lines,
            lambda edge: limits.too_many_readings(readings[edge]),
            LimitError,
        )
    )
    unsound = {
        "leads from node {0} back to node {1}; expected rising nodes, with no cycle": lattice.heads
        <= lattice.tails,
        "ends at node {1}, where none starts; expected no gap before the last node": (
            out_of[lattice.heads] == 0
        )
        & (lattice.heads != np.maximum.reduceat(lattice.heads, lattice.starts[:-1])[graphs]),
        "starts at node {0}, where none ends; expected no gap after the first node": (
            into[lattice.tails] == 0
        )
        & (lattice.tails != lattice.tails[lattice.starts[graphs]]),
    }
    faults: dict[int, InputError] = {}
    for cause, bad in unsound.items():
        for edge in np.flatnonzero(bad)[np.unique(graphs[bad], return_index=True)[1]].tolist():
            message = "this edge " + cause.format(tails[edges[edge]], heads[edges[edge]])
            faults.setdefault(int(graphs[edge]), InputError(message, line=int(lines[edge])))
    if not keep_unsound:
        raise_earliest(faults.values())

    return DagFile(
        lattice,
        tail.select(edges),
        head.select(edges),
        lines,
        segment_notes.select(edges),
        weights[rows],
        row_notes.select(rows),
        eos.map(lambda text: text.strip() == "eos", np.bool_)[rows],
        choice.map(lambda text: text.strip() == "disamb", np.bool_)[rows],
        faults,
    )


def _parse_node(text: str) -> int:
    return int(text) if _NODE.fullmatch(text.strip()) else -1


def _parse_weight(text: str) -> float:
    try:
        return float(text) if math.isfinite(float(text)) else math.nan
    except ValueError:
        return math.nan


def _number_nodes(graphs: Ints, names: Ints) -> Ints:
    order = np.lexsort((names, graphs))
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(firsts_of_runs(graphs[order], names[order])) - 1
    return numbers
