"""Scoring segmentation, tags and lemmas over character spans, by Concraft's rules of counting.

A span counts only characters that are not white space, so files that are cut into other words, or whose
nodes are numbered otherwise, can still be compared. Two DAG files with the same nodes are paired by node
instead, since in historical corpora the paths of a graph may spell different texts.
"""

import math
import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from mwe_common.errors import InputError, quote
from mwe_models.corpus.batch import NO_VALUE
from mwe_models.corpus.dag_format import DagFile
from mwe_models.corpus.lattice import Lattice, Tagging
from mwe_models.corpus.spacing import GUESSED
from mwe_models.corpus.table import Table
from mwe_models.corpus.tagset import UNKNOWN
from mwe_models.scoring.parseme import Score

Span = tuple[int, int]


class Segment(NamedTuple):
    """An edge with the tags chosen for it: none, if it is off the path."""

    tags: frozenset[str] = frozenset()
    lemma: str = ""
    upos: str = ""
    unknown: bool | None = None
    ends_sentence: bool = False


@dataclass(frozen=True)
class Document:
    text: str
    segments: dict[Span, Segment]
    # The line of each span's edge or word, in the order of `segments`.
    lines: list[int]
    name: str = ""
    # For a DAG file: its number of graphs, and each edge's form and segment by its graph and nodes.
    graphs: int = 0
    by_node: dict[Span, tuple[str, Segment]] = field(default_factory=dict)


def of_table(tables: Iterable[Table], name: str = "") -> Document:
    forms: list[str] = []
    segments, lines = [], []
    for table in tables:
        lasts = set((table.sentence_starts[1:] - 1).tolist())
        columns = (table.word_column(column).strings() for column in ("XPOS", "LEMMA", "UPOS", "MISC"))
        for word, (tag, lemma, upos, misc) in enumerate(zip(*columns, strict=True)):
            unknown = GUESSED in misc.split("|") or None
            segments.append(
                Segment(frozenset([tag]), lemma, "" if upos in NO_VALUE else upos, unknown, word in lasts)
            )
        forms += map(_ink, table.batch.form.strings())
        lines += table.word_line_numbers.tolist()
    spans = pairwise(accumulate(map(len, forms), initial=0))
    return Document("".join(forms), dict(zip(spans, segments, strict=True)), lines, name)


def of_dag(
    file: DagFile, clean_lemma: Callable[[str], str], name: str = "", *, by_weight: bool = False
) -> Document:
    """An edge's choice is its `disamb` rows. With none in the file, or `by_weight`, its heaviest tags."""
    lattice = file.lattice
    weights = (file.weights if by_weight or not file.chosen.any() else file.chosen).tolist()
    tags, ends, segments = lattice.tag.strings(), file.ends_sentence.tolist(), []
    for (start, stop), unknown in zip(
        pairwise(lattice.row_starts.tolist()), lattice.unknown.tolist(), strict=True
    ):
        rows = [row for row in range(start, stop) if weights[row] > 0 and tags[row] != UNKNOWN]
        totals: dict[str, float] = defaultdict(float)
        for row in rows:
            totals[tags[row]] += weights[row]
        best = frozenset(tag for tag, total in totals.items() if total >= max(totals.values()) - 1e-9)
        rows = [row for row in rows if tags[row] in best]
        lemma = clean_lemma(lattice.lemma[rows[0]]) if rows else ""
        segments.append(
            Segment(best, lemma, "", unknown, any(ends[row] for row in rows or range(start, stop)))
        )
    graphs = lattice.edge_graphs.tolist()
    tails, heads = (
        [graph << 64 | int(node) for graph, node in zip(graphs, names.strings(), strict=True)]
        for names in (file.tail_names, file.head_names)
    )
    by_node = dict(
        zip(zip(tails, heads, strict=True), zip(lattice.form.strings(), segments, strict=True), strict=True)
    )
    return replace(
        _of_lattice(lattice, segments, file.lines.tolist(), name),
        graphs=len(lattice.starts) - 1,
        by_node=by_node,
    )


def of_tagging(lattice: Lattice, tagging: Tagging) -> Document:
    segments = [Segment(unknown=unknown) for unknown in lattice.unknown.tolist()]
    for reading, edge, ends in zip(
        tagging.path.tolist(), tagging.path_edges.tolist(), tagging.ends_sentence.tolist(), strict=True
    ):
        segments[edge] = Segment(
            frozenset([tagging.tag[reading]]), tagging.lemma[reading], "", segments[edge].unknown, ends
        )
    return _of_lattice(lattice, segments, [0] * len(segments), "")


def _of_lattice(lattice: Lattice, segments: list[Segment], lines: list[int], name: str) -> Document:
    places: dict[int, int] = {}
    pieces, length = [], 0
    kept: dict[Span, tuple[Segment, int]] = {}
    edges = zip(
        lattice.tails.tolist(),
        lattice.heads.tolist(),
        map(_ink, lattice.form.strings()),
        segments,
        lines,
        strict=True,
    )
    for tail, head, form, segment, line in edges:
        start = places.setdefault(tail, length)
        end = places.setdefault(head, start + len(form))
        if end > length:
            pieces.append(form[length - start :])
            length = end
        if segment.tags or (start, end) not in kept:
            kept[start, end] = segment, line
    return Document(
        "".join(pieces),
        {span: segment for span, (segment, _) in kept.items()},
        [line for _, line in kept.values()],
        name,
    )


def _ink(form: str) -> str:
    return "".join(form.split())


class Pair(NamedTuple):
    """One span, in both files."""

    form: str
    end: int
    gold: Segment
    predicted: Segment
    # Whether it overlaps another span of either file.
    ambiguous: bool

    @property
    def unknown(self) -> bool:
        return bool(self.predicted.unknown if self.gold.unknown is None else self.gold.unknown)


def pair_up(gold: Document, predicted: Document) -> list[Pair]:
    theirs, ours = gold.by_node, predicted.by_node
    if not _have_same_nodes(gold, predicted):
        _check_same_text(gold, predicted)
        theirs, ours = (
            {span: (each.text[slice(*span)], segment) for span, segment in each.segments.items()}
            for each in (gold, predicted)
        )
    spans = sorted(theirs.keys() | ours.keys())
    reaches = accumulate((end for _, end in spans), max, initial=-1)
    next_starts = [*(start for start, _ in spans[1:]), math.inf]
    absent = "", Segment()
    return [
        Pair(
            (theirs.get(span) or ours[span])[0],
            span[1],
            theirs.get(span, absent)[1],
            ours.get(span, absent)[1],
            reach > span[0] or next_start < span[1],
        )
        for span, reach, next_start in zip(spans, reaches, next_starts, strict=False)
    ]


def _have_same_nodes(gold: Document, predicted: Document) -> bool:
    """Whether each predicted edge is one of gold's, with its form."""
    same_forms = (gold.by_node.get(nodes, ("",))[0] == form for nodes, (form, _) in predicted.by_node.items())
    return gold.graphs == predicted.graphs > 0 and all(same_forms)


def _check_same_text(gold: Document, predicted: Document) -> None:
    if gold.text != predicted.text:
        at = len(os.path.commonprefix([gold.text, predicted.text]))
        ours, theirs = (
            each.lines[max(bisect_right([start for start, _ in each.segments], at) - 1, 0)]
            if each.lines
            else 1
            for each in (predicted, gold)
        )
        found, expected = (quote(each.text[at : at + 20]) for each in (predicted, gold))
        raise InputError(
            f"the text goes on {found}, but {expected} at {gold.name}:{theirs}",
            line=ours,
            file=predicted.name,
        )


def count(pairs: Iterable[Pair], agree: Callable[[Segment, Segment], bool]) -> Score:
    """A span chosen in both files but with other labels is both a false positive and a false negative."""
    correct = predicted = gold = 0
    for _, _, theirs, ours, _ in pairs:
        predicted += bool(ours.tags)
        gold += bool(theirs.tags)
        correct += bool(ours.tags and theirs.tags and agree(theirs, ours))
    return Score(correct, predicted, gold)


def report(gold: Document, predicted: Document) -> dict[str, Score]:
    """Lines that the files have nothing for are left out."""
    pairs = pair_up(gold, predicted)
    unknown = [pair for pair in pairs if pair.unknown]

    def on(some: list[Pair], name: str | None) -> Score:
        return count(some, lambda theirs, ours: name is None or getattr(theirs, name) == getattr(ours, name))

    theirs, ours = (
        _sentences((pair.end, pair.gold) for pair in pairs),
        _sentences((pair.end, pair.predicted) for pair in pairs),
    )
    scores = {
        "words": on(pairs, None),
        "sentences": Score(len(theirs & ours), len(ours), len(theirs)),
        "sentence_ends": on(
            [pair for pair in pairs if pair.gold.ends_sentence or pair.predicted.ends_sentence],
            "ends_sentence",
        ),
        "tags": on(pairs, "tags"),
        "lemmas": on(pairs, "lemma"),
    }
    if all(any(segment.upos for segment in each.segments.values()) for each in (gold, predicted)):
        scores["upos"] = on(pairs, "upos")
    if unknown:
        scores |= {"unknown_tags": on(unknown, "tags"), "unknown_lemmas": on(unknown, "lemma")}
    if any(not segment.tags for each in (gold, predicted) for segment in each.segments.values()):
        ambiguous = [pair for pair in pairs if pair.ambiguous]
        scores |= {"ambiguous_words": on(ambiguous, None), "ambiguous_tags": on(ambiguous, "tags")}
    return scores


def _sentences(segments: Iterable[tuple[int, Segment]]) -> set[Span]:
    return set(pairwise([-1, *(end for end, segment in segments if segment.tags and segment.ends_sentence)]))
