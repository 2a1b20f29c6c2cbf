"""Raw text once it is split, and as CoNLL-U."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mwe_models.corpus.limits import Limits
from mwe_models.corpus.reader import read_tables
from mwe_models.corpus.spacing import GUESSED, NO_SPACE
from mwe_models.corpus.table import Format, Table
from mwe_models.errors import LimitError


class TextWord(NamedTuple):
    """It is text[start:end]. With no text at hand, the two tell only whether a space lies between words."""

    form: str
    start: int
    end: int
    lemma: str = "_"
    upos: str = "_"
    xpos: str = "_"
    feats: str = "_"
    guessed: bool = False


class TextSentence(NamedTuple):
    """The line at which its paragraph starts, and its number in that paragraph."""

    line: int
    number: int
    words: list[TextWord]


def write_sentences(
    sentences: Sequence[TextSentence], *, paragraphs: bool, first_offset: int | None = None
) -> bytes:
    """Given the text's offset in its file, each word gets its own, in MISC."""
    lines = []
    next_starts = [sentence.words[0].start for sentence in sentences[1:]]
    for (line, number, words), next_start in zip(sentences, [*next_starts, -1], strict=False):
        tokens: list[list[TextWord]] = []
        for word in words:
            # Letters that meet with no space are one written word, as in *Dostali|śmy*.
            if tokens and _joined(tokens[-1][-1], word):
                tokens[-1].append(word)
            else:
                tokens.append([word])
        following = [*(token[0].start for token in tokens[1:]), next_start]
        tight = [token[-1].end == start for token, start in zip(tokens, following, strict=True)]
        surfaces = ["".join(word.form for word in token) for token in tokens]
        text = "".join(surface + " " * (not glued) for surface, glued in zip(surfaces, tight, strict=True))
        lines += ["# newpar"] * (paragraphs and number == 1)
        lines += [f"# sent_id = {line}-{number}", f"# text = {text.strip()}"]
        word_id = 1
        for token, surface, glued in zip(tokens, surfaces, tight, strict=True):
            spacing = [NO_SPACE] * glued
            if len(token) > 1:
                lines.append(_row(f"{word_id}-{word_id + len(token) - 1}", [surface, *"____"], spacing))
                spacing = []
            for form, start, end, lemma, upos, xpos, feats, guessed in token:
                misc = [GUESSED] * guessed + spacing
                if first_offset is not None:
                    misc.append(f"TokenRange={first_offset + start}:{first_offset + end}")
                lines.append(_row(word_id, [form, lemma or "_", upos, xpos, feats], misc))
                word_id += 1
        lines.append("")
    return "".join(f"{line}\n" for line in lines).encode()


def check_limits(sentences: Iterable[TextSentence], limits: Limits, text: str, first_line: int) -> None:
    def refusal(message: str, word: TextWord) -> LimitError:
        return LimitError(message, line=first_line + text.count("\n", 0, word.start))

    for _, _, words in sentences:
        if len(words) > limits.max_sentence_words:
            raise refusal(limits.too_many_words(len(words)), words[0])
        if words[-1].end - words[0].start > limits.max_word_characters:
            longest = max(words, key=lambda word: len(word.form))
            if len(longest.form) > limits.max_word_characters:
                raise refusal(limits.too_many_characters(len(longest.form)), longest)


def table_of(sentences: Sequence[TextSentence], *, paragraphs: bool, first_offset: int) -> Table:
    """Each of its lines counts as the one at which its paragraph starts in the text."""
    [table] = read_tables(
        write_sentences(sentences, paragraphs=paragraphs, first_offset=first_offset), Format.CONLLU
    )
    blank = table.line_starts == table.line_ends
    lines = np.array([sentence.line for sentence in sentences], np.int64)
    return replace(table, line_numbers=lines[np.cumsum(blank) - blank])


def _joined(word: TextWord, following: TextWord) -> bool:
    return word.end == following.start and word.form[-1].isalpha() and following.form[0].isalpha()


def _row(word_id: int | str, columns: list[str], misc: list[str]) -> str:
    return "\t".join([str(word_id), *columns, "_\t_\t_", "|".join(misc) or "_"])
