"""A tagging's best path as sentences of words."""

import numpy as np

from mwe_models.corpus.batch import NO_VALUE
from mwe_models.corpus.lattice import GLUED, Lattice, Tagging
from mwe_models.corpus.spacing import GUESSED
from mwe_models.corpus.table import Table
from mwe_models.corpus.text import TAGS, SplitText
from mwe_models.corpus.writers import conllu_columns, replace_rows, without_unannotated
from mwe_models.jit import Ints
from mwe_models.polish.ud import universal_tags


def words_of(
    lattice: Lattice, tagging: Tagging, graph_lines: Ints, spans: tuple[Ints, Ints] | None
) -> SplitText:
    """`spans` has where each edge begins and ends in the text, if there was one."""
    edges, starts = tagging.path_edges, tagging.sentence_starts
    # By nodes, a space comes before every edge that is not glued.
    begins, ends = spans or (2 * lattice.tails + (lattice.spacing != GLUED), 2 * lattice.heads)
    lemma, xpos = tagging.lemma.select(tagging.path), tagging.tag.select(tagging.path)
    upos, feats = universal_tags(starts, lemma, xpos)
    return SplitText(
        starts,
        graph_lines[lattice.edge_graphs[edges[starts[:-1]]]],
        lattice.form.select(edges),
        begins[edges],
        ends[edges],
        lattice.unknown[edges],
        {"lemma": lemma, "upos": upos, "xpos": xpos, "feats": feats},
    )


def rewrite_table(table: Table, words: SplitText) -> bytes:
    """The table as CoNLL-U, with new LEMMA, UPOS, XPOS and FEATS for its words."""
    columns = [np.array(column, object) for column in conllu_columns(table)]
    for column, name in zip(columns[2:], TAGS, strict=False):
        column[table.word_rows] = words.tag(name).map(lambda value: value or "_", object)
    misc = columns[-1]
    for row, guessed in zip(table.word_rows.tolist(), words.guessed.tolist(), strict=True):
        if guessed or GUESSED in misc[row]:
            items = [item for item in misc[row].split("|") if item not in (*NO_VALUE, GUESSED)]
            misc[row] = "|".join([GUESSED] * guessed + items) or "_"
    return without_unannotated(replace_rows(table, [column.tolist() for column in columns]), table)
