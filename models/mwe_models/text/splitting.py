"""Raw text into sentences and words. Every character but white space is in exactly one word."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import chain, pairwise

import numpy as np
from simplemma import split_sentences
from simplemma.tokenizer import TOKREGEX

from mwe_models.corpus.batch import Column, offsets_of, run_places
from mwe_models.corpus.layout import Layout
from mwe_models.corpus.text import SplitText, begins_of
from mwe_models.text.dictionary import is_in_dictionary
from mwe_models.vocabulary import Vocabulary

Span = tuple[int, int]

_PARAGRAPH, _LINE = re.compile(r"\S(?:[^\n]++|\n(?![^\S\n]*\n))*+"), re.compile(r"\S.*")
_JOINT = re.compile(r"['’´-]")
_APOSTROPHES = str.maketrans("’´", "''")
# Each is one word: a web or e-mail address, and letters with stops, as in U.S.A.
_WHOLE = re.compile(
    r"(?<![\w.@/-])(?:www\.[\w./?=&%#~+-]*[\w/]|\w[\w.+-]{0,63}@\w[\w-]*(?:\.[\w-]+)+|(?:[^\W\d_]\.){2,}(?!\w))"
)
_UP_TO_STOP = re.compile(r"\S.*?(?:[.!?।؟](?=\s)|\Z)", re.DOTALL)
# In characters.
_LONG_SENTENCE, _ENDLESS_SENTENCE = 1_000, 15_000
# Dashes and emphasis, as in `up--sadly`, `**up**` and `_up_`, but not `snake_case`.
_PLAIN_TEXT_MARK = re.compile(r"--++|\*++|(?<!\w)_++|(?<!_)_++(?!\w)")
_CLOSING = ".,;:!?)]>\"'”’»"
_LONGEST_SPLIT = 60
# By far the commonest kind of run that is not one word.
_WORD_AND_MARK = re.compile(r"[A-Za-z]+[,.;:!?]")
# About 10 MB for each model. A text's runs come again in its next chunk.
_RUNS_REMEMBERED, _LONGEST_REMEMBERED = 30_000, 16


def split_text(
    text: str, dictionary: str | None, known: Vocabulary, *, by_line: bool = False, first_line: int = 1
) -> SplitText:
    """Blank lines part paragraphs. With `by_line`, each line is one sentence."""
    layout = Layout(text, partial(_is_word, dictionary, known), by_line=by_line, first_line=first_line)
    runs: list[str] = []
    run_starts, paragraph_begins = [0], []
    for paragraph in (_LINE if by_line else _PARAGRAPH).finditer(layout.text):
        paragraph_begins.append(paragraph.start())
        for sentence in [paragraph[0]] if by_line else _sentences(paragraph[0], dictionary):
            runs += sentence.split()
            run_starts.append(len(runs))

    # Each distinct run is split once.
    distinct, remembered = Column.of(runs), _splitter_for(known)
    words = [
        remembered(run) if len(run) <= _LONGEST_REMEMBERED and not run.isalpha() else split_run(run, known)
        for run in distinct.values
    ]
    counts = np.fromiter(map(len, words), np.int64, len(words))
    form = Column.of(chain.from_iterable(words)).select(run_places(offsets_of(counts), distinct.ids))
    lengths = form.map(len, np.int64)
    begins, proposed = begins_of(layout.text, lengths), np.zeros(len(lengths), np.bool_)
    proposed[offsets_of(counts[distinct.ids])[run_starts[:-1]]] = True
    firsts = np.flatnonzero(layout.opens_sentence(begins, proposed))
    paragraphs = np.searchsorted(paragraph_begins, begins[firsts], "right") - 1
    lines = layout.lines_at(np.array(paragraph_begins, np.int64))[paragraphs]
    guessed = np.zeros(len(lengths), np.bool_)
    return SplitText(
        np.append(firsts, len(lengths)), lines, layout.whole_forms(form), begins, begins + lengths, guessed
    )


def _is_word(dictionary: str | None, known: Vocabulary, word: str) -> bool:
    return known.count(word) > 0 or (dictionary is not None and is_in_dictionary(word, dictionary))


def split_run(run: str, known: Vocabulary) -> list[str]:
    """The words of some characters that have no white space between them."""
    if run.isalpha():
        return [run]
    if _WORD_AND_MARK.fullmatch(run):
        return [run[:-1], run[-1]]
    ends = [start + end for start, stop in _tokens(run) for end in _parts(run[start:stop], known)]
    return [run[start:end] for start, end in pairwise([0, *ends])]


@lru_cache(maxsize=4)
def _splitter_for(known: Vocabulary) -> Callable[[str], list[str]]:
    return lru_cache(_RUNS_REMEMBERED)(partial(split_run, known=known))


def _sentences(paragraph: str, dictionary: str | None) -> Iterator[str]:
    """simplemma waits for a capital, which transcripts and lists may never have."""
    for whole in split_sentences(paragraph, dictionary):
        for part in _UP_TO_STOP.findall(whole) if whole.islower() or len(whole) > _LONG_SENTENCE else [whole]:
            yield from _LINE.findall(part) if len(part) > _ENDLESS_SENTENCE else [part]


def _tokens(run: str) -> list[Span]:
    """simplemma drops symbols, and the marks of scripts that it does not know, which would cut a word."""
    if run.isalpha():
        return [(0, len(run))]
    letters = list(run.replace("´", "'"))
    for at in () if run.isascii() else range(1, len(run)):
        if letters[at - 1].isalpha() and unicodedata.category(run[at]) in ("Mn", "Mc", "Me", "Cf"):
            letters[at] = "a"
    bounds = {bound for token in TOKREGEX.finditer("".join(letters)) for bound in token.span()}
    if "://" in run:  # whose token would take in the punctuation after it
        bounds.update(range(len(run.rstrip(_CLOSING)), len(run)))
    else:
        bounds.update(bound for mark in _PLAIN_TEXT_MARK.finditer(run) for bound in mark.span())
        for whole in _WHOLE.finditer(run) if "." in run else ():
            bounds.difference_update(range(*whole.span()))
            bounds.update(whole.span())
    return list(pairwise(sorted({0, *bounds, len(run)})))


def _parts(token: str, known: Vocabulary) -> list[int]:
    """Where each ends. A token is cut as training cut its like: *do|n't*, *l'|homme*, *dit|-il*."""
    if len(token) > _LONGEST_SPLIT or "." in token or not (joint := _JOINT.search(token, 1, len(token) - 1)):
        return [len(token)]

    def count(part: str) -> int:
        return known.count(part) + (
            known.count(plain) if (plain := part.translate(_APOSTROPHES)) != part else 0
        )

    if count(token):
        return [len(token)]
    at = joint.start()
    # By the count of the part that keeps the joint. The other part is often a rare word.
    cuts = {cut: count(token[cut:]) for cut in (at - 1, at) if cut} | {at + 1: count(token[: at + 1])}
    cut = max(cuts, key=cuts.__getitem__)
    if cuts[cut] > 1:
        return [cut, *(cut + end for end in _parts(token[cut:], known))]
    return [len(token)]
