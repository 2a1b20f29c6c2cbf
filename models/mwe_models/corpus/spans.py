"""Compiled passes over the bytes of a tab-separated file. A span is data[start:end]."""

from collections.abc import Sequence

import numpy as np

from mwe_models.corpus.batch import Column, offsets_of
from mwe_models.jit import Bytes, Ints, kernel

BLANK, COMMENT, TOKEN = range(3)

TAB, LF, CR, SPACE, HASH = b"\t\n\r #"


def as_array(data: bytes) -> Bytes:
    return np.frombuffer(data, np.uint8)


@kernel
def split_lines(data: Bytes, count: int) -> tuple[Ints, Ints, Ints, Ints]:
    """Each line's start, end, kind and number of fields. Only LF ends a line; `count` is the LFs plus 1."""
    starts = np.empty(count, np.int64)
    ends = np.empty(count, np.int64)
    kinds = np.empty(count, np.int64)
    widths = np.empty(count, np.int64)
    at = 0
    for line in range(count):
        # `cat` leaves byte order marks in the middle of a file.
        while at + 2 < len(data) and data[at] == 0xEF and data[at + 1] == 0xBB and data[at + 2] == 0xBF:
            at += 3
        start, width = at, 1
        while at < len(data) and data[at] != LF:
            width += data[at] == TAB
            at += 1
        end = at
        while end > start and data[end - 1] == CR:
            end -= 1
        ink = start
        while ink < end and (data[ink] == SPACE or data[ink] == TAB):
            ink += 1
        starts[line], ends[line], widths[line] = start, end, width
        kinds[line] = BLANK if ink == end else COMMENT if data[start] == HASH else TOKEN
        at += 1
    return starts, ends, kinds, widths


@kernel
def split_fields(data: Bytes, starts: Ints, ends: Ints, width: int) -> Ints:
    """Field f of row r is data[bounds[f, r]:bounds[f + 1, r] - 1]. A missing one has length -1."""
    bounds = np.empty((width + 1, len(starts)), np.int64)
    for row in range(len(starts)):
        bounds[0, row] = starts[row]
        field = 1
        for at in range(starts[row], ends[row]):
            if data[at] == TAB and field <= width:
                bounds[field, row] = at + 1
                field += 1
        for missing in range(field, width + 1):
            bounds[missing, row] = ends[row] + 1
    return bounds


def intern(data: bytes, starts: Ints, ends: Ints) -> Column:
    # Python's random seed for hashes, so that no input can be made to collide.
    ids, distinct = _intern(as_array(data), starts, ends, hash(b"intern") | 1)
    return Column(ids, distinct.tobytes().decode().split("\n")[:-1])


@kernel
def _intern(data: Bytes, starts: Ints, ends: Ints, multiplier: int) -> tuple[Ints, Bytes]:
    """Each span's id, and the distinct spans, each followed by LF."""
    size = 2
    while size < 2 * len(starts):
        size *= 2
    first_row = np.full(size, -1)
    ids = np.empty(len(starts), np.int64)
    distinct = np.empty(len(data) + 1, np.uint8)
    count = written = 0
    for row in range(len(starts)):
        start, length = starts[row], ends[row] - starts[row]
        key = 1
        for at in range(start, start + length):
            key = (key ^ (key >> 29) ^ data[at]) * multiplier
        slot = (key >> 32) & (size - 1)
        while first_row[slot] >= 0:
            other = first_row[slot]
            same = 0
            if ends[other] - starts[other] == length:
                while same < length and data[starts[other] + same] == data[start + same]:
                    same += 1
                if same == length:
                    break
            slot = (slot + 1) & (size - 1)
        if first_row[slot] >= 0:
            ids[row] = ids[first_row[slot]]
        else:
            first_row[slot], ids[row] = row, count
            count += 1
            written = _copy(data, start, start + length, distinct, written)
            distinct[written] = LF
            written += 1
    return ids, distinct[:written]


def splice(data: bytes, starts: Ints, ends: Ints, cut_starts: Ints, cut_ends: Ints, fills: Column) -> bytes:
    """The lines starts:ends, each with cut_starts:cut_ends replaced by its fill, and LF after it."""
    encoded = [value.encode() for value in fills.values]
    offsets = offsets_of([len(value) for value in encoded])
    fill_starts, fill_ends = offsets[fills.ids], offsets[fills.ids + 1]
    size = (cut_starts - starts + fill_ends - fill_starts + ends - cut_ends + 1).sum()
    out = np.empty(size, np.uint8)
    fill = as_array(b"".join(encoded))
    _splice(as_array(data), starts, ends, cut_starts, cut_ends, fill, fill_starts, fill_ends, out)
    return out.tobytes()


@kernel
def _splice(
    data: Bytes,
    starts: Ints,
    ends: Ints,
    cut_starts: Ints,
    cut_ends: Ints,
    fill: Bytes,
    fill_starts: Ints,
    fill_ends: Ints,
    out: Bytes,
) -> None:
    written = 0
    for line in range(len(starts)):
        written = _copy(data, starts[line], cut_starts[line], out, written)
        written = _copy(fill, fill_starts[line], fill_ends[line], out, written)
        written = _copy(data, cut_ends[line], ends[line], out, written)
        out[written] = LF
        written += 1


def join_rows(columns: Sequence[Column]) -> bytes:
    """Lines with a tab between the columns, and LF after each."""
    encoded = [value.encode() for column in columns for value in column.values]
    offsets = offsets_of([len(value) for value in encoded])
    firsts = offsets_of([len(column.values) for column in columns])
    cells = np.stack([column.ids + first for column, first in zip(columns, firsts, strict=False)], axis=1)
    out = np.empty(np.diff(offsets)[cells].sum() + cells.size, np.uint8)
    _join_rows(as_array(b"".join(encoded)), offsets, cells, out)
    return out.tobytes()


@kernel
def _join_rows(values: Bytes, offsets: Ints, cells: Ints, out: Bytes) -> None:
    written = 0
    for row in cells:
        for cell in row:
            written = _copy(values, offsets[cell], offsets[cell + 1], out, written) + 1
            out[written - 1] = TAB
        out[written - 1] = LF


@kernel
def _copy(source: Bytes, start: int, end: int, out: Bytes, written: int) -> int:
    for step in range(end - start):
        out[np.uint64(written + step)] = source[np.uint64(start + step)]
    return written + end - start
