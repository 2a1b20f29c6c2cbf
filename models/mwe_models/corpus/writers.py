"""Tables and their MWEs to bytes. What we do not own is copied from the input, in place."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mwe_models.corpus import spans
from mwe_models.corpus.batch import NO_VALUE, Column, Mwe
from mwe_models.corpus.codes import MISC_PREFIX, numbered, write_codes
from mwe_models.corpus.formats import CONLLU_COLUMNS, MWE_COLUMN, Format
from mwe_models.corpus.spacing import NO_SPACE
from mwe_models.corpus.table import Table
from mwe_models.jit import Ints

_CONFIDENCE = b"# mwe_confidence ="
# On a bad sentence that was passed through, where the format has no other mark for that.
UNANNOTATED = "# unannotated ="
_UNANNOTATED_LINE = re.compile(rf"^{UNANNOTATED}.*\n".encode(), re.MULTILINE)


class Tagged(NamedTuple):
    table: Table
    mwes: Sequence[Mwe]
    # Those of `mwes` whose confidence is to be written.
    scored: Collection[Mwe] = ()


def write_tables(tagged: Iterable[Tagged], file_format: Format) -> bytes:
    writer = {Format.CUPT: _cupt, Format.CONLLU: _conllu, Format.PARSEMETSV: _parsemetsv}[file_format]
    pieces, declared = [], None
    for table, mwes, scored in tagged:
        header = cupt_header(table.format, table.names)
        if file_format == Format.CUPT and len(table.line_starts) and header != declared:
            declared = header
            pieces.append(f"{header}\n".encode())
        written = _with_confidences(writer(table, mwes), table, mwes, set(scored))
        pieces.append(without_unannotated(written, table))
    return b"".join(pieces)


def without_unannotated(written: bytes, table: Table) -> bytes:
    """A sentence that has been put right, and tagged, loses that mark."""
    return _UNANNOTATED_LINE.sub(b"", written) if table.has_comment(UNANNOTATED.encode()) else written


def _with_confidences(written: bytes, table: Table, mwes: Sequence[Mwe], scored: set[Mwe]) -> bytes:
    """As the last comment of their sentence. An earlier run's would be about other MWEs, so they go."""
    if not scored and not table.has_comment(_CONFIDENCE):
        return written
    lines = written.split(b"\n")
    stale = [line.startswith(_CONFIDENCE) for line in lines]
    for sentence, some in numbered(mwes):
        if items := [f"{number}:{mwe.confidence:.3f}" for number, mwe in some if mwe in scored]:
            row = table.word_rows[table.sentence_starts[sentence]]
            while row and table.row_lines[row - 1] == table.row_lines[row] - 1:  # a range or an empty node
                row -= 1
            first = table.row_lines[row]
            lines[first] = b"%s %s\n%s" % (_CONFIDENCE, " ".join(items).encode(), lines[first])
    return b"\n".join(line for line, is_stale in zip(lines, stale, strict=True) if not is_stale)


def cupt_header(file_format: Format, names: tuple[str, ...]) -> str:
    """The `# global.columns` line for input with these columns, without its LF."""
    if file_format == Format.PARSEMETSV:
        names = Format.CUPT.columns
    return f"# global.columns = {' '.join(names if MWE_COLUMN in names else (*names, MWE_COLUMN))}"


def _cupt(table: Table, mwes: Sequence[Mwe]) -> bytes:
    codes = write_codes(table, mwes, "*")
    if table.format == Format.PARSEMETSV:
        return replace_rows(table, [*conllu_columns(table), codes.strings()])
    if MWE_COLUMN in table.names:
        return _replace(table, *table.field_spans(MWE_COLUMN), codes)
    if "MISC" in table.names and MISC_PREFIX.encode() in table.data:  # the codes move out of there
        columns = {name: table.row_column(name).strings() for name in table.names}
        columns["MISC"] = [_misc_with_code(misc, "") for misc in columns["MISC"]]
        return replace_rows(table, [*columns.values(), codes.strings()])
    ends = table.line_ends[table.row_lines]
    return _replace(table, ends, ends, Column(codes.ids, [f"\t{code}" for code in codes.values]))


def _conllu(table: Table, mwes: Sequence[Mwe]) -> bytes:
    *columns, misc = conllu_columns(table)
    codes = write_codes(table, mwes, "").strings()
    return replace_rows(table, [*columns, list(map(_misc_with_code, misc, codes))])


def _parsemetsv(table: Table, mwes: Sequence[Mwe]) -> bytes:
    codes = write_codes(table, mwes, "_")
    if table.format == Format.PARSEMETSV:
        return _replace(table, *table.field_spans(MWE_COLUMN), codes)
    ids, forms, misc = (table.row_column(name).strings() for name in ("ID", "FORM", "MISC"))
    spacing = ["nsp" if NO_SPACE in cell.split("|") else "_" for cell in misc]
    return replace_rows(table, [ids, forms, spacing, codes.strings()])


def conllu_columns(table: Table) -> list[list[str]]:
    *columns, misc = (table.row_column(name).strings() for name in CONLLU_COLUMNS)
    if table.format == Format.PARSEMETSV:
        for row in np.flatnonzero(table.row_column("NSP").map(lambda cell: cell == "nsp", np.bool_)):
            if NO_SPACE not in misc[row]:
                misc[row] = NO_SPACE if misc[row] in NO_VALUE else f"{misc[row]}|{NO_SPACE}"
    return [*columns, misc]


def _misc_with_code(misc: str, code: str) -> str:
    if not code and MISC_PREFIX not in misc:
        return misc
    items = [] if misc in NO_VALUE else [item for item in misc.split("|") if not item.startswith(MISC_PREFIX)]
    return "|".join([*items, MISC_PREFIX + code] if code else items) or "_"


def replace_rows(table: Table, columns: list[list[str]]) -> bytes:
    rows = Column(np.arange(len(table.row_lines)), list(map("\t".join, zip(*columns, strict=True))))
    return _replace(table, table.line_starts[table.row_lines], table.line_ends[table.row_lines], rows)


def _replace(table: Table, starts: Ints, ends: Ints, cells: Column) -> bytes:
    """The table's lines, with one span of each row replaced."""
    cut_starts, cut_ends = table.line_ends.copy(), table.line_ends.copy()
    cut_starts[table.row_lines], cut_ends[table.row_lines] = starts, ends
    ids = np.zeros(len(cut_starts), np.int64)
    ids[table.row_lines] = cells.ids + 1
    fills = Column(ids, ["", *cells.values])
    return spans.splice(table.data, table.line_starts, table.line_ends, cut_starts, cut_ends, fills)
