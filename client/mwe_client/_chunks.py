"""Cutting a file of any size into chunks that are each a valid file, and joining the replies."""

import codecs
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from xopen import xopen

from mwe_client._errors import InputError, UsageError
from mwe_client._files import STANDARD_STREAM

# Each is some tens of thousands of words. Raw text has no columns, and a DAG has several rows for a word.
CHUNK_BYTES, _TEXT_CHUNK_BYTES = 2**21, 2**19
_CHUNK_BYTES_BY_FORMAT = {"txt": _TEXT_CHUNK_BYTES, "dag": 2**22}

# Far more than any sentence; the bound keeps memory flat on a file that has no blank lines.
_MAX_SENTENCE_BYTES = 2**24
# Such a block stays in the processor's cache while it is checked.
_LARGEST_BLOCK_BYTES = 2**17
_UP_TO_LAST_BLANK_LINE = re.compile(rb".*\n[ \t\r]*\n", re.DOTALL)
_CUTS_OF_TEXT = (
    _UP_TO_LAST_BLANK_LINE,
    re.compile(rb".*[.?!][ \t\r]*\n", re.DOTALL),
    re.compile(rb".*\n", re.DOTALL),
)
_BLOCK = re.compile(rb".*?\n[ \t\r]*\n|.+", re.DOTALL)
_UP_TO_STOP = re.compile(rb".*?[.?!][ \t\r]*\n|.+", re.DOTALL)
_LINE, _INK = re.compile(rb".*\n|.+"), re.compile(rb"\S")
_ROW = re.compile(rb"^(?!(?:\xef\xbb\xbf)*(?:#|[ \t\r]*$))", re.MULTILINE)
_HEADER = re.compile(rb"^(?:\xef\xbb\xbf)*#[ \t]*global\.columns[ \t]*=.*\n", re.MULTILINE)


class Piece(NamedTuple):
    """UTF-8 text whose first line counts as line `first_line` of its file."""

    data: bytes
    first_line: int
    # For raw text, the code points before it.
    first_offset: int = 0


class Chunk(NamedTuple):
    text: Piece
    companion: Piece | None = None


def name_of(path: Path) -> str:
    return "<stdin>" if path == STANDARD_STREAM else str(path)


def read_chunks(
    path: Path, file_format: str, companion: Path | None, encoding: str, size: int | None
) -> Iterator[Chunk]:
    """At least one chunk, even of an empty file."""
    size = size or _CHUNK_BYTES_BY_FORMAT.get(file_format, CHUNK_BYTES)
    if file_format == "txt":
        yield from map(Chunk, _with_offsets(_pieces(path, encoding, size, _CUTS_OF_TEXT)))
        return
    if companion is None:
        yield from map(Chunk, _with_header(_pieces(path, encoding, size)))
        return
    partners = _Sentences(_pieces(companion, encoding, size))
    # The companion's lines are several times as long.
    for piece in _pieces(path, encoding, max(size // 4, 1)):
        count = sum(1 for block in _BLOCK.findall(piece.data) if _ROW.search(block))
        yield Chunk(piece, partners.take(count))
    rest = partners.take(1)
    if _ROW.search(rest.data):
        raise InputError(f"{path} ends before this sentence", file=str(companion), line=rest.first_line)


def read_whole(path: Path) -> bytes:
    return b"".join(_blocks(path, CHUNK_BYTES))


def read_blocks(path: Path) -> Iterator[Piece]:
    """Each run of lines up to a blank one, of a file in UTF-8."""
    for piece in _pieces(path, "utf-8", CHUNK_BYTES):
        line = piece.first_line
        for block in _BLOCK.findall(piece.data):
            yield Piece(block, line)
            line += block.count(b"\n")


def halves(chunk: Chunk, file_format: str, *, by_line: bool) -> tuple[Chunk, Chunk] | None:
    """None for a single sentence, graph or line of text."""
    data, first_line, first_offset = chunk.text
    content = _INK if file_format in ("txt", "dag") else _ROW
    for unit in ([_LINE] if by_line else [_BLOCK, _UP_TO_STOP, _LINE]) if file_format == "txt" else [_BLOCK]:
        units = unit.findall(data)
        if len(filled := [place for place, each in enumerate(units) if content.search(each)]) > 1:
            break
    else:
        return None
    count = len(filled) // 2
    first = b"".join(units[: filled[count - 1] + 1])
    header = _last_header(first) if content is _ROW else b""
    second = Piece(
        header + data[len(first) :],
        first_line + first.count(b"\n") - bool(header),
        first_offset + len(first.decode()),
    )
    partners = _Sentences(iter([chunk.companion]), chunk.companion.first_line) if chunk.companion else None
    return (
        Chunk(Piece(first, first_line, first_offset), partners.take(count) if partners else None),
        Chunk(second, partners.take(sys.maxsize) if partners else None),
    )


@dataclass
class Joiner:
    """Makes replies one file: `# global.columns` stands again only where the columns change."""

    header: bytes = b""

    def join(self, data: bytes) -> bytes:
        joined, self.header = data.removeprefix(self.header), _last_header(data) or self.header
        return joined


class _Sentences:
    def __init__(self, pieces: Iterator[Piece], first_line: int = 1) -> None:
        self._blocks = (block for piece in pieces for block in _BLOCK.findall(piece.data))
        self._line = first_line
        self._header = b""

    def take(self, count: int) -> Piece:
        blocks = []
        while count and (block := next(self._blocks, None)):
            blocks.append(block)
            count -= bool(_ROW.search(block))
        data = b"".join(blocks)
        piece = Piece(self._header + data, self._line - bool(self._header))
        self._line += data.count(b"\n")
        self._header = _last_header(data) or self._header
        return piece


def _with_header(pieces: Iterator[Piece]) -> Iterator[Piece]:
    header = b""
    for data, first_line, _ in pieces:
        yield Piece(header + data, first_line - bool(header))
        header = _last_header(data) or header


def _with_offsets(pieces: Iterator[Piece]) -> Iterator[Piece]:
    offset = 0
    for data, first_line, _ in pieces:
        yield Piece(data, first_line, offset)
        offset += len(data.decode("utf-8-sig" if first_line == 1 else "utf-8"))


def _last_header(data: bytes) -> bytes:
    """Searches from the end for the rare word, which is far quicker than the pattern alone."""
    end = len(data)
    while (found := data.rfind(b"global.columns", 0, end)) >= 0:
        end = data.rfind(b"\n", 0, found) + 1
        if header := _HEADER.match(data, end):
            return header[0]
    return b""


def _pieces(
    path: Path, encoding: str, size: int, cuts: Sequence[re.Pattern[bytes]] = (_UP_TO_LAST_BLANK_LINE,)
) -> Iterator[Piece]:
    """Each ends as the first of `cuts` that matches. All but the first wait for a full chunk of text."""
    pending, line = bytearray(), 1
    try:
        for block in _decoded(path, encoding, size):
            allowed = cuts if len(pending) >= max(size, _TEXT_CHUNK_BYTES) else cuts[: len(pending) >= size]
            if end := next((whole.end() for cut in allowed if (whole := cut.match(pending))), 0):
                yield Piece(data := bytes(memoryview(pending)[:end]), line)
                pending, line = pending[end:], line + data.count(b"\n")
            if len(pending) > max(_MAX_SENTENCE_BYTES, 2 * size):
                ending = "line break ends this line" if len(cuts) > 1 else "blank line ends this sentence"
                message = f"no {ending} within the limit of {_MAX_SENTENCE_BYTES:,} bytes"
                raise InputError(message, file=name_of(path), line=line)
            pending += block
    except _UndecodableError as error:
        message = f"the bytes are not valid {encoding}; name the file's encoding with --encoding"
        raise InputError(
            message, file=name_of(path), line=line + pending.count(b"\n") + error.lines
        ) from None
    yield Piece(bytes(pending), line)


@dataclass
class _UndecodableError(Exception):
    # How many end between the last good block and the fault.
    lines: int


def _decoded(path: Path, encoding: str, size: int) -> Iterator[bytes]:
    """Blocks of UTF-8, which may end inside a character."""
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise UsageError(f"there is no text encoding {encoding!r}") from None
    decoder, is_utf8 = codecs.getincrementaldecoder(encoding)(), codecs.lookup(encoding).name == "utf-8"
    for block in _blocks(path, size):
        state = decoder.getstate()
        try:
            text = decoder.decode(block, final=not block)
            recoded = block if is_utf8 else text.encode()
        except UnicodeError as error:
            good = (
                len(block) - len(error.object) + error.start if isinstance(error, UnicodeDecodeError) else 0
            )
            decoder.setstate(state)
            raise _UndecodableError(decoder.decode(block[:good]).count("\n") if good > 0 else 0) from None
        yield recoded


def _blocks(path: Path, size: int) -> Iterator[bytes]:
    """The last is empty. Blocks are smaller than a chunk, so that a chunk is never far over its size."""
    try:
        with xopen(str(path), "rb", threads=0) as file:
            while block := file.read(min(size // 4 + 1, _LARGEST_BLOCK_BYTES)):
                yield block
            yield b""
    except OSError as error:
        raise InputError(error.strerror or str(error), file=name_of(path)) from None
    except Exception as error:  # each decompressor has an exception of its own
        raise InputError(f"the compressed file is damaged: {error}", file=name_of(path)) from None
