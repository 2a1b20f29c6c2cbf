"""What becomes of a slice of a file that fails: it is cut smaller, or passed through, or the error stands."""

import re

import msgspec

from mwe_common.choices import OnError
from mwe_common.cutting import Chunk, last_header
from mwe_common.errors import BulkError, InputError
from mwe_common.formats import MWE_COLUMN, Format, InputFormat, OutputFormat
from mwe_common.requests import FileRequest
from mwe_common.results import Fault, Summary
from mwe_models.corpus.codes import CATEGORY
from mwe_models.corpus.spacing import NO_SPACE
from mwe_models.corpus.table import UNANNOTATED
from mwe_models.corpus.writers import cupt_header
from mwe_models.pipeline.slices import Done

_BLANK_LINES = re.compile(r"\n(?:[ \t]*\n)+")
_LAST_CODE = re.compile(rf"\t(?:[*_]|[0-9]+(?::{CATEGORY.pattern})?(?:;\S+)?)$")


def smaller_chunks(request: FileRequest, chunk: Chunk, error: InputError) -> list[Chunk]:
    """None if the chunk is one bad sentence that is to be passed through."""
    keeps = request.on_error == OnError.KEEP and error.file != "lexicon"
    chunks = []
    if isinstance(error, BulkError):
        chunks = request.cutter.halves(chunk, inside_paragraphs=True)
    elif keeps:
        lines = [each.line for each in (error, *error.others) if each.line and not error.file]
        chunks = request.cutter.around_lines(chunk, lines)
    if not chunks:
        error.line = error.line or chunk.text.first_filled_line
        if not keeps:
            raise error
    return chunks


def passed_through(request: FileRequest, chunk: Chunk, error: InputError) -> Done[bytes]:
    """The request names its output."""
    assert error.line
    assert error.code
    fault = Fault(error.file or "", error.line, error.message, error.code)
    return Done(_unannotated(chunk.text.data, request, fault).encode(), Summary(kept=1, faults=[fault]))


def _unannotated(data: bytes, request: FileRequest, fault: Fault) -> str:
    is_table = request.from_format.is_table
    header = last_header(data).decode() if is_table else ""
    lines = [line.rstrip("\r").lstrip("\ufeff") for line in data.decode().split("\n")]
    if is_table:
        lines = [
            line for line in lines if not (last_header(f"{line}\n".encode()) or line.startswith(UNANNOTATED))
        ]
    # Blocks that hold only comments may come before it.
    lines = _BLANK_LINES.sub("\n\n", "\n".join(["", *lines, ""])).strip("\n").split("\n")
    if request.to_format == OutputFormat.JSONL:
        record = {"line": fault.line, "error": fault.message, "input": "\n".join(lines)}
        return msgspec.json.encode(record).decode() + "\n"
    if request.to_format == OutputFormat.DAG:
        # The format has no comments. A graph with no chosen reading is unannotated.
        words = " ".join(" ".join(lines).split())
        lines = (
            lines
            if request.from_format == InputFormat.DAG
            else [f"0\t1\t{words}\t{words}\tign\t\t\t0.0000\t\t\t\t"]
        )
    elif request.to_format == OutputFormat.CUPT and is_table:
        lines = _as_cupt(
            lines, tuple(header.partition("=")[2].split()) or Format(request.from_format).columns, request
        )
    else:
        lines = [
            f"{UNANNOTATED} {fault.message}",
            *(lines if is_table else (f"# text = {each}" for each in lines)),
        ]
        lines[:0] = [cupt_header(Format.CUPT, Format.CUPT.columns)] * (request.to_format == OutputFormat.CUPT)
    return "\n".join(lines) + "\n\n"


def _as_cupt(lines: list[str], columns: tuple[str, ...], request: FileRequest) -> list[str]:
    """Each row gets `_`, "not annotated", however many cells it has."""

    def marked(row: str) -> str:
        cells = row.split("\t")
        if request.from_format == InputFormat.PARSEMETSV and len(cells) == len(columns):
            misc = NO_SPACE if cells[2] == "nsp" else "_"
            return "\t".join([*cells[:2], *"_" * 7, misc, cells[3] if request.keep_mwes else "_"])
        if MWE_COLUMN not in columns:
            return f"{row}\t_"
        if request.keep_mwes:
            return row
        if len(cells) != len(columns):
            return _LAST_CODE.sub("", row) + "\t_"
        cells[columns.index(MWE_COLUMN)] = "_"
        return "\t".join(cells)

    header = cupt_header(Format(request.from_format), columns)
    return [header, *(line if line[:1] in "#" else marked(line) for line in lines)]
