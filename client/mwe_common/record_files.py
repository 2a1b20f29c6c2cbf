"""Records: CSV, TSV and JSON lines, of which one field has text. Each comes back as it came, with its MWEs.

The csv module cannot say where a record lies, nor pass over a bad one, so the cells are found by a pattern.
"""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from mwe_common.errors import RequestError, quote
from mwe_common.formats import InputFormat

MWES_FIELD = "mwes"

_DELIMITERS = {InputFormat.CSV: (b",", b";", b"\t", b"|"), InputFormat.TSV: (b"\t",)}
# The header is sought this far, past a title or Excel's `sep=;`.
_HEAD_ROWS, _HEAD_BYTES = 20, 2**16
_FIELDS_LISTED = 40
# What may stand between a cell's quotes. In TSV a quote is mostly just text, so it opens no cell that would
# have both a tab and a line break.
_IN_QUOTES = {
    InputFormat.CSV: rb'(?:[^"]++|"")*+',
    InputFormat.TSV: rb'(?:(?:[^"\t]++|"")*+|(?:[^"\r\n]++|"")*+)',
}
_CR_ALONE = re.compile(rb"[^\r\n]*+\r++[^\n]")
_INK = re.compile(r"\S")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Record(NamedTuple):
    line: int
    # Without its line end.
    data: bytes
    text: str = ""
    fault: str | None = None
    # Its cells as they are written, or its JSON object. A blank line has none.
    fields: Any = None


@dataclass(frozen=True)
class _Dialect:
    file_format: InputFormat
    delimiter: bytes
    newline: bytes
    # With one field, a delimiter is text.
    has_one_field: bool = False

    @cached_property
    def _cell(self) -> re.Pattern[bytes]:
        """A quoted cell or a plain one, and what ends it."""
        quoted = b'"%s"' % _IN_QUOTES[self.file_format]
        stops = self.newline + (b"" if self.has_one_field else re.escape(self.delimiter))
        return re.compile(rb"(?:(%s)\r*?|([^%s]*+))([%s]|\Z)" % (quoted, stops, stops))

    @cached_property
    def _still_open(self) -> re.Pattern[bytes]:
        return re.compile(rb'"%s"?\r*\Z' % _IN_QUOTES[self.file_format])

    def rows(self, data: bytes, start: int, *, is_whole: bool = True) -> Iterator[tuple[list[bytes], int]]:
        """Each one's cells as they are written, and its end. They stop where more data could change one."""
        while start < len(data):
            end = data.find(self.newline, start) + 1
            if end and not self.has_one_field and data.find(b'"', start, end) < 0:
                cells, start = data[start : end - 1].split(self.delimiter), end
            else:
                cells, ending = [], self.delimiter
                while ending == self.delimiter:
                    cell = self._cell.match(data, start)
                    assert cell
                    ending = cell[3]
                    if not is_whole and (not ending or (not cell[1] and self._still_open.match(data, start))):
                        return
                    cells.append(cell[1] or cell[2])
                    start = cell.end()
            cells[-1] = cells[-1].rstrip(b"\r")
            yield cells, start

    def is_quoted(self, cell: bytes) -> bool:
        return cell.startswith(b'"') and bool((found := self._cell.match(cell)) and found[1])

    def value(self, cell: bytes) -> str:
        return (cell[1:-1].replace(b'""', b'"') if self.is_quoted(cell) else cell).decode()


@dataclass(frozen=True)
class Sheet:
    """CSV or TSV, as its header describes it. That is data[header_start:body_start]."""

    dialect: _Dialect
    header: list[bytes]
    header_start: int
    body_start: int
    text_place: int
    mwes_place: int

    @classmethod
    def of(cls, data: bytes, file_format: InputFormat, text_field: str | None) -> "Sheet":
        head = data[:_HEAD_BYTES]
        newline = b"\r" if _CR_ALONE.match(head) else b"\n"
        sheets: list[Sheet] = []
        listed: list[list[str]] = []
        for delimiter in _DELIMITERS[file_format]:
            dialect = _Dialect(file_format, delimiter, newline)
            start = len(head) - len(head.removeprefix(codecs.BOM_UTF8))
            for cells, end in islice(dialect.rows(head, start, is_whole=len(data) == len(head)), _HEAD_ROWS):
                names = list(map(dialect.value, cells))
                filled = [name for name in names if name.strip()]
                listed.append(filled)
                if (place := _place_of(text_field, names)) is not None:
                    is_own = MWES_FIELD in names and names[place] != MWES_FIELD
                    mwes_place = names.index(MWES_FIELD) if is_own else len(names)
                    dialect = _Dialect(file_format, delimiter, newline, has_one_field=len(names) == 1)
                    sheets.append(cls(dialect, cells, start, end, place, mwes_place))
                if place is not None or len(filled) > 1:
                    break
                start = end
        if not sheets:
            raise _no_such_field(text_field, max(listed, key=len, default=[]))
        return max(sheets, key=lambda sheet: len(sheet.header))

    @property
    def newline(self) -> bytes:
        return self.dialect.newline

    def ends(self, data: bytes, start: int, *, is_whole: bool) -> Iterator[int]:
        return (end for _, end in self.dialect.rows(data, start, is_whole=is_whole))

    def opening(self, data: bytes) -> bytes:
        """The output up to its first record. A byte order mark stays, since Excel needs it."""
        title = re.sub(rb"\r+\n?", b"\n", data[: self.header_start])
        return title + self._row(self.header, MWES_FIELD.encode())

    def records(self, data: bytes, first_line: int) -> Iterator[Record]:
        start = self.body_start
        line = first_line + data.count(self.newline, 0, start)
        for cells, end in self.dialect.rows(data, start):
            record = Record(line, self.dialect.delimiter.join(cells))
            if record.data.strip() and (fault := self._fault(cells)):
                record = record._replace(fault=fault)
            elif record.data.strip():
                record = Record(line, record.data, self.dialect.value(cells[self.text_place]), None, cells)
            yield record
            line, start = line + data.count(self.newline, start, end), end

    def written(self, record: Record, mwes: bytes | None) -> bytes:
        """`mwes` is JSON, or None if the text was left unannotated."""
        return self._row(record.fields, self._quoted(mwes or b""))

    def _fault(self, cells: list[bytes]) -> str | None:
        width, dialect = len(self.header), self.dialect
        if dialect.file_format == InputFormat.CSV and any(
            cell.startswith(b'"') and not dialect.is_quoted(cell) for cell in cells
        ):
            return (
                "a quote opens a cell, and none closes it at its end; a quote within a cell is written twice"
            )
        if len(cells) <= self.text_place or any(cell.strip() for cell in cells[width:]):
            found = f"found {len(cells)} field{'s' * (len(cells) != 1)}; expected {width}, as in the header"
            if dialect.file_format == InputFormat.TSV and any(cell.startswith(b'"') for cell in cells):
                return f"{found}. No cell of TSV may have both a tab and a line break; save it as CSV"
            return f"{found}. A cell with {dialect.delimiter.decode()!r} or a line break in it needs quotes"
        return None

    def _row(self, cells: list[bytes], mwes: bytes) -> bytes:
        width = len(self.header)
        cells = [*cells, *[b""] * (width - len(cells))][:width]
        if self.dialect.has_one_field and not self.dialect.is_quoted(cells[0]):
            cells[0] = self._quoted(cells[0]) if self.dialect.delimiter in cells[0] else cells[0]
        cells[self.mwes_place : self.mwes_place + 1] = [mwes]
        return self.dialect.delimiter.join(cells) + b"\n"

    def _quoted(self, text: bytes) -> bytes:
        """TSV is read as often with no regard to quotes as with it. JSON suits both as it is."""
        is_special = self.dialect.delimiter in text or (
            self.dialect.file_format == InputFormat.CSV and b'"' in text
        )
        return b'"%s"' % text.replace(b'"', b'""') if is_special else text


@dataclass(frozen=True)
class JsonLines:
    """Python's own reader takes the NaN and the lone surrogates that its own writer leaves."""

    text_field: str | None
    header_start = body_start = 0
    newline = b"\n"

    def ends(self, data: bytes, start: int, *, is_whole: bool) -> Iterator[int]:
        while start := data.find(b"\n", start) + 1:
            yield start

    def opening(self, data: bytes) -> bytes:
        return b""

    def records(self, data: bytes, first_line: int) -> Iterator[Record]:
        for number, line in enumerate(data.removesuffix(b"\n").split(b"\n"), first_line):
            line = line.rstrip(b"\r").removeprefix(codecs.BOM_UTF8)
            yield self._record(number, line) if line.strip() else Record(number, line)

    def written(self, record: Record, mwes: bytes | None) -> bytes:
        data = record.data.rstrip()
        if MWES_FIELD in record.fields:
            others = (member for name, member in _members(data.decode()) if name != MWES_FIELD)
            data = f"{{{','.join(others)}}}".encode()
        return b'%s%s"%s":%s}\n' % (data[:-1], b"," * (data != b"{}"), MWES_FIELD.encode(), mwes or b"null")

    def _record(self, line: int, data: bytes) -> Record:
        try:
            fields = json.loads(data.decode())
        except (ValueError, RecursionError) as error:
            cause = (
                f"{error.msg}, at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            )
            return Record(line, data, fault=f"the line is not JSON: {cause}. Expected one object a line")
        if not isinstance(fields, dict):
            return Record(line, data, fault="the line is no JSON object; expected one object a line")
        names = list(fields)
        if (place := _place_of(self.text_field, names)) is None:
            if self.text_field is None:
                raise _no_such_field(None, names)
            return Record(line, data, fault=_no_such_field(self.text_field, names).message)
        if names[place] == MWES_FIELD:
            raise RequestError(f"the field {MWES_FIELD} is where the result goes; give the text another name")
        text = fields[names[place]]
        # pandas writes either for an empty cell.
        if text is None or text != text:
            text = ""
        if not isinstance(text, str):
            return Record(
                line, data, fault=f"{quote(names[place])} is {quote(json.dumps(text))}; expected text"
            )
        if b"\\u" in data:
            text = _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", text)
        return Record(line, data, text, None, fields)


def _members(text: str) -> Iterator[tuple[str, str]]:
    """Of a JSON object: each one's name, and the whole as it is written, so that no number is rounded."""
    decoder, start = json.JSONDecoder(), text.index("{") + 1
    while (quoted := text.find('"', start)) >= 0:
        name, colon = decoder.raw_decode(text, quoted)
        value = _INK.search(text, text.index(":", colon) + 1)
        assert value
        end = decoder.raw_decode(text, value.start())[1]
        yield name, text[start:end]
        start = text.find(",", end) + 1 or len(text)


Layout = Sheet | JsonLines


def layout_of(data: bytes, file_format: InputFormat, text_field: str | None) -> Layout:
    """Of a file's start, or of a piece that repeats its header. An empty one has no header to find."""
    if file_format == InputFormat.JSONL or not data.removeprefix(codecs.BOM_UTF8).strip():
        return JsonLines(text_field)
    return Sheet.of(data, file_format, text_field)


def _place_of(field: str | None, names: Sequence[str]) -> int | None:
    """Letter case and outer spaces count only if a name fits with them."""
    if field is None:
        return None
    if field in names:
        return names.index(field)
    plain, wanted = [name.strip().casefold() for name in names], field.strip().casefold()
    return plain.index(wanted) if wanted in plain else None


def _no_such_field(field: str | None, names: Sequence[str]) -> RequestError:
    listed = list(islice(map(quote, names), _FIELDS_LISTED + 1))
    listed[_FIELDS_LISTED:] = ["…"] * len(listed[_FIELDS_LISTED:])
    cause = (
        "name the field that has the text with --text-field (over HTTP, `text_field`)"
        if field is None
        else f"there is no field {quote(field)}"
    )
    return RequestError(f"{cause}. The fields are: {', '.join(listed) or 'none'}")
