"""Reading a file of any size as chunks of UTF-8."""

import codecs
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from xopen import xopen

from mwe_common.cutting import (
    MAX_UNCUT_BYTES,
    Chunk,
    Companion,
    Cutter,
    Piece,
    UncutError,
    blocks_of,
    has_rows,
)
from mwe_common.errors import InputError, UsageError, errors_in
from mwe_common.files import STANDARD_STREAM
from mwe_common.formats import InputFormat

# Such a block stays in the processor's cache while it is checked.
_BLOCK_BYTES = 2**17


def name_of(path: Path) -> str:
    return "<stdin>" if path == STANDARD_STREAM else str(path)


def read_chunks(
    path: Path,
    blocks: Iterable[bytes],
    cutter: Cutter,
    size: int | None,
    companion: Path | None,
    encoding: str,
) -> Iterator[Chunk]:
    """At least one chunk, even of an empty file. `blocks` are the file's, from `read_utf8`."""
    if companion is None:
        yield from map(Chunk, read_pieces(path, blocks, cutter, size))
        return
    partners = Companion(read_pieces(companion, read_utf8(companion, encoding), Cutter(InputFormat.CONLLU)))
    # The companion's lines are several times as long.
    yield from map(partners.beside, read_pieces(path, blocks, cutter, (size or cutter.usual_bytes) // 4 + 1))
    rest = partners.take(1)
    if has_rows(rest.data):
        raise InputError(f"{path} ends before this sentence", file=str(companion), line=rest.first_line)


def read_pieces(
    path: Path, blocks: Iterable[bytes], cutter: Cutter, size: int | None = None
) -> Iterator[Piece]:
    try:
        with errors_in(name_of(path)):
            yield from cutter.pieces(blocks, size)
    except UncutError as error:
        message = f"{cutter.lack_of_ending} within the limit of {MAX_UNCUT_BYTES:,} bytes"
        raise InputError(message, file=name_of(path), line=error.line) from None


def read_graphs(path: Path) -> Iterator[Piece]:
    """Each graph of a DAG file in UTF-8."""
    for piece in read_pieces(path, read_utf8(path, "utf-8"), Cutter(InputFormat.DAG)):
        yield from blocks_of(piece)


def read_whole(path: Path) -> bytes:
    return b"".join(_blocks(path))


def checksum_of(path: Path) -> list[int]:
    """The size and the CRC of the file as it is on disk."""
    size = crc = 0
    try:
        with path.open("rb") as file:
            while block := file.read(_BLOCK_BYTES):
                size, crc = size + len(block), zlib.crc32(block, crc)
    except OSError as error:
        raise InputError(error.strerror or str(error), file=str(path)) from None
    return [size, crc]


def read_utf8(path: Path, encoding: str, *, keeps_bom: bool = False) -> Iterator[bytes]:
    """Blocks of UTF-8, which may end inside a character."""
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise UsageError(f"there is no text encoding {encoding!r}") from None
    decoder, is_utf8 = codecs.getincrementaldecoder(encoding)(), codecs.lookup(encoding).name == "utf-8"
    line = 1
    for number, block in enumerate(_blocks(path)):
        state = decoder.getstate()
        try:
            text = decoder.decode(block, final=not block)
            recoded = block if is_utf8 else text.encode()
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                good_bytes = max(len(block) - len(error.object) + error.start, 0)
                decoder.setstate(state)
                line += decoder.decode(block[:good_bytes]).count("\n")
            message = f"the bytes are not valid {encoding}; name the file's encoding with --encoding"
            raise InputError(message, file=name_of(path), line=line) from None
        line += recoded.count(b"\n")
        if not number and not keeps_bom:
            recoded = recoded.removeprefix(codecs.BOM_UTF8)
        elif not number and not is_utf8:
            # A spreadsheet needs the mark to see that the result is no longer in its own encoding.
            recoded = codecs.BOM_UTF8 + recoded.removeprefix(codecs.BOM_UTF8)
        yield recoded


def _blocks(path: Path) -> Iterator[bytes]:
    """The last is empty."""
    try:
        with xopen(str(path), "rb", threads=0) as file:
            while block := file.read(_BLOCK_BYTES):
                yield block
            yield b""
    except OSError as error:
        raise InputError(error.strerror or str(error), file=name_of(path)) from None
    except Exception as error:  # each decompressor has an exception of its own
        raise InputError(f"the compressed file is damaged: {error}", file=name_of(path)) from None
