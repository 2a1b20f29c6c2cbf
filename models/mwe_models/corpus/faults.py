"""Finding all of a text's bad sentences, where its reader would stop at the first."""

from bisect import bisect_right
from typing import NamedTuple

from mwe_common.cutting import Piece, blocks_of, has_rows
from mwe_common.errors import InputError
from mwe_common.formats import Format
from mwe_models.corpus.codes import read_codes
from mwe_models.corpus.dag_format import read_dag
from mwe_models.corpus.reader import read_tables


class Faults(NamedTuple):
    # How many sentences or graphs there are, and the first fault of each bad one, by its place among them.
    total: int
    errors: dict[int, InputError]


def faults_in(data: bytes, file_format: str) -> Faults:
    blocks = [block for block in blocks_of(Piece(data)) if has_rows(block.data)]
    errors: list[InputError] = []
    if file_format == "dag":
        for block in blocks:
            try:
                read_dag(block.data, None, first_line=block.first_line)
            except InputError as error:
                errors.append(error)
    else:
        for table in read_tables(data, Format(file_format), skipped=errors):
            errors += read_codes(table, need_categories=False).faults.values()
    first_lines = [block.first_line for block in blocks]
    latest_first = sorted(errors, key=lambda error: error.line or 0, reverse=True)
    return Faults(
        len(blocks), {bisect_right(first_lines, error.line or 0) - 1: error for error in latest_first}
    )
