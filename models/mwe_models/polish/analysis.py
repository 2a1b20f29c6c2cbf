"""From raw text, or from given words, to a lattice."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, count
from operator import itemgetter

import numpy as np

from mwe_common.errors import LimitError
from mwe_models.corpus.batch import Column, offsets_of, run_places
from mwe_models.corpus.lattice import (
    GLUED,
    SPACED,
    SPACING_UNKNOWN,
    Lattice,
    Tagging,
    firsts_of_runs,
    owners_of,
    renumbered,
    starts_of_runs,
)
from mwe_models.corpus.layout import Layout, line_ends_of
from mwe_models.corpus.limits import NO_LIMITS, Limits
from mwe_models.corpus.spacing import glued_words
from mwe_models.corpus.table import Table
from mwe_models.corpus.text import begins_of
from mwe_models.jit import Ints
from mwe_models.polish.analyser import Analyser
from mwe_models.polish.morfeusz import Details, Row, tags_of, unknown_rows

_LONGEST_CLITIC = 5


@dataclass(frozen=True)
class AnalysedText:
    """Edge e of the lattice is text[begins[e]:ends[e]]. Graph g is the paragraph at lines[g]."""

    layout: Layout
    lattice: Lattice
    begins: Ints
    ends: Ints
    lines: Ints

    def as_laid_out(self, tagging: Tagging) -> Tagging:
        """With the sentence ends that the layout adds, and without those that it rules out."""
        opens = self.layout.opens_sentence(self.begins[tagging.path_edges], np.roll(tagging.ends_sentence, 1))
        return replace(tagging, ends_sentence=np.roll(opens, -1))


def analyse_text(
    text: str, analyser: Analyser, limits: Limits = NO_LIMITS, *, by_line: bool = False, first_line: int = 1
) -> AnalysedText:
    """Blank lines part paragraphs; with `by_line`, every line break does."""
    layout = Layout(text, analyser.knows, by_line=by_line, first_line=first_line)
    runs = Column.of(layout.text.split())
    run_lengths = runs.map(len, np.int64)
    run_begins = begins_of(layout.text, run_lengths)
    run_lines, breaks = layout.lines_at(run_begins), np.searchsorted(line_ends_of(layout.text), run_begins)
    paragraphs = np.cumsum(np.diff(breaks, prepend=0) > (0 if by_line else 1), dtype=np.int64)

    # Each distinct run is analysed once, or in both ways.
    lacking, distinct = analyser.lacking_diacritics(runs, paragraphs), len(runs.values)
    ways = Column(runs.ids + distinct * lacking, [*runs.values, *runs.values])
    lacks = (np.flatnonzero(np.bincount(ways.ids)) >= distinct).tolist()
    runs = ways.select(np.arange(len(lacking)))
    counts, forms = [], []
    spans: list[tuple[int, int]] = []
    rows: list[list[Row]] = []
    for number, run in enumerate(runs.values):
        graph = analyser.analyse(run, lacks[number])
        counts.append(len(graph))
        spans += graph
        forms += [run[start:end] for start, end in graph]
        rows += graph.values()
        if len(run) > limits.max_word_characters:
            longest = max(end - start for start, end in graph)
            if longest > limits.max_word_characters:
                raise LimitError(
                    limits.too_many_characters(longest), line=int(run_lines[(runs.ids == number).argmax()])
                )
    edge_counts = np.array(counts, np.int64)[runs.ids]
    graph_starts = offsets_of(edge_counts)[starts_of_runs(paragraphs)]
    lines = run_lines[firsts_of_runs(paragraphs)]
    for paragraph in np.flatnonzero(np.diff(graph_starts) > limits.max_graph_edges)[:1]:
        raise LimitError(limits.too_many_edges(np.diff(graph_starts)[paragraph]), line=int(lines[paragraph]))

    edges = run_places(offsets_of(counts), runs.ids)
    starts, ends = np.array(spans, np.int64).reshape(-1, 2)[edges].T
    # Nodes are places in the text once its spaces are gone, with one step left between paragraphs.
    places = np.repeat(offsets_of(run_lengths)[:-1] + paragraphs, edge_counts)
    nodes = renumbered(np.concatenate([places + starts, places + ends]))
    spacing = np.where(starts == 0, SPACED, GLUED)
    lattice = _lattice(
        graph_starts, nodes[: len(edges)], nodes[len(edges) :], spacing, forms, rows, edges, limits
    )
    begins = np.repeat(run_begins, edge_counts)
    lattice = replace(lattice, form=layout.whole_forms(lattice.form))
    return AnalysedText(layout, lattice, begins + starts, begins + ends, lines)


def analyse_table(table: Table, analyser: Analyser, limits: Limits = NO_LIMITS) -> Lattice:
    return analyse_words(
        table.sentence_starts, table.batch.form.strings(), glued_words(table).tolist(), analyser, limits
    )


def analyse_words(
    starts: Ints, forms: Sequence[str], glued: Sequence[bool], analyser: Analyser, limits: Limits = NO_LIMITS
) -> Lattice:
    """A graph with one path for each sentence. `glued` marks the words that no space comes before.

    Some readings need their context: *ul* is an abbreviation only before a full stop, and *śmy* a clitic
    only after its host. Where a sentence does not show its spacing, both are tried.
    """
    analyse = cache(analyser.analyse)

    def rows_of(words: Sequence[str], index: int, lacks: bool) -> list[Row]:
        start = sum(map(len, words[:index]))
        run = "".join(words)
        return analyse(run, lacks).get((start, start + len(words[index])), []) if run.split() == [run] else []

    @cache
    def readings(before: str, form: str, after: str, sure: bool, lacks: bool) -> int:
        words = before, form, after
        found = (
            [rows_of(words, 1, lacks)]
            if sure
            else [rows_of([form], 0, lacks), rows_of(words[:2], 1, lacks), rows_of(words[1:], 0, lacks)]
        )
        # The CRF has never had to tell the clitic *em* from the letter, so a host that fits decides.
        if not sure and found[1] and tags_of(found[1]).isdisjoint(tags_of(found[0])):
            found = found[1:2]
        known = [row for rows in found for row in rows if rows != unknown_rows(rows[0][0])]
        distinct_forms.append(form)
        distinct_rows.append(list(dict.fromkeys(known)) or rows_of([form], 0, lacks) or unknown_rows(form))
        return len(distinct_forms) - 1

    distinct_forms: list[str] = []
    distinct_rows: list[list[Row]] = []
    lacking = analyser.lacking_diacritics(Column.of(forms), owners_of(starts)).tolist()
    edges, spacing = [], np.where(glued, GLUED, SPACED)
    for start, stop in zip(starts[:-1].tolist(), starts[1:].tolist(), strict=True):
        sure = any(glued[start + 1 : stop])
        if not sure:
            spacing[start:stop] = SPACING_UNKNOWN
        for word in range(start, stop):
            form = forms[word]
            # A clitic may follow a clitic, as in *zrobił|by|m*.
            first = word
            while first > max(start, word - 2) and (
                glued[first] if sure else first == word and len(form) <= _LONGEST_CLITIC
            ):
                first -= 1
            joined = word + 1 < stop and (glued[word + 1] if sure else forms[word + 1] == ".")
            after = (
                "".join(forms[word + 1 : word + 2 + (sure and word + 2 < stop and glued[word + 2])])
                if joined
                else ""
            )
            edges.append(
                readings("".join(forms[first:word]), form, after, sure, any(lacking[first : word + 1]))
            )
    tails = np.arange(len(edges)) + np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    return _lattice(
        starts, tails, tails + 1, spacing, distinct_forms, distinct_rows, np.array(edges, np.int64), limits
    )


def _lattice(
    starts: Ints,
    tails: Ints,
    heads: Ints,
    spacing: Ints,
    forms: list[str],
    rows: list[list[Row]],
    edges: Ints,
    limits: Limits,
) -> Lattice:
    """Edge e has the form and the rows at place edges[e] of the two lists."""
    row_counts = np.fromiter(map(len, rows), np.int64)
    limits.check_readings(int(row_counts[edges].sum()))
    places = run_places(offsets_of(row_counts), edges)
    flat = list(chain.from_iterable(rows))
    lemma = Column.of(map(itemgetter(0), flat)).select(places)
    details: dict[Details, int] = defaultdict(count().__next__)
    kinds = np.fromiter(map(details.__getitem__, map(itemgetter(1), flat)), np.int64)[places]
    tag, commonness, qualifiers = (
        Column.of(map(itemgetter(field), details)).select(kinds) for field in range(len(Details._fields))
    )
    form = Column.of(forms).select(edges)
    return Lattice(
        starts, tails, heads, form, spacing, offsets_of(row_counts[edges]), lemma, tag, commonness, qualifiers
    )
