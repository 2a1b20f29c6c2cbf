"""Cutting a file of records. Each piece after the first repeats the header, and its result does not."""

from dataclasses import dataclass

from mwe_common.cutting import MAX_PARAGRAPH_BYTES, Chunk, Cutter, Joiner, Piece
from mwe_common.record_files import Layout, layout_of


@dataclass(frozen=True)
class RecordCutter(Cutter):
    text_field: str | None = None
    # Whether the result is a table of words, and not the records.
    writes_table: bool = False

    @property
    def usual_bytes(self) -> int:
        return MAX_PARAGRAPH_BYTES

    @property
    def lack_of_ending(self) -> str:
        return "no line break or closing quote ends this record"

    def joiner(self, header: bytes = b"") -> Joiner:
        """Whatever a record holds, it is no line of column names."""
        return Joiner(header) if self.writes_table else _Appender()

    def layout(self, data: bytes) -> Layout:
        return layout_of(data, self.file_format, self.text_field)

    def halves(self, chunk: Chunk, *, inside_paragraphs: bool = False) -> list[Chunk]:
        data = chunk.text.data
        layout = self.layout(data)
        ends = [end for end in layout.ends(data, layout.body_start, is_whole=True) if end < len(data)]
        return self._cut_at(chunk, [ends[len(ends) // 2]]) if ends else []

    def _cut(self, place: Piece, data: bytearray, size: int) -> int | None:
        whole, cut = place.data + data, None
        layout = self.layout(whole)
        for end in layout.ends(whole, layout.body_start, is_whole=False):
            if cut and end - len(place.data) > size:
                break
            cut = end - len(place.data)
        return cut

    def _split(self, place: Piece, data: bytes) -> tuple[Piece, Piece]:
        """A place's own data is the header, which counts as the lines before."""
        piece = place._replace(data=place.data + data)
        layout = self.layout(piece.data)
        header = piece.data[layout.header_start : layout.body_start]
        next_line = piece.first_line + piece.data.count(layout.newline) - header.count(layout.newline)
        return piece, Piece(header, next_line)


class _Appender(Joiner):
    def join(self, data: bytes) -> bytes:
        return data
