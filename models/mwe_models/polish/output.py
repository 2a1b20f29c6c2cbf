"""A tagging's best path as sentences of words."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mwe_models.corpus.batch import NO_VALUE
from mwe_models.corpus.lattice import GLUED, Lattice, Tagging
from mwe_models.corpus.spacing import GUESSED
from mwe_models.corpus.table import Table
from mwe_models.corpus.text import TextSentence, TextWord
from mwe_models.corpus.writers import conllu_columns, replace_rows, without_unannotated
from mwe_models.jit import Ints
from mwe_models.polish.ud import universal_tags


class Word(NamedTuple):
    edge: int
    form: str
    lemma: str
    upos: str
    xpos: str
    feats: str
    guessed: bool
    confidence: float


def sentences_of(lattice: Lattice, tagging: Tagging) -> Iterator[list[Word]]:
    path, edges = tagging.path, tagging.path_edges
    forms, lemmas, tags = (
        lattice.form.select(edges).strings(),
        tagging.lemma.select(path).strings(),
        tagging.tag.select(path).strings(),
    )
    numbers, guessed, confidences = (
        edges.tolist(),
        lattice.unknown[edges].tolist(),
        np.minimum(tagging.probabilities[path], 1).tolist(),
    )
    for start, stop in pairwise(tagging.sentence_starts.tolist()):
        span = slice(start, stop)
        upos, feats = zip(*universal_tags(forms[span], lemmas[span], tags[span]), strict=True)
        yield list(
            map(
                Word,
                numbers[span],
                forms[span],
                lemmas[span],
                upos,
                tags[span],
                feats,
                guessed[span],
                confidences[span],
            )
        )


def text_sentences(
    lattice: Lattice, tagging: Tagging, graph_lines: Ints, spans: tuple[Ints, Ints] | None
) -> list[TextSentence]:
    """`spans` has where each edge starts and ends in the text, if there was one."""
    # By nodes, a space comes before every edge that is not glued.
    starts, ends = (
        each.tolist() for each in spans or (2 * lattice.tails + (lattice.spacing != GLUED), 2 * lattice.heads)
    )
    sentences, graph, number = [], -1, 0
    for words in sentences_of(lattice, tagging):
        number = number + 1 if lattice.edge_graphs[words[0].edge] == graph else 1
        graph = lattice.edge_graphs[words[0].edge]
        placed = [TextWord(word.form, starts[word.edge], ends[word.edge], *word[2:7]) for word in words]
        sentences.append(TextSentence(int(graph_lines[graph]), number, placed))
    return sentences


def rewrite_table(table: Table, lattice: Lattice, tagging: Tagging) -> bytes:
    """The table as CoNLL-U, with new LEMMA, UPOS, XPOS and FEATS for its words."""
    columns = conllu_columns(table)
    words = (word for sentence in sentences_of(lattice, tagging) for word in sentence)
    for row, word in zip(table.word_rows.tolist(), words, strict=True):
        for column, value in zip(columns[2:6], word[2:6], strict=True):
            column[row] = value or "_"
        misc = columns[-1][row]
        if word.guessed or GUESSED in misc:
            items = [item for item in misc.split("|") if item not in (*NO_VALUE, GUESSED)]
            columns[-1][row] = "|".join([GUESSED] * word.guessed + items) or "_"
    return without_unannotated(replace_rows(table, columns))
