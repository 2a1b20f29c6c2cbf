"""Tables and their MWEs to bytes. What we do not own is copied from the input, in place."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mwe_common.cutting import Joiner
from mwe_common.formats import CONLLU_COLUMNS, MWE_COLUMN, Format
from mwe_models.corpus import spans
from mwe_models.corpus.batch import NO_VALUE, Column, Mwe
from mwe_models.corpus.codes import CONFIDENCE_COMMENT, may_have_codes, misc_with_code, numbered, write_codes
from mwe_models.corpus.spacing import NO_SPACE
from mwe_models.corpus.table import UNANNOTATED, Table
from mwe_models.jit import Bools, Ints

SOURCE_COMMENT = "# source_sent_id = . . "
_CONFIDENCE = f"# {CONFIDENCE_COMMENT} ="

# Further comment lines, by sentence.
Comments = Mapping[int, Sequence[str]]


class Tagged(NamedTuple):
    table: Table
    mwes: Sequence[Mwe]
    # Those of `mwes` whose confidence is to be written.
    scored: Collection[Mwe] = ()
    # The words of sentences that no model has looked at.
    unannotated_words: Bools | None = None


class Edit(NamedTuple):
    """In each row, `cells` takes the place of data[starts:ends]."""

    starts: Ints
    ends: Ints
    cells: Column

    @classmethod
    def of_rows(cls, table: Table, columns: Iterable[Sequence[str]]) -> "Edit":
        rows = Column(np.arange(len(table.row_lines)), list(map("\t".join, zip(*columns, strict=True))))
        return cls(table.line_starts[table.row_lines], table.line_ends[table.row_lines], rows)


def write_tables(tagged: Iterable[Tagged], file_format: Format) -> bytes:
    edit_of = {Format.CUPT: _cupt, Format.CONLLU: _conllu, Format.PARSEMETSV: _parsemetsv}[file_format]
    joiner, pieces = Joiner(), []
    for each in tagged:
        table = each.table
        if file_format == Format.CUPT and len(table.line_starts):
            pieces.append(joiner.join(f"{cupt_header(table.format, table.names)}\n".encode()))
        edit = edit_of(table, write_codes(table, each.mwes, each.unannotated_words))
        # An earlier run's confidences would be about other MWEs.
        pieces.append(
            write_lines(table, edit, _comments(each, file_format), stale=[UNANNOTATED, _CONFIDENCE])
        )
    return b"".join(pieces)


def write_lines(table: Table, edit: Edit, comments: Comments, *, stale: Iterable[str]) -> bytes:
    """The table's lines, but for comments that start as one of `stale`. New comments follow the others."""
    cut_starts, cut_ends = table.line_ends.copy(), table.line_ends.copy()
    cut_starts[table.row_lines], cut_ends[table.row_lines] = edit.starts, edit.ends
    ids = np.zeros(len(cut_starts), np.int64)
    ids[table.row_lines] = edit.cells.ids + 1
    lines, fills = [table.line_starts, table.line_ends, cut_starts, cut_ends, ids], ["", *edit.cells.values]

    dropped = np.sort(np.concatenate([table.comment_lines(start) for start in stale]))
    if len(dropped):
        lines = [np.delete(column, dropped) for column in lines]
    if comments:
        # Each is an empty span with a fill.
        places = table.first_row_lines[list(comments)]
        places -= np.searchsorted(dropped, places)
        added: list[int | Ints] = [0, 0, 0, 0, len(fills) + np.arange(len(comments))]
        lines = [np.insert(column, places, new) for column, new in zip(lines, added, strict=True)]
        fills += map("\n".join, comments.values())
    starts, ends, cut_starts, cut_ends, ids = lines
    return spans.splice(table.data, starts, ends, cut_starts, cut_ends, Column(ids, fills))


def cupt_header(file_format: Format, names: Sequence[str]) -> str:
    """The `# global.columns` line for input with these columns, without its LF."""
    if file_format == Format.PARSEMETSV:
        names = Format.CUPT.columns
    return f"# global.columns = {' '.join(names if MWE_COLUMN in names else (*names, MWE_COLUMN))}"


def source_comments(table: Table) -> dict[int, list[str]]:
    """PARSEME's validator asks each sentence of cupt where it is from: an address, a path and an id.

    A file that is cupt already stays as it is. In another, the first two are `.`, for unknown.
    """
    if table.format == Format.CUPT or (table.format == Format.CONLLU and MWE_COLUMN in table.names):
        return {}
    ids = dict(enumerate(map(str, table.sentence_numbers.tolist())))
    ids |= {
        sentence: "_".join(name.split()) for sentence, name in table.comment_values("sent_id").items() if name
    }
    for sentence in table.comment_values("source_sent_id"):
        del ids[sentence]
    return {sentence: [SOURCE_COMMENT + name] for sentence, name in ids.items()}


def conllu_columns(table: Table) -> dict[str, list[str]]:
    columns = {name: table.row_column(name).strings() for name in CONLLU_COLUMNS}
    if table.format == Format.PARSEMETSV:
        misc = columns["MISC"]
        for row in np.flatnonzero(table.row_column("NSP").map(lambda cell: cell == "nsp", np.bool_)):
            if NO_SPACE not in misc[row]:
                misc[row] = NO_SPACE if misc[row] in NO_VALUE else f"{misc[row]}|{NO_SPACE}"
    return columns


def _comments(tagged: Tagged, file_format: Format) -> Comments:
    table, mwes, scored, words = tagged
    unannotated = (
        ~table.batch.any_word(~words) if words is not None and words.any() else np.zeros(0, np.bool_)
    )
    comments = source_comments(table) if file_format == Format.CUPT else {}
    for sentence, lines in tagging_comments(file_format, mwes, scored, unannotated).items():
        comments.setdefault(sentence, []).extend(lines)
    return comments


def tagging_comments(
    file_format: Format, mwes: Sequence[Mwe], scored: Collection[Mwe], unannotated: Bools
) -> Comments:
    """Only cupt can say in its rows that a sentence is unannotated."""
    comments: dict[int, list[str]] = defaultdict(list)
    for sentence in np.flatnonzero(unannotated).tolist() if file_format != Format.CUPT else ():
        comments[sentence].append(f"{UNANNOTATED} no model was chosen for its language")
    scored = set(scored)
    for sentence, some in numbered(mwes if scored else ()):
        if items := [f"{number}:{mwe.confidence:.3f}" for number, mwe in some if mwe in scored]:
            comments[sentence].append(" ".join([_CONFIDENCE, *items]))
    return comments


def _cupt(table: Table, codes: Column) -> Edit:
    if table.format == Format.PARSEMETSV:
        return Edit.of_rows(table, [*conllu_columns(table).values(), codes.strings()])
    if MWE_COLUMN in table.names:
        return Edit(*table.field_spans(MWE_COLUMN), codes)
    if "MISC" in table.names and may_have_codes(table):  # the codes move out of there
        columns = {name: table.row_column(name).strings() for name in table.names}
        columns["MISC"] = [misc_with_code(misc, "") for misc in columns["MISC"]]
        return Edit.of_rows(table, [*columns.values(), codes.strings()])
    ends = table.line_ends[table.row_lines]
    return Edit(ends, ends, Column(codes.ids, [f"\t{code}" for code in codes.values]))


def _conllu(table: Table, codes: Column) -> Edit:
    columns = conllu_columns(table)
    columns["MISC"] = list(map(misc_with_code, columns["MISC"], codes.strings()))
    return Edit.of_rows(table, columns.values())


def _parsemetsv(table: Table, codes: Column) -> Edit:
    codes = Column(codes.ids, ["_" if code == "*" else code for code in codes.values])
    if table.format == Format.PARSEMETSV:
        return Edit(*table.field_spans(MWE_COLUMN), codes)
    ids, forms, misc = (table.row_column(name).strings() for name in ("ID", "FORM", "MISC"))
    spacing = ["nsp" if NO_SPACE in cell.split("|") else "_" for cell in misc]
    return Edit.of_rows(table, [ids, forms, spacing, codes.strings()])
