"""A tagging's best path as sentences of words, and those as CoNLL-U."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mwe_models.corpus.batch import NO_VALUE
from mwe_models.corpus.lattice import GLUED, Lattice, Tagging
from mwe_models.corpus.spacing import GUESSED, NO_SPACE
from mwe_models.corpus.table import Table
from mwe_models.corpus.writers import conllu_columns, replace_rows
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


def write_conllu(lattice: Lattice, tagging: Tagging, graph_lines: Ints, *, paragraphs: bool = True) -> bytes:
    """A sentence's id is the line at which its paragraph starts, and its number in that paragraph."""
    glued, graphs = (lattice.spacing == GLUED).tolist(), lattice.edge_graphs.tolist()
    # Whether the edge that follows each is glued to it.
    glued_at = np.zeros(lattice.node_count, np.bool_)
    glued_at[lattice.tails] = lattice.spacing == GLUED
    tight = glued_at[lattice.heads].tolist()
    lines, graph, number = [], -1, 0
    for words in sentences_of(lattice, tagging):
        number = number + 1 if graphs[words[0].edge] == graph else 1
        graph = graphs[words[0].edge]
        tokens: list[list[Word]] = []
        for word in words:
            # Letters that meet with no space are one written word, as in *Dostali|śmy*.
            if tokens and glued[word.edge] and word.form[0].isalpha() and tokens[-1][-1].form[-1].isalpha():
                tokens[-1].append(word)
            else:
                tokens.append([word])
        surfaces = ["".join(word.form for word in token) for token in tokens]
        text = "".join(
            surface + " " * (not tight[token[-1].edge])
            for surface, token in zip(surfaces, tokens, strict=True)
        )
        lines += ["# newpar"] * (paragraphs and number == 1)
        lines += [f"# sent_id = {graph_lines[graph]}-{number}", f"# text = {text.strip()}"]
        word_id = 1
        for surface, token in zip(surfaces, tokens, strict=True):
            spacing = [NO_SPACE] * tight[token[-1].edge]
            if len(token) > 1:
                lines.append(
                    "\t".join([f"{word_id}-{word_id + len(token) - 1}", surface, *"_" * 7, *(spacing or "_")])
                )
                spacing = []
            for word in token:
                misc = "|".join([GUESSED] * word.guessed + spacing) or "_"
                lines.append(
                    "\t".join(
                        [
                            str(word_id),
                            word.form,
                            word.lemma or "_",
                            word.upos,
                            word.xpos,
                            word.feats,
                            *"___",
                            misc,
                        ]
                    )
                )
                word_id += 1
        lines.append("")
    return "".join(f"{line}\n" for line in lines).encode()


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
    return replace_rows(table, columns)
