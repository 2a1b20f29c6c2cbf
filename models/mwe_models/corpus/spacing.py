"""What a table says of the text around its words."""

import re

import numpy as np

from mwe_models.corpus.table import Table
from mwe_models.jit import Bools

NO_SPACE = "SpaceAfter=No"
# The item of MISC for a word that the dictionary does not know.
GUESSED = "Guessed=Yes"

_NEW_PARAGRAPH = re.compile(rb"#[ \t]*new(?:par|doc)\b")


def marks_no_space(table: Table) -> Bools:
    """Of each row."""
    in_misc = table.row_column("MISC").map(lambda misc: NO_SPACE in misc.split("|"), np.bool_)
    return in_misc | table.row_column("NSP").map("nsp".__eq__, np.bool_)


def glued_words(table: Table) -> Bools:
    """Which words follow the one before with no space, by `SpaceAfter=No` or within a multiword token."""
    no_space, rows = marks_no_space(table), np.flatnonzero(table.row_covers > 0)
    firsts, count = np.searchsorted(table.word_rows, rows), len(table.word_rows)
    stops = np.minimum(firsts + table.row_covers[rows], count)
    inside = np.bincount(np.minimum(firsts + 1, stops), minlength=count + 1) - np.bincount(
        stops, minlength=count + 1
    )
    glued = np.cumsum(inside) > 0
    glued[stops[no_space[rows]]] = True
    return glued[:count]


def paragraph_openers(table: Table) -> Bools:
    """Which sentences have a `# newpar` or `# newdoc` comment."""
    marks = np.array([mark.start() for mark in _NEW_PARAGRAPH.finditer(table.data)], np.int64)
    first_words = table.line_starts[table.row_lines[table.word_rows[table.sentence_starts[:-1]]]]
    return np.diff(np.searchsorted(marks, first_words), prepend=0) > 0
