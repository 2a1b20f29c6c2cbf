"""A tagging's best path as sentences of words."""

import numpy as np

from mwe_common.formats import MWE_COLUMN, Format
from mwe_models.corpus.batch import NO_VALUE
from mwe_models.corpus.codes import code_cells, misc_with_code
from mwe_models.corpus.lattice import GLUED, Lattice, Tagging
from mwe_models.corpus.spacing import GUESSED
from mwe_models.corpus.table import UNANNOTATED, Table
from mwe_models.corpus.text import TAGS, SplitText
from mwe_models.corpus.writers import Edit, conllu_columns, cupt_header, source_comments, write_lines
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


def rewrite_table(table: Table, words: SplitText, file_format: Format) -> bytes:
    """The table as CoNLL-U or cupt, with new LEMMA, UPOS, XPOS and FEATS. Its MWE codes stay as they are."""
    columns = conllu_columns(table)
    for name in TAGS:
        cells = np.array(columns[name.upper()], object)
        cells[table.word_rows] = words.tag(name).map(lambda value: value or "_", object)
        columns[name.upper()] = cells.tolist()
    misc = columns["MISC"]
    for row, guessed in zip(table.word_rows.tolist(), words.guessed.tolist(), strict=True):
        if guessed or GUESSED in misc[row]:
            items = [item for item in misc[row].split("|") if item not in (*NO_VALUE, GUESSED)]
            misc[row] = "|".join([GUESSED] * guessed + items) or "_"

    if file_format == Format.CONLLU:
        if MWE_COLUMN in table.names:
            columns["MISC"] = list(map(misc_with_code, misc, code_cells(table).strings()))
        return write_lines(table, Edit.of_rows(table, columns.values()), {}, stale=[UNANNOTATED])

    own_names = () if table.format == Format.PARSEMETSV else table.names
    columns |= {name: table.row_column(name).strings() for name in own_names if name not in columns}
    columns.setdefault(MWE_COLUMN, code_cells(table).strings())
    names = own_names if len(own_names) == len(columns) else tuple(columns)
    edit = Edit.of_rows(table, map(columns.__getitem__, names))
    lines = write_lines(table, edit, source_comments(table), stale=[UNANNOTATED])
    return f"{cupt_header(Format.CUPT, names)}\n".encode() + lines if lines else b""
