"""Cutting a file into pieces that are each a valid file, and joining their results.

A cut depends on the text alone, never on how it arrives, and each piece says where it lies. So the joined
result is the same for pieces of any size.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

from mwe_common.formats import InputFormat

# Longer text with no blank line is cut, and a new paragraph starts there.
MAX_PARAGRAPH_BYTES = 2**19
# Each is some tens of thousands of words. Raw text has no columns, and a DAG has several rows for a word.
_USUAL_BYTES = {InputFormat.TEXT: MAX_PARAGRAPH_BYTES, InputFormat.DAG: 2**22}
_USUAL_TABLE_BYTES = 2**21
# Far more than any sentence; the bound keeps memory flat on a file that has no blank lines.
MAX_UNCUT_BYTES = 2**24

_BOMS = rb"(?:\xef\xbb\xbf)*+"
_INK = re.compile(rb"\S")
_NOT_A_ROW = _BOMS + rb"(?:#[^\n]*+|[ \t\r]*+)"
_ROW_AHEAD = rb"(?!" + _NOT_A_ROW + rb"(?:\n|\Z))"
_ROW = re.compile(rb"^" + _ROW_AHEAD, re.MULTILINE)
# The look ahead passes over most lines at their first byte.
_FIRST_ROW = re.compile(rb"\n(?=[#\s\xef])" + _NOT_A_ROW + rb"\n" + _ROW_AHEAD)
_HEADER = re.compile(_BOMS + rb"#[ \t]*global\.columns[ \t]*=.*\n")
_LINE_OF_CRS, _MOST_CRS_HELD = re.compile(rb"\r(?<!\r\r)\r*+(?!\n)"), 16
_BLOCK = re.compile(rb".*?\n[ \t\r]*+\n|.+", re.DOTALL)


class _Break:
    """A kind of place to cut, after the text that matches."""

    def __init__(self, pattern: bytes) -> None:
        self._first, self._last = re.compile(pattern), re.compile(rb"(?s:.*)" + pattern)

    def first(self, data: bytes | bytearray, start: int, stop: int) -> int | None:
        return found.end() if (found := self._first.search(data, start, stop)) else None

    def last(self, data: bytes | bytearray, start: int, stop: int) -> int | None:
        return found.end() if (found := self._last.match(data, start, stop)) else None


_BLANK_LINE, _LINE_END = _Break(rb"\n[ \t\r]*+\n"), _Break(rb"\n")
_STOP_AT_LINE_END = _Break(rb"[.?!][ \t\r]*+\n")
# A stop after a long word is no abbreviation's.
_BETWEEN_SENTENCES = _Break(rb"[a-z\x80-\xff]{5}[.?!]\s"), _Break(rb"[.?!]\s")
_SPACE = _Break(rb"\s")


class Piece(NamedTuple):
    """UTF-8 text, and its place in its file."""

    data: bytes
    first_line: int = 1
    # For raw text: the code points before it, and whether they end in the middle of a line.
    first_offset: int = 0
    mid_line: bool = False
    # For tables: the number of its first sentence.
    first_sentence: int = 1

    @property
    def first_filled_line(self) -> int:
        """The first past the columns' names and any blank lines."""
        rest = self.data.removeprefix(last_header(self.data)).lstrip()
        return self.first_line + self.data.count(b"\n", 0, len(self.data) - len(rest))


class Chunk(NamedTuple):
    """A piece, with the same sentences of its companion file if it has one."""

    text: Piece
    companion: Piece | None = None


@dataclass
class UncutError(Exception):
    """There is no place to cut within MAX_UNCUT_BYTES of this line."""

    line: int


@dataclass(frozen=True)
class Cutter:
    """The rules for one format. With `by_line`, each line of raw text stands alone."""

    file_format: InputFormat
    by_line: bool = False

    @property
    def usual_bytes(self) -> int:
        return _USUAL_BYTES.get(self.file_format, _USUAL_TABLE_BYTES)

    @property
    def lack_of_ending(self) -> str:
        """What an UncutError means."""
        is_text = self.file_format == InputFormat.TEXT
        return "no line break ends this line" if is_text else "no blank line ends this sentence"

    def joiner(self, header: bytes = b"") -> "Joiner":
        """For the results of its pieces."""
        return Joiner(header)

    def pieces(
        self, blocks: Iterable[bytes], size: int | None = None, place: Piece = Piece(b"")
    ) -> Iterator[Piece]:
        """At least one, each of at most `size` bytes if it can be cut so. They start at `place`."""
        size = size or self.usual_bytes
        if self.file_format == InputFormat.TEXT:
            size = min(size, MAX_PARAGRAPH_BYTES)
        pending, enough, place = bytearray(), size, place._replace(data=b"")

        def cut_pending() -> Iterator[Piece]:
            nonlocal place
            while len(pending) > size and (end := self._cut(place, pending, size)) and end < len(pending):
                piece, place = self._split(place, bytes(memoryview(pending)[:end]))
                del pending[:end]
                yield piece

        for block in blocks:
            if len(pending) > enough:
                yield from cut_pending()
                if len(pending) > max(MAX_UNCUT_BYTES, size):
                    raise UncutError(place.first_line + place.data.count(b"\n"))
                # Doubling keeps the searches linear in a long sentence.
                enough = size if len(pending) <= size else min(2 * len(pending), MAX_UNCUT_BYTES)
            pending += block
        yield from cut_pending()
        yield place._replace(data=place.data + pending)

    def chunks(self, whole: Chunk) -> Iterator[Chunk]:
        """Of the usual size."""
        text, companion = whole
        if len(text.data) <= self.usual_bytes:
            return iter([whole])
        return iter(_with_companion(list(self.pieces([text.data], place=text)), companion))

    def halves(self, chunk: Chunk, *, inside_paragraphs: bool = False) -> list[Chunk]:
        """Two chunks, or none if it cannot be cut. A cut inside a paragraph of raw text starts a new one."""
        data, breaks = chunk.text.data, [self._harmless_break]
        if inside_paragraphs and self.file_format == InputFormat.TEXT and not self.by_line:
            breaks += [_STOP_AT_LINE_END, *_BETWEEN_SENTENCES, _LINE_END]
        start, stop = len(data) - len(data.lstrip()), len(data.rstrip())
        for each in breaks:
            if end := each.last(data, start, (start + stop) // 2) or each.first(data, start, stop):
                return self._cut_at(chunk, [end])
        return []

    def around_lines(self, chunk: Chunk, lines: Iterable[int]) -> list[Chunk]:
        """With the sentence at each of these lines by itself, or none if the chunk is but one.

        Of raw text that is the paragraph, or within one, the line. What follows the last is halved too, since
        whatever found them may not have read that far.
        """
        data, places = chunk.text.data, [0]
        for earlier, later in pairwise([chunk.text.first_line, *sorted(lines)]):
            places.append(places[-1])
            for _ in range(later - earlier):
                places[-1] = data.find(b"\n", places[-1]) + 1 or len(data)
        start, stop = len(data) - len(data.lstrip()), len(data.rstrip())
        rest = max(start, places[-1])
        for each in (self._harmless_break, *[_LINE_END] * (self.file_format == InputFormat.TEXT)):
            ends = {each.last(data, start, place) for place in places[1:]}
            ends |= {each.first(data, max(start, place), stop) for place in places[1:]}
            ends.add(each.last(data, rest, (rest + stop) // 2) or each.first(data, rest, stop))
            if cuts := sorted(filter(None, ends)):
                return self._cut_at(chunk, cuts)
        return []

    def _cut_at(self, chunk: Chunk, ends: Iterable[int]) -> list[Chunk]:
        """The chunks between these rising places in its data."""
        pieces, place, data = [], chunk.text._replace(data=b""), chunk.text.data
        for start, end in pairwise([0, *ends, len(data)]):
            piece, place = self._split(place, data[start:end])
            pieces.append(piece)
        return _with_companion(pieces, chunk.companion)

    @property
    def _harmless_break(self) -> _Break:
        return _LINE_END if self.by_line and self.file_format == InputFormat.TEXT else _BLANK_LINE

    def _cut(self, place: Piece, data: bytearray, size: int) -> int | None:
        """Where the first piece ends, or None if more of the text is needed to tell."""
        harmless = self._harmless_break
        if end := harmless.last(data, 0, size):
            return end
        if self.file_format != InputFormat.TEXT or self.by_line:
            return harmless.first(data, 0, len(data))
        ink = _INK.search(data)
        start = ink.start() if ink else len(data)
        stop = start + MAX_PARAGRAPH_BYTES
        if (end := harmless.first(data, 0, stop)) or len(data) <= stop:
            return end
        for each in (_STOP_AT_LINE_END, _LINE_END, *_BETWEEN_SENTENCES, _SPACE):
            if end := each.last(data, start, stop):
                return end
        return _LINE_END.first(data, stop, len(data))

    def _split(self, place: Piece, data: bytes) -> tuple[Piece, Piece]:
        """The piece that has this data at this place, and the place after it.

        A place's own data is the `# global.columns` line that holds there, which counts as the line before.
        """
        piece = place._replace(data=place.data + data)
        next_line = piece.first_line + piece.data.count(b"\n")
        if self.file_format == InputFormat.TEXT:
            next_offset = place.first_offset + len(data.decode())
            return piece, Piece(b"", next_line, next_offset, mid_line=not data.endswith(b"\n"))
        if self.file_format == InputFormat.DAG:
            return piece, Piece(b"", next_line)
        header = last_header(piece.data)
        next_sentence = place.first_sentence + count_sentences(data)
        return piece, Piece(header, next_line - bool(header), first_sentence=next_sentence)


def _with_companion(pieces: list[Piece], companion: Piece | None) -> list[Chunk]:
    if companion is None:
        return list(map(Chunk, pieces))
    partners = Companion([companion])
    return [*map(partners.beside, pieces[:-1]), Chunk(pieces[-1], partners.take(sys.maxsize))]


class Companion:
    """Deals out a companion file's sentences, in step with its main file's pieces."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        pieces = iter(pieces)
        first = next(pieces)
        self._line, self._header = first.first_line, b""
        texts = map(Joiner().join, (piece.data for piece in chain([first], pieces)))
        self._blocks = (block[0] for text in texts for block in _BLOCK.finditer(text))

    def beside(self, piece: Piece) -> Chunk:
        count = sum(1 for block in _BLOCK.finditer(piece.data) if has_rows(block[0]))
        return Chunk(piece, self.take(count))

    def take(self, count: int) -> Piece:
        data = bytearray()
        while count and (block := next(self._blocks, None)):
            data += block
            count -= has_rows(block)
        piece = Piece(self._header + data, self._line - bool(self._header))
        self._line += data.count(b"\n")
        self._header = last_header(piece.data)
        return piece


class Joiner:
    """Makes pieces one file: `# global.columns` stands again only where the columns change."""

    def __init__(self, header: bytes = b"") -> None:
        self._header, self._latest = header, b""

    @property
    def header(self) -> bytes:
        """The one that holds now. It is sought only when needed, since most often a piece is the only one."""
        self._header, self._latest = last_header(self._latest) or self._header, b""
        return self._header

    def join(self, data: bytes) -> bytes:
        joined, self._latest = data.removeprefix(self.header), data
        return joined


def with_lf(text: bytes) -> bytes:
    """Raw text in which a line that ended in CR alone ends in LF. No offset moves."""
    return _LINE_OF_CRS.sub(lambda ends: b"\n" * len(ends[0]), text) if b"\r" in text else text


def blocks_with_lf(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same, of blocks that may end between a CR and its LF."""
    held = b""
    for block in blocks:
        text = held + block
        body = text.rstrip(b"\r") or text[:-_MOST_CRS_HELD]
        held = text[len(body) :]
        yield with_lf(body)
    yield with_lf(held)


def blocks_of(piece: Piece) -> Iterator[Piece]:
    """Each run of lines up to a blank one."""
    line = piece.first_line
    for block in _BLOCK.finditer(piece.data):
        yield Piece(block[0], line)
        line += block[0].count(b"\n")


def has_rows(data: bytes) -> bool:
    return _ROW.search(data) is not None


def count_sentences(data: bytes) -> int:
    """How many runs of rows a table has, good or bad."""
    return len(_FIRST_ROW.findall(b"\n\n" + data))


def last_header(data: bytes) -> bytes:
    """The `# global.columns` line that holds at the end of a table, if any."""
    end = len(data)
    # Searching from the end for the rare word is far quicker than the pattern alone.
    while (found := data.rfind(b"global.columns", 0, end)) >= 0:
        end = data.rfind(b"\n", 0, found) + 1
        if header := _HEADER.match(data, end):
            return header[0]
    return b""
