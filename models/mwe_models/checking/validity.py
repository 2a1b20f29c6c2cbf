"""What makes a file invalid, beyond what stops it from being read."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from mwe_common.errors import InputError, quote
from mwe_common.formats import MWE_COLUMN
from mwe_models.corpus.batch import NO_VALUE
from mwe_models.corpus.codes import code_cells, read_codes
from mwe_models.corpus.lattice import owners_of
from mwe_models.corpus.table import Table


def faults_of(table: Table) -> Iterator[InputError]:
    yield from _misnumbered_words(table)
    if MWE_COLUMN in table.names:
        yield from _half_annotated_sentences(table)
    yield from _repeated_mwes(table)


def _misnumbered_words(table: Table) -> Iterator[InputError]:
    starts = table.sentence_starts
    sentences = owners_of(starts)
    expected = np.arange(starts[-1]) - starts[sentences] + 1
    wrong, lines = np.flatnonzero(table.word_ids != expected), table.word_line_numbers
    for word in wrong[np.unique(sentences[wrong], return_index=True)[1]]:
        hint = ". Is a blank line missing before it?" if table.word_ids[word] == 1 else ""
        yield InputError(
            f"ID is {table.word_ids[word]}; expected {expected[word]}{hint}", line=int(lines[word])
        )


def _half_annotated_sentences(table: Table) -> Iterator[InputError]:
    """Training leaves such a sentence out, which its annotator hardly meant."""
    blank = code_cells(table).map(NO_VALUE.__contains__, np.bool_)[table.word_rows]
    batch, lines = table.batch, table.word_line_numbers
    for sentence in np.flatnonzero(batch.any_word(blank) & batch.any_word(~blank)):
        word = batch.starts[sentence] + blank[batch.starts[sentence] : batch.starts[sentence + 1]].argmax()
        message = (
            f"{quote(batch.form[word])} has no MWE code, but others of its sentence have; expected * for none"
        )
        yield InputError(message, line=int(lines[word]))


def _repeated_mwes(table: Table) -> Iterator[InputError]:
    mwes = read_codes(table, need_categories=False).mwes
    lines = table.word_line_numbers
    for (sentence, indexes), count in Counter((mwe.sentence, mwe.indexes) for mwe in mwes).items():
        if count > 1:
            line = int(lines[table.sentence_starts[sentence] + indexes[0]])
            yield InputError(f"the same words are marked as {count} MWEs; expected one", line=line)
