"""PARSEME's MWE codes: `1:VID` opens MWE 1, `1` continues it, and `1;2:IRV` puts a word in two."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np

from mwe_models.corpus.batch import NO_VALUE, Column, Mwe
from mwe_models.corpus.formats import MWE_COLUMN, Format
from mwe_models.corpus.table import NUMBER, Table
from mwe_models.errors import InputError, quote
from mwe_models.jit import Bools

# CoNLL-U has no column for the codes, so they are an item of MISC.
MISC_PREFIX = f"{MWE_COLUMN}="
# Edition 1.0 let systems leave the category out.
UNLABELLED = "unlabelled"
CATEGORY = re.compile(r"[^\s;:|]+")
_CODE = re.compile(rf"({NUMBER.pattern})(?::({CATEGORY.pattern}))?")


class Annotation(NamedTuple):
    mwes: list[Mwe]
    annotated_words: Bools
    # The first fault in each sentence whose codes cannot be read. Its MWEs are left out.
    faults: dict[int, InputError]

    def checked(self) -> Self:
        if self.faults:
            raise self.faults[min(self.faults)]
        return self


def read_codes(table: Table, *, need_categories: bool) -> Annotation:
    cells = _cells(table)
    annotated = cells.map(lambda cell: cell not in NO_VALUE, np.bool_)[table.word_rows]
    coded_rows = np.flatnonzero(cells.map(lambda cell: cell not in (*NO_VALUE, "*"), np.bool_))
    coded_rows = coded_rows[table.row_covers[coded_rows] > 0]
    # A code on a range line passes down to the words after it.
    first_words = np.searchsorted(table.word_rows, coded_rows)
    sentences = np.searchsorted(table.sentence_starts[:-1], first_words, "right") - 1

    members: dict[tuple[int, int], set[int]] = defaultdict(set)
    categories: dict[tuple[int, int], str] = {}
    lines: dict[tuple[int, int], int] = {}
    faults: dict[int, InputError] = {}
    for row, word, sentence in zip(
        coded_rows.tolist(), first_words.tolist(), sentences.tolist(), strict=True
    ):
        line = int(table.line_numbers[table.row_lines[row]])
        start, stop = table.sentence_starts[sentence : sentence + 2].tolist()
        end = min(word + int(table.row_covers[row]), stop)
        annotated[word:end] = True
        for code in cells[row].split(";"):
            match = _CODE.fullmatch(code.strip())
            if not match:
                message = f"the MWE code is {quote(cells[row])}; expected the like of *, 1:VID, 1 or 1;2:IRV"
                faults.setdefault(sentence, InputError(message, line=line))
                continue
            key = sentence, int(match[1])
            members[key].update(range(word - start, end - start))
            lines.setdefault(key, line)
            if match[2] and categories.setdefault(key, match[2]) != match[2]:
                message = (
                    f"MWE {key[1]} is {quote(match[2])} here, but was opened as {quote(categories[key])}"
                )
                faults.setdefault(sentence, InputError(message, line=line))

    for (sentence, number), line in lines.items():
        if need_categories and (sentence, number) not in categories:
            message = f"MWE {number} has no category; expected the like of {number}:VID on its first word"
            faults.setdefault(sentence, InputError(message, line=line))
    mwes = [
        Mwe(key[0], tuple(sorted(indexes)), categories.get(key, UNLABELLED))
        for key, indexes in members.items()
        if indexes and key[0] not in faults
    ]
    return Annotation(sorted(mwes), annotated, faults)


def _cells(table: Table) -> Column:
    """Each row's codes as cupt has them: `*` for no MWE, and `_` for not annotated."""
    if MWE_COLUMN in table.names:
        column = table.row_column(MWE_COLUMN)
        cells = [cell.strip() for cell in column.values]
        if table.format == Format.PARSEMETSV:
            cells = ["*" if cell in NO_VALUE else cell for cell in cells]
        return Column(column.ids, cells)
    misc = table.row_column("MISC")
    items = [[item for item in cell.split("|") if item.startswith(MISC_PREFIX)] for cell in misc.values]
    other = "*" if any(items) else "_"
    return Column(misc.ids, [found[0].removeprefix(MISC_PREFIX) if found else other for found in items])


def numbered(mwes: Iterable[Mwe]) -> Iterator[tuple[int, Iterator[tuple[int, Mwe]]]]:
    """Each sentence's MWEs, numbered from 1 in order of their first word."""
    for sentence, group in groupby(sorted(mwes), attrgetter("sentence")):
        yield sentence, enumerate(group, 1)


def write_codes(table: Table, mwes: Iterable[Mwe], no_mwe: str) -> Column:
    """Each row's codes."""
    codes: dict[int, list[str]] = defaultdict(list)
    starts = table.sentence_starts.tolist()
    for sentence, some in numbered(mwes):
        for number, mwe in some:
            codes[starts[sentence] + mwe.indexes[0]].append(f"{number}:{mwe.category}")
            for index in mwe.indexes[1:]:
                codes[starts[sentence] + index].append(str(number))
    cells = Column.of([no_mwe, *map(";".join, codes.values())])
    ids = np.zeros(len(table.row_lines), np.int64)
    ids[table.word_rows[list(codes)]] = cells.ids[1:]
    return Column(ids, cells.values)
