"""Compiled passes over the bytes of a tab-separated file. A span is data[start:end]."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from mwe_models.corpus.batch import Column, offsets_of
from mwe_models.jit import Bools, Bytes, Ints, kernel, leaf_kernel

BLANK, COMMENT, TOKEN = range(3)

TAB, LF, CR, SPACE, HASH, ZERO = b"\t\n\r #0"


def as_array(data: bytes) -> Bytes:
    return np.frombuffer(data, np.uint8)


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(as_array(data) == LF))


def split_lines(data: bytes) -> tuple[Ints, Ints, Ints, Ints]:
    """Each line's start, end, kind and number of fields. Only LF ends a line."""
    return _split_lines(as_array(data), np.append(np.flatnonzero(as_array(data) == LF), len(data)))


@kernel
def _split_lines(data: Bytes, ends: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    starts, kinds, widths = np.empty_like(ends), np.empty_like(ends), np.empty_like(ends)
    start = 0
    for line in range(len(ends)):
        end = line_feed = ends[line]
        # `cat` leaves byte order marks in the middle of a file.
        while start + 2 < end and data[start] == 0xEF and data[start + 1] == 0xBB and data[start + 2] == 0xBF:
            start += 3
        while end > start and data[end - 1] == CR:
            end -= 1
        ink, width = start, 1
        while ink < end and (data[ink] == SPACE or data[ink] == TAB):
            ink += 1
        for at in range(np.uint64(start), np.uint64(end)):
            width += data[at] == TAB
        starts[line], ends[line], widths[line] = start, end, width
        kinds[line] = BLANK if ink == end else COMMENT if data[start] == HASH else TOKEN
        start = line_feed + 1
    return starts, ends, kinds, widths


@kernel
def split_fields(data: Bytes, starts: Ints, ends: Ints, width: int) -> Ints:
    """Field f of row r is data[bounds[f, r]:bounds[f + 1, r] - 1]. A missing one has length -1."""
    bounds = np.empty((width + 1, len(starts)), np.int64)
    found = np.empty(width + 2, np.int64)
    for row in range(len(starts)):
        found[0], field = starts[row], 1
        # With no branch: each byte claims the next bound, and only a tab keeps it.
        for at in range(np.uint64(starts[row]), np.uint64(ends[row])):
            found[np.uint64(min(field, width + 1))] = at + np.uint64(1)
            field += data[at] == TAB
        for place in range(width + 1):
            bounds[place, row] = found[place] if place < field else ends[row] + 1
    return bounds


def intern(data: bytes, starts: Ints, ends: Ints) -> Column:
    """No span may end before it starts."""
    # Python's random seed for hashes, so that no input can be made to collide.
    ids, distinct = _intern(as_array(data), starts, ends, hash(b"intern") | 1)
    return Column(ids, str(distinct.data, "utf-8").split("\n")[:-1])


@kernel
def _intern(data: Bytes, starts: Ints, ends: Ints, multiplier: int) -> tuple[Ints, Bytes]:
    """Each span's id, and the distinct spans, each followed by LF."""
    size = 2
    while size < 2 * len(starts):
        size *= 2
    first_row = np.full(size, -1, np.int32)
    ids, keys = np.empty(len(starts), np.int64), np.empty(len(starts), np.int64)
    distinct = np.empty(len(data) + 1, np.uint8)
    count = written = 0
    for row in range(len(starts)):
        start, length = starts[row], ends[row] - starts[row]
        # The rows of one edge of a graph share most of their fields.
        if row and _are_equal(data, start, length, starts[row - 1], ends[row - 1]):
            ids[row] = ids[row - 1]
            continue
        key = 1
        for at in range(np.uint64(start), np.uint64(start + length)):
            key = (key ^ (key >> 29) ^ data[at]) * multiplier
        slot = (key >> 32) & (size - 1)
        while first_row[slot] >= 0:
            other = first_row[slot]
            if keys[other] == key and _are_equal(data, start, length, starts[other], ends[other]):
                break
            slot = (slot + 1) & (size - 1)
        if first_row[slot] >= 0:
            ids[row] = ids[first_row[slot]]
        else:
            first_row[slot], ids[row], keys[row] = row, count, key
            count += 1
            written = _copy(data, start, start + length, distinct, written)
            distinct[written] = LF
            written += 1
    return ids, distinct[:written]


@leaf_kernel
def _are_equal(data: Bytes, start: int, length: int, other_start: int, other_end: int) -> bool:
    step = 0 if other_end - other_start == length else length + 1
    while step < length and data[np.uint64(start + step)] == data[np.uint64(other_start + step)]:
        step += 1
    return step == length


def splice(data: bytes, starts: Ints, ends: Ints, cut_starts: Ints, cut_ends: Ints, fills: Column) -> bytes:
    """The lines starts:ends, each with cut_starts:cut_ends replaced by its fill, and LF after it."""
    encoded = list(map(str.encode, fills.values))
    offsets = offsets_of(np.fromiter(map(len, encoded), np.int64))
    fill_starts, fill_ends = offsets[fills.ids], offsets[fills.ids + 1]
    size = (cut_starts - starts + fill_ends - fill_starts + ends - cut_ends + 1).sum()
    out = np.empty(size, np.uint8)
    fill = as_array(b"".join(encoded))
    _splice(as_array(data), starts, ends, cut_starts, cut_ends, fill, fill_starts, fill_ends, out)
    return out.tobytes()


@leaf_kernel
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


def join_rows(columns: Sequence[Column | tuple[Column | Ints, ...]]) -> bytes:
    """Lines with a tab between the columns, and LF after each.

    A tuple is a column in parts, with nothing between them. A part may be numbers, where -1 is nothing.
    """
    in_parts = [(column,) if isinstance(column, Column) else column for column in columns]
    values, cells, size = [b""], [], 0
    for part in chain.from_iterable(in_parts):
        if isinstance(part, Column):
            encoded = list(map(str.encode, part.values))
            cells.append(part.ids + len(values))
            values += encoded
            size += int(np.fromiter(map(len, encoded), np.int64).take(part.ids).sum())
        else:
            cells.append(-1 - part)
            size += len(part) * len(str(part.max(initial=0)))
    offsets, table = offsets_of(np.fromiter(map(len, values), np.int64)), np.array(cells, np.int64)
    ends_column = np.array([place == len(parts) for parts in in_parts for place, _ in enumerate(parts, 1)])
    out = np.empty(size + table.size, np.uint8)
    return out[: _join_rows(as_array(b"".join(values)), offsets, table, ends_column, out)].tobytes()


@leaf_kernel
def _join_rows(values: Bytes, offsets: Ints, cells: Ints, ends_column: Bools, out: Bytes) -> int:
    """cells[part, row] is the place of a value, or if it is negative, the number -1 - cell."""
    written = 0
    for row in range(cells.shape[1]):
        for part in range(len(cells)):
            cell = cells[part, row]
            if cell < 0:
                written = _write_number(-1 - cell, out, written)
            else:
                written = _copy(values, offsets[np.uint64(cell)], offsets[np.uint64(cell + 1)], out, written)
            if ends_column[part]:
                out[np.uint64(written)] = TAB
                written += 1
        out[written - 1] = LF
    return written


@leaf_kernel
def _write_number(number: int, out: Bytes, written: int) -> int:
    end, rest = written + 1, number // 10
    while rest:
        end, rest = end + 1, rest // 10
    for at in range(end - 1, written - 1, -1):
        number, out[at] = number // 10, ZERO + number % 10
    return end


@leaf_kernel
def _copy(source: Bytes, start: int, end: int, out: Bytes, written: int) -> int:
    for step in range(end - start):
        out[np.uint64(written + step)] = source[np.uint64(start + step)]
    return written + end - start
