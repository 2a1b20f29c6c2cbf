"""Tables to the vertical format: a word a line, with `<s>` around a sentence and `<g/>` where no space is.

The three last columns are named as in PARSEME's own vertical files: mwe, mwe_id and mwe_lemma.
"""

from collections import defaultdict

import numpy as np

from mwe_common.vertical import escaped, start_tag
from mwe_models.corpus import spans
from mwe_models.corpus.batch import NO_VALUE, Column
from mwe_models.corpus.codes import numbered, read_codes, unannotated_words
from mwe_models.corpus.spacing import glued_words
from mwe_models.corpus.table import UNANNOTATED, Table
from mwe_models.corpus.writers import SOURCE_COMMENT

_COLUMNS = "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "ID", "HEAD", "DEPREL"
_NO_MWE, _NOT_ANNOTATED = "_\t_\t_", "?\t_\t_"
_NOT_INPUT = UNANNOTATED, "# global.columns", SOURCE_COMMENT


def write_vertical(table: Table) -> bytes:
    starts, count = table.sentence_starts, len(table.word_rows)
    if not count:
        return b""
    columns = [Column(each.ids, list(map(escaped, each.values))) for each in map(table.word_column, _COLUMNS)]
    before = Column(
        glued_words(table).astype(np.int64),
        ["", "<g/>\n", *(start_tag("s", name) for name in table.sentence_ids())],
    )
    before.ids[starts[:-1]] = 2 + np.arange(len(starts) - 1)
    after = Column(np.zeros(count, np.int64), ["", "\n</s>"])
    after.ids[starts[1:] - 1] = 1
    return spans.join_rows([(before, columns[0]), *columns[1:], (_mwe_columns(table), after)])


def unannotated_vertical(passed_through: bytes, line: int) -> bytes:
    """Each line of a sentence that could not be read stands as one word."""
    lines = [each for each in passed_through.decode().split("\n") if each and not each.startswith(_NOT_INPUT)]
    rows = ("\t".join([escaped(each), *"_" * (len(_COLUMNS) - 1), _NOT_ANNOTATED]) + "\n" for each in lines)
    return "".join([start_tag("s", f"line {line}"), *rows, "</s>\n"]).encode()


def _mwe_columns(table: Table) -> Column:
    """A word in several MWEs has `|` between their values."""
    annotation, batch = read_codes(table, need_categories=False), table.batch
    by_word: dict[int, list[tuple[str, str, str]]] = defaultdict(list)
    for sentence, some in numbered(annotation.mwes):
        for number, mwe in some:
            words = (batch.starts[sentence] + mwe.indexes).tolist()
            lemmas = (batch.form[at] if batch.lemma[at] in NO_VALUE else batch.lemma[at] for at in words)
            values = mwe.category, str(number), " ".join(lemmas).replace("|", "/")
            for word in words:
                by_word[word].append(values)
    ids = unannotated_words(table, annotation).astype(np.int64)
    ids[list(by_word)] = 2 + np.arange(len(by_word))
    cells = (
        "\t".join(escaped("|".join(column)) for column in zip(*rows, strict=True))
        for rows in by_word.values()
    )
    return Column(ids, [_NO_MWE, _NOT_ANNOTATED, *cells])
