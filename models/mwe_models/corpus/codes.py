"""PARSEME's MWE codes: `1:VID` opens MWE 1, `1` continues it, and `1;2:IRV` puts a word in two."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np

from mwe_common.errors import InputError, quote, quotes_hint, raise_earliest
from mwe_common.formats import MWE_COLUMN, Format
from mwe_models.corpus.batch import NO_VALUE, Column, Mwe
from mwe_models.corpus.table import NUMBER, UNANNOTATED, Table
from mwe_models.jit import Bools, Ints

# CoNLL-U has no column for the codes, so they are an item of MISC. We write the first, and UD the second.
MISC_PREFIXES = f"{MWE_COLUMN}=", "ParsemeMWE="
# Edition 1.0 let systems leave the category out.
UNLABELLED = "unlabelled"
CATEGORY = re.compile(r"[^\s;:|]+")
# PARSEME's working corpora have these for the category of a candidate that the annotators rejected.
_REJECTED = re.compile("no[nt][-_]?v?mwe", re.IGNORECASE)
_CODE = re.compile(rf"({NUMBER.pattern})(?::({CATEGORY.pattern}))?")
CONFIDENCE_COMMENT = "mwe_confidence"
_CONFIDENCE = re.compile(rf"\b({NUMBER.pattern}):([01](?:\.[0-9]+)?)(?!\S)")


def is_rejection(category: str) -> bool:
    return _REJECTED.fullmatch(category) is not None


def may_have_codes(table: Table) -> bool:
    return MWE_COLUMN in table.names or table.mentions_mwe


class Annotation(NamedTuple):
    mwes: list[Mwe]
    # Candidates that are marked as no MWE.
    rejected: list[Mwe]
    annotated_words: Bools
    # The first fault in each sentence whose codes cannot be read. Its MWEs are left out.
    faults: dict[int, InputError]

    def checked(self) -> Self:
        raise_earliest(self.faults.values())
        return self


def read_codes(table: Table, *, need_categories: bool, confidences: bool = False) -> Annotation:
    """With `confidences`, an MWE has the one that its sentence's comment gives, or else NaN."""
    cells = code_cells(table)
    annotated = cells.map(lambda cell: cell not in NO_VALUE, np.bool_)[table.word_rows]
    # CoNLL-U has no mark for "no MWE": if a file has any code, the words without one are in none.
    if MWE_COLUMN not in table.names and annotated.any():
        annotated[:] = True
    for sentence in table.sentences_at(table.comment_lines(UNANNOTATED)).tolist():
        if sentence >= 0 and table.format != Format.CUPT:
            annotated[table.sentence_starts[sentence] : table.sentence_starts[sentence + 1]] = False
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
                faults.setdefault(sentence, InputError(message + quotes_hint(cells[row]), line=line))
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
    stated, otherwise = (_confidences(table), math.nan) if confidences else ({}, 1.0)
    marked = sorted(
        Mwe(key[0], tuple(sorted(indexes)), categories.get(key, UNLABELLED), stated.get(key, otherwise))
        for key, indexes in members.items()
        if indexes and key[0] not in faults
    )
    rejections = set(filter(is_rejection, set(categories.values())))
    mwes = [mwe for mwe in marked if mwe.category not in rejections]
    return Annotation(mwes, [mwe for mwe in marked if mwe.category in rejections], annotated, faults)


def _confidences(table: Table) -> dict[tuple[int, int], float]:
    return {
        (sentence, int(number)): float(confidence)
        for sentence, comment in table.comment_values(CONFIDENCE_COMMENT).items()
        for number, confidence in _CONFIDENCE.findall(comment)
    }


def unannotated_words(table: Table, annotation: Annotation) -> Bools:
    """Those that are marked so. CoNLL-U with no code at all may be tagged text in which nothing was found."""
    if MWE_COLUMN in table.names:
        return ~annotation.annotated_words
    marked = np.isin(
        np.arange(len(table.sentence_starts) - 1), table.sentences_at(table.comment_lines(UNANNOTATED))
    )
    return marked.repeat(np.diff(table.sentence_starts))


def code_cells(table: Table) -> Column:
    """Each row's codes as cupt has them: `*` for no MWE, and `_` for not annotated."""
    if MWE_COLUMN in table.names:
        column = table.row_column(MWE_COLUMN)
        cells = [cell.strip() for cell in column.values]
        if table.format == Format.PARSEMETSV:
            cells = ["*" if cell in NO_VALUE else cell for cell in cells]
        return Column(column.ids, cells)
    misc = table.row_column("MISC")
    return Column(misc.ids, list(map(_code_in_misc, misc.values)))


def _code_in_misc(misc: str) -> str:
    items = (item for item in misc.split("|") if item.startswith(MISC_PREFIXES))
    return next(items, "=_").partition("=")[2] if "MWE=" in misc else "_"


def misc_with_code(misc: str, code: str) -> str:
    """With this code, if it is one, in place of any that it had."""
    if code in ("*", *NO_VALUE):
        code = ""
    if not code and "MWE=" not in misc:
        return misc
    items = [item for item in misc.split("|") if misc not in NO_VALUE and not item.startswith(MISC_PREFIXES)]
    return "|".join([*items, MISC_PREFIXES[0] + code] if code else items) or "_"


def count_mwes(table: Table) -> int:
    """By their opening codes, which is quicker than reading them, and counts faulty ones too."""
    if not may_have_codes(table):
        return 0

    def opened(cell: str) -> int:
        categories = (code.partition(":")[2].strip() for code in cell.split(";"))
        return sum(1 for category in categories if category and not is_rejection(category))

    return int(code_cells(table).map(opened, np.int64).sum())


def numbered(mwes: Iterable[Mwe]) -> Iterator[tuple[int, Iterator[tuple[int, Mwe]]]]:
    """Each sentence's MWEs, numbered from 1 in order of their first word."""
    for sentence, group in groupby(sorted(mwes), attrgetter("sentence")):
        yield sentence, enumerate(group, 1)


def word_codes(sentence_starts: Ints, mwes: Iterable[Mwe], unannotated_words: Bools | None = None) -> Column:
    """Each word's codes, as cupt has them. The first two values are `*` and `_`."""
    codes: dict[int, list[str]] = defaultdict(list)
    starts = sentence_starts.tolist()
    for sentence, some in numbered(mwes):
        for number, mwe in some:
            codes[starts[sentence] + mwe.indexes[0]].append(f"{number}:{mwe.category}")
            for index in mwe.indexes[1:]:
                codes[starts[sentence] + index].append(str(number))
    cells = Column.of(["*", "_", *map(";".join, codes.values())])
    ids = np.zeros(starts[-1], np.int64) if unannotated_words is None else unannotated_words.astype(np.int64)
    ids[list(codes)] = cells.ids[2:]
    return Column(ids, cells.values)


def write_codes(table: Table, mwes: Iterable[Mwe], unannotated_words: Bools | None = None) -> Column:
    """Each row's codes."""
    of_words, ids = (
        word_codes(table.sentence_starts, mwes, unannotated_words),
        np.zeros(len(table.row_lines), np.int64),
    )
    if unannotated_words is not None and unannotated_words.any():
        # A range line or an empty node goes with a word of its sentence.
        sentences = table.sentences_at(table.row_lines)
        ids[:] = unannotated_words[table.sentence_starts[sentences.clip(min=0)]] & (sentences >= 0)
    ids[table.word_rows] = of_words.ids
    return Column(ids, of_words.values)
