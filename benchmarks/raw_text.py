"""Scoring MWEs that were found in raw text, whose words need not be the corpus's: by their characters."""

import re
from collections.abc import Iterable
from pathlib import Path

import mwe_client
from mwe_common.formats import Format
from mwe_models.corpus.batch import Mwe
from mwe_models.corpus.codes import read_codes
from mwe_models.corpus.files import Texts
from mwe_models.corpus.reader import read_tables
from mwe_models.corpus.spacing import glued_words
from mwe_models.corpus.table import Table
from mwe_models.scoring.parseme import Score, mwe_based

Span = tuple[int, int]

SENTENCES_IN_PARAGRAPH = 10


def text_of(table: Table, further_openers: Iterable[int] = ()) -> tuple[str, list[Span]]:
    """The text as it was written, and each word's span. The words of French *du* share theirs.

    `further_openers` are words that start a paragraph too.
    """
    forms, surfaces = table.batch.form.strings(), table.row_column("FORM")
    glued, rows = glued_words(table).tolist(), table.word_rows.tolist()
    openers = set(table.sentence_starts[::SENTENCES_IN_PARAGRAPH].tolist()) | set(further_openers)
    text, spans = "", []
    while (word := len(spans)) < len(forms):
        before = rows[word] - 1
        row = before if before >= 0 and table.row_covers[before] > 1 else rows[word]
        parts = forms[word : word + table.row_covers[row]]
        text += "\n\n" if word in openers else " " * (not glued[word])
        start, text = len(text), text + surfaces[row]
        if "".join(parts) != surfaces[row]:
            spans += [(start, len(text))] * len(parts)
            continue
        for part in parts:
            spans.append((start, start := start + len(part)))
    return text, spans


def mended_italian(cupt: str) -> str:
    """PARSEME 1.1's Italian, put together as it stands, is not Italian: *allafine uno solovince*, *lavar-si*.

    The n-th word's SpaceAfter=No is on the n-th line, though range lines came between, and no clitic has one.
    """
    blocks = []
    for block in cupt.split("\n\n"):
        rows = [line.split("\t") for line in block.split("\n")]
        marks, lines = [row[9] for row in rows if len(row) > 1], []
        for row, following in zip(rows, [*rows[1:], [""]], strict=True):
            if len(row) > 1:
                row[9] = marks[int(row[0]) - 1] if row[0].isdigit() else "_"
                if (
                    re.fullmatch(r"[^\W\d]+-", row[1])
                    and f"{row[0]}{following[0]}".isdigit()
                    and following[1:]
                    and following[1].isalpha()
                ):
                    lines.append([f"{row[0]}-{following[0]}", row[1][:-1] + following[1], *"________*"])
            lines.append(row)
        blocks.append("\n".join(map("\t".join, lines)))
    return "\n\n".join(blocks)


def score_from_text(client: mwe_client.Client, model: str, cupt: Path, *, mend: bool = False) -> Score:
    data = Texts().read(cupt)
    [table] = read_tables(mended_italian(data.decode()).encode() if mend else data, Format.CUPT)
    text, words = text_of(table)

    def by_characters(spans: list[Span]) -> Mwe:
        return Mwe(
            0, tuple(sorted({at for span in spans for at in range(*span) if not text[at].isspace()})), ""
        )

    gold = [
        by_characters([words[table.sentence_starts[mwe.sentence] + index] for index in mwe.indexes])
        for mwe in read_codes(table, need_categories=True).mwes
    ]
    sentences = client.tag(text=text, model=model).sentences
    return mwe_based(gold, (by_characters(mwe.spans) for sentence in sentences for mwe in sentence.mwes))
