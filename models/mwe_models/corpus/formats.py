"""The formats of tables, and their columns."""

from enum import StrEnum

MWE_COLUMN = "PARSEME:MWE"
CONLLU_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")


class Format(StrEnum):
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
