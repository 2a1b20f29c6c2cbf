"""The formats that are read and written, and the columns of tables."""

from enum import StrEnum

MWE_COLUMN = "PARSEME:MWE"
CONLLU_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")


class Format(StrEnum):
    """Those that are tables."""

    CONLLU = "conllu"
    CUPT = "cupt"
    PARSEMETSV = "parsemetsv"

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns of a file that does not declare its own."""
        return {
            Format.CONLLU: CONLLU_COLUMNS,
            Format.CUPT: (*CONLLU_COLUMNS, MWE_COLUMN),
            Format.PARSEMETSV: ("ID", "FORM", "NSP", MWE_COLUMN),
        }[self]


class InputFormat(StrEnum):
    CONLLU = Format.CONLLU.value
    CUPT = Format.CUPT.value
    PARSEMETSV = Format.PARSEMETSV.value
    DAG = "dag"
    TEXT = "txt"
    CSV = "csv"
    TSV = "tsv"
    JSONL = "jsonl"

    @property
    def is_table(self) -> bool:
        return self in (InputFormat.CONLLU, InputFormat.CUPT, InputFormat.PARSEMETSV)

    @property
    def has_records(self) -> bool:
        """Each with raw text in one of its fields."""
        return self in (InputFormat.CSV, InputFormat.TSV, InputFormat.JSONL)


class OutputFormat(StrEnum):
    CONLLU = Format.CONLLU.value
    CUPT = Format.CUPT.value
    PARSEMETSV = Format.PARSEMETSV.value
    DAG = InputFormat.DAG.value
    JSONL = InputFormat.JSONL.value
    VERTICAL = "vertical"
    # Only of records that came so.
    CSV = InputFormat.CSV.value
    TSV = InputFormat.TSV.value

    @property
    def is_table(self) -> bool:
        return self in (OutputFormat.CONLLU, OutputFormat.CUPT, OutputFormat.PARSEMETSV)


def default_output_format(given: InputFormat, *, finds_mwes: bool) -> OutputFormat:
    is_kept = given in (InputFormat.DAG, InputFormat.CUPT) or given.has_records
    if is_kept or (finds_mwes and given == InputFormat.PARSEMETSV):
        return OutputFormat(given)
    return OutputFormat.CUPT if finds_mwes else OutputFormat.CONLLU
