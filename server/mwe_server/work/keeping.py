"""What stands in the output for a bad sentence that is passed through, unannotated."""

import re

import msgspec

from mwe_common.cutting import last_header
from mwe_models.corpus.codes import CATEGORY
from mwe_models.corpus.formats import MWE_COLUMN, Format
from mwe_models.corpus.spacing import NO_SPACE
from mwe_models.corpus.table import UNANNOTATED
from mwe_models.corpus.writers import cupt_header
from mwe_server.errors import RequestError
from mwe_server.jobs import FileJob, Input, Output

_BLANK_LINES = re.compile(r"\n(?:[ \t]*\n)+")
_LAST_CODE = re.compile(rf"\t(?:[*_]|[0-9]+(?::{CATEGORY.pattern})?(?:;\S+)?)$")


def unannotated(data: bytes, job: FileJob, fault: RequestError) -> str:
    """The job names its output."""
    is_table = job.format not in (Input.TEXT, Input.DAG)
    header = last_header(data).decode() if is_table else ""
    lines = [line.rstrip("\r").lstrip("\ufeff") for line in data.decode().split("\n")]
    if is_table:
        lines = [
            line for line in lines if not (last_header(f"{line}\n".encode()) or line.startswith(UNANNOTATED))
        ]
    # Blocks that hold only comments may come before it.
    lines = _BLANK_LINES.sub("\n\n", "\n".join(["", *lines, ""])).strip("\n").split("\n")
    if job.output == Output.JSONL:
        record = {"line": fault.line, "error": fault.message, "input": "\n".join(lines)}
        return msgspec.json.encode(record).decode() + "\n"
    if job.output == Output.DAG:
        # The format has no comments. A graph with no chosen reading is unannotated.
        words = " ".join(" ".join(lines).split())
        lines = lines if job.format == Input.DAG else [f"0\t1\t{words}\t{words}\tign\t\t\t0.0000\t\t\t\t"]
    elif job.output == Output.CUPT and is_table:
        lines = _as_cupt(lines, tuple(header.partition("=")[2].split()) or Format(job.format).columns, job)
    else:
        lines = [
            f"{UNANNOTATED} {fault.message}",
            *(lines if is_table else (f"# text = {each}" for each in lines)),
        ]
        lines[:0] = [cupt_header(Format.CUPT, Format.CUPT.columns)] * (job.output == Output.CUPT)
    return "\n".join(lines) + "\n\n"


def _as_cupt(lines: list[str], columns: tuple[str, ...], job: FileJob) -> list[str]:
    """Each row gets `_`, "not annotated", however many cells it has."""

    def marked(row: str) -> str:
        cells = row.split("\t")
        if job.format == Input.PARSEMETSV and len(cells) == len(columns):
            misc = NO_SPACE if cells[2] == "nsp" else "_"
            return "\t".join([*cells[:2], *"_" * 7, misc, cells[3] if job.keep_mwes else "_"])
        if MWE_COLUMN not in columns:
            return f"{row}\t_"
        if job.keep_mwes:
            return row
        if len(cells) != len(columns):
            return _LAST_CODE.sub("", row) + "\t_"
        cells[columns.index(MWE_COLUMN)] = "_"
        return "\t".join(cells)

    header = cupt_header(Format(job.format), columns)
    return [header, *(line if line[:1] in "#" else marked(line) for line in lines)]
