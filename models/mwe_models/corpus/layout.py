"""What the layout of raw text says: words broken at a line end, list items, headings and footnote marks.

It holds in any language, and overrules whatever splits the text. Only a paragraph's own lines count, so no
chunk changes the result.
"""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from mwe_models.corpus.batch import Column
from mwe_models.jit import Bools, Ints

# It fills the gap in a broken word, so that no offset moves. Splitters take it for part of the word.
_FILLER = "\N{INVISIBLE PLUS}"
_BROKEN_WORD = re.compile(r"[-‐\xad](?<=[^\W\d_]{2}.)[ \t\r]{0,9}\n[ \t]{0,80}(?=([^\W\d_]{2,40}))")
_LAST_LETTERS = re.compile(r"[^\W\d_]+\Z")
_LONGEST_HALF = 40

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_ITEM = re.compile(
    r"\n[ \t]*+(?:(?P<bullet>[-–*•‣◦▪])|(?P<number>(?:[0-9]{1,3}|[a-z])[.)])|(?P<hash>#{1,6}))[ \t]+(?=\S)"
)
_HASHED_LINE = re.compile(r"#(?<![^\n]#)#{0,5} .*\n[ \t]*")
_NUMBER_IN_LINE = re.compile(r"([0-9](?<![^\s][0-9])[0-9]?)\.[ \t]+(?=[^\W\d_])")
# Not the stop of *No. 1.* or *Fig. 1.*
_OPENS_LIST = re.compile(r"(?:[?!:]|(?<!\b[A-Z][a-z])(?<!\b[A-Z][a-z]{2})\.)\Z")
_FOOTNOTE = re.compile(r"[.?!][\"”’»]?((?:\[[0-9]{1,3}\]){1,20}|[⁰¹²³⁴-⁹]+)\s*")
_MISSING_SPACE = re.compile(r"[.?!](?<=[^\W\d_]{2}.)(?=[^\W\d_a-z][^\W\d_]*+(?:[\s,’']|\Z))")
_OPEN_LINE_END = re.compile(r"\n(?<![.,;?!\n]\n)[ \t]*+(?=[^\sa-z])")
# A line is not wrapped if it would still be this short, beside its neighbours, with the next word on it.
_SHORT_SHARE, _NARROWEST_WRAP, _WIDEST_SEEN = 0.75, 32, 200
_LONGEST_FUNCTION_WORD = 3


class Layout:
    """`text` is as it was sent, and as long, but with its broken words joined."""

    def __init__(self, text: str, is_word: Callable[[str], bool], *, by_line: bool, first_line: int) -> None:
        self._sent, self._is_word, self._by_line, self._first_line = text, is_word, by_line, first_line
        self.text = text if by_line else _BROKEN_WORD.sub(self._joined, text)

    def lines_at(self, offsets: Ints) -> Ints:
        return np.searchsorted(self._line_ends, offsets) + self._first_line

    def whole_forms(self, forms: Column) -> Column:
        """Without the gaps of broken words."""
        if _FILLER not in self.text:
            return forms
        whole = Column.of(form.replace(_FILLER, "") or form for form in forms.values)
        return Column(whole.ids[forms.ids], whole.values)

    def opens_sentence(self, begins: Ints, proposed: Bools) -> Bools:
        """Of the words that begin at these offsets, given those that a splitter took for first words."""
        if self._by_line:
            return proposed
        openings, unbroken = self._openings_and_unbroken_spans
        opens = proposed.copy()
        for first, stop in np.searchsorted(begins, unbroken).tolist():
            opens[first:stop] = False
        return opens | np.isin(begins, openings, kind="table")

    @cached_property
    def after_missing_spaces(self) -> list[int]:
        return [] if self._by_line else list(self._after_missing_spaces())

    @cached_property
    def _openings_and_unbroken_spans(self) -> tuple[Ints, list[tuple[int, int]]]:
        openings, unbroken = [*self.after_missing_spaces, *self._after_short_lines()], []
        openings += (line.end() for line in _HASHED_LINE.finditer(self.text))
        for start, end in self._list_marks():
            openings.append(start)
            unbroken.append((start + 1, end + 1))
        for note in _FOOTNOTE.finditer(self.text):
            unbroken.append(note.span(1))
            openings += [note.end()] * self.text[note.end() : note.end() + 1].isupper()
        return np.array(openings, np.int64), unbroken

    def _joined(self, gap: re.Match[str]) -> str:
        """*well-* and *known* keep their hyphen, but not *deci-* and *sion*."""
        before = _LAST_LETTERS.search(self._sent, max(gap.start() - _LONGEST_HALF, 0), gap.start())
        assert before
        first, second = before[0], gap[1]
        is_compound = gap[0][0] != "\xad" and self._is_word(first) and self._is_word(second)
        is_one_word = not second.istitle() and (self._is_word(first + second) or not is_compound)
        return _FILLER * len(gap[0]) if is_one_word else gap[0]

    def _list_marks(self) -> Iterator[tuple[int, int]]:
        """Where each bullet or number starts, and where its item does. A lone one may be no such thing."""
        text, lists = self.text, defaultdict(list)
        for item in _ITEM.finditer("\n" + text):
            assert item.lastgroup
            start = item.start(item.lastgroup) - 1
            lists[self._paragraph_at(start), item.lastgroup].append((start, item.end() - 1))
        for (_, kind), marks in lists.items():
            before = text[max(marks[0][0] - _WIDEST_SEEN, 0) : marks[0][0]]
            if len(marks) > 1 or kind == "hash" or before.rstrip().endswith(":") or _ends_paragraph(before):
                yield from marks
        for earlier, later in pairwise(_NUMBER_IN_LINE.finditer(text)):
            is_next = int(later[1]) == int(earlier[1]) + 1 and text[max(later.start() - 2, 0)] in ".?!"
            is_listed = is_next and self._paragraph_at(earlier.start()) == self._paragraph_at(later.start())
            before = text[max(earlier.start() - _WIDEST_SEEN, 0) : earlier.start()]
            if is_listed and (
                _ends_paragraph(before) or _OPENS_LIST.search(before.rstrip()[-_LONGEST_HALF:])
            ):
                yield from (earlier.span(), later.span())

    def _after_missing_spaces(self) -> Iterator[int]:
        """As in *left.Then*, but not in *System.Out* or an address."""
        for stop in _MISSING_SPACE.finditer(self.text):
            before = self.text[max(stop.start() - _LONGEST_HALF, 0) : stop.start()].split()[-1]
            after = re.split(r"\W", self.text[stop.end() : stop.end() + _LONGEST_HALF])[0]
            if before.isalpha() and before.islower() and after.istitle() and self._is_word(after):
                yield stop.end()

    def _after_short_lines(self) -> Iterator[int]:
        """A heading, or an item with no bullet, ends where nothing made its line wrap."""
        for end in _OPEN_LINE_END.finditer(self.text):
            *earlier, line = self.text[max(end.start() - _WIDEST_SEEN, 0) : end.start()].split("\n")
            following = self.text[end.end() : end.end() + _WIDEST_SEEN].partition("\n")[0].rstrip()
            if not (line := line.strip()):
                continue
            last_word, next_word = line.split()[-1], following.split()[0]
            width = max(len(earlier[-1].strip()) if earlier else 0, len(following), _NARROWEST_WRAP)
            goes_on = last_word[-1] in ".,;?!" or (
                last_word.islower() and len(last_word) <= _LONGEST_FUNCTION_WORD
            )
            is_short = len(line) + len(next_word) < _SHORT_SHARE * width
            if is_short and not goes_on and not line[0].islower() and not following[0].islower():
                yield end.end()

    def _paragraph_at(self, offset: int) -> int:
        return bisect(self._paragraph_starts, offset)

    @cached_property
    def _paragraph_starts(self) -> list[int]:
        return [blank.end() for blank in _BLANK_LINE.finditer(self.text)]

    @cached_property
    def _line_ends(self) -> Ints:
        return line_ends_of(self._sent)


def line_ends_of(text: str) -> Ints:
    return np.flatnonzero(np.frombuffer(text.encode("utf-32-le"), np.uint32) == ord("\n"))


def _ends_paragraph(before: str) -> bool:
    return not before.strip() or before[len(before.rstrip()) :].count("\n") > 1
