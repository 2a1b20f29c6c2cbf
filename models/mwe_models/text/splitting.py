"""Raw text into sentences and tokens. Every character but white space is in exactly one token."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mwe_models.corpus.batch import Column, offsets_of
from mwe_models.corpus.folding import composed
from mwe_models.corpus.layout import Layout
from mwe_models.corpus.text import SplitText, begins_of
from mwe_models.jit import Bools, Ints
from mwe_models.text.dictionary import is_in_dictionary
from mwe_models.text.sentences import Stops
from mwe_models.text.softmax import Softmax
from mwe_models.text.tokens import split_runs
from mwe_models.vocabulary import Vocabulary

_BLANK_LINE, _LINE_END = re.compile(r"\n[^\S\n]*\n"), re.compile(r"\n")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
# In characters. One that is longer is a list, or a transcript with no stops, and ends with each line.
_ENDLESS_SENTENCE = 15_000


@dataclass(frozen=True)
class Splitter:
    """`language` is a code such as `en`. Without the two models, rules do it all."""

    language: str | None
    dictionary: str | None
    known: Vocabulary
    ends: Softmax | None = None
    joints: Softmax | None = None

    def split(self, text: str, *, by_line: bool = False, first_line: int = 1) -> SplitText:
        """Blank lines part paragraphs. With `by_line`, each line is one sentence."""
        layout = Layout(text, self._is_word, by_line=by_line, first_line=first_line)
        cuts = pairwise([0, *layout.after_missing_spaces, len(text)])
        runs = Column.of(" ".join(layout.text[start:stop] for start, stop in cuts).split())
        run_begins = begins_of(layout.text, runs.map(len, np.int64))
        opens_paragraph = _first_after(_LINE_END if by_line else _BLANK_LINE, layout.text, run_begins)
        opens = opens_paragraph if by_line else self.stops(runs, opens_paragraph).opens_sentence(self.ends)
        opens = opens | _lines_of_endless_sentences(layout.text, run_begins, opens)

        is_last = are_last(runs, layout.opens_sentence(run_begins, opens))
        form, counts = split_runs(runs, is_last, self.known, self.joints)
        lengths = form.map(len, np.int64)
        run_starts, before = offsets_of(counts)[:-1], offsets_of(lengths)
        begins = before[:-1] + np.repeat(run_begins - before[run_starts], counts)
        proposed = np.zeros(len(lengths), np.bool_)
        proposed[run_starts[opens]] = True
        firsts = np.flatnonzero(layout.opens_sentence(begins, proposed))

        paragraph_begins = run_begins[opens_paragraph]
        lines = layout.lines_at(paragraph_begins)[
            np.searchsorted(paragraph_begins, begins[firsts], "right") - 1
        ]
        guessed = np.zeros(len(lengths), np.bool_)
        return SplitText(
            np.append(firsts, len(lengths)),
            lines,
            layout.whole_forms(form),
            begins,
            begins + lengths,
            guessed,
        )

    def stops(self, runs: Column, opens_paragraph: Bools) -> Stops:
        runs = Column(runs.ids, [run if run.isascii() else composed(run) or run for run in runs.values])
        return Stops(runs, opens_paragraph, self.language, self.dictionary, self.known)

    def _is_word(self, word: str) -> bool:
        return self.known.count(word) > 0 or (
            self.dictionary is not None and is_in_dictionary(word, self.dictionary)
        )


def are_last(runs: Column, opens_sentence: Bools) -> Bools:
    """The runs after which their sentence has only marks, or a last run of them."""
    is_last = np.append(opens_sentence[1:], True)[: len(opens_sentence)]
    lasts = np.flatnonzero(is_last & ~opens_sentence)
    is_last[lasts[runs.select(lasts).map(lambda run: not _LETTER_OR_DIGIT.search(run), np.bool_)] - 1] = True
    return is_last


def _first_after(gap: re.Pattern[str], text: str, begins: Ints) -> Bools:
    """Of the runs that begin there, the first of all and the first after each such gap."""
    marked = np.zeros(len(begins) + 1, np.bool_)
    marked[np.searchsorted(begins, [0, *(each.end() for each in gap.finditer(text))])] = True
    return marked[:-1]


def _lines_of_endless_sentences(text: str, begins: Ints, opens: Bools) -> Bools:
    firsts = np.flatnonzero(opens)
    stops = np.append(firsts, len(begins))[1:]
    is_endless = begins[stops - 1] - begins[firsts] > _ENDLESS_SENTENCE
    if not is_endless.any():
        return np.zeros_like(opens)
    return is_endless.repeat(stops - firsts) & _first_after(_LINE_END, text, begins)
