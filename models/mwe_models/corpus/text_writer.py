"""Raw text that has been split, and its MWEs, to the bytes of a table."""

from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from mwe_common.formats import Format
from mwe_models.corpus import spans
from mwe_models.corpus.batch import Column, Mwe
from mwe_models.corpus.codes import MISC_PREFIXES, word_codes
from mwe_models.corpus.lattice import owners_of, starts_of_runs
from mwe_models.corpus.spacing import GUESSED, NO_SPACE
from mwe_models.corpus.text import TAGS, SplitText
from mwe_models.corpus.writers import SOURCE_COMMENT, cupt_header, tagging_comments
from mwe_models.jit import Bools, Ints


def write_text(
    words: SplitText,
    file_format: Format = Format.CONLLU,
    *,
    paragraphs: bool,
    first_offset: int | Ints | None = None,
    mwes: Sequence[Mwe] = (),
    scored: Collection[Mwe] = (),
    unannotated: Bools | None = None,
) -> bytes:
    """Given the text's offset in its file, each word gets its own, in MISC.

    `scored` are the MWEs whose confidence is to be written, and `unannotated` marks sentences.
    """
    if not len(words.begins):
        return b""
    rows = _Rows(words)
    unannotated = np.zeros(len(words.lines), np.bool_) if unannotated is None else unannotated
    unannotated_words = unannotated.repeat(np.diff(words.starts))
    of_words = word_codes(words.starts, mwes, unannotated_words)
    codes = Column(np.insert(of_words.ids, rows.firsts, unannotated_words[rows.firsts]), of_words.values)

    comments = _comments(words, rows.tight, file_format, paragraphs)
    for sentence, lines in tagging_comments(file_format, mwes, scored, unannotated).items():
        comments[sentence] += "".join(f"{line}\n" for line in lines)
    start = (rows.in_sentences(rows.starts[:-1], comments), rows.ids()), rows.forms()
    blank_lines = rows.in_sentences(rows.starts[1:] - 1, ["\n"] * len(comments))

    if file_format == Format.PARSEMETSV:
        codes = Column(codes.ids, ["_", *codes.values[1:]])
        return spans.join_rows([*start, Column(rows.no_space(), ["_", "nsp"]), (codes, blank_lines)])
    tags = [*(rows.of(words.tag(name)) for name in TAGS), Column.blank(len(codes.ids), "_\t_\t_")]
    misc = rows.misc(first_offset)
    if file_format == Format.CUPT:
        header = f"{cupt_header(Format.CUPT, Format.CUPT.columns)}\n".encode()
        return header + spans.join_rows([*start, *tags, misc, (codes, blank_lines)])
    items = Column(codes.ids, ["", "", *(f"|{MISC_PREFIXES[0]}{code}" for code in codes.values[2:])])
    return spans.join_rows([*start, *tags, (*misc, items, blank_lines)])


class _Rows:
    """A row for each word. Those that share a span, or meet in letters as *Dostali|śmy*, get a range row."""

    def __init__(self, words: SplitText) -> None:
        self._words = words
        gaps = np.append(words.begins[1:], words.ends[-1] + 1) - words.ends
        self.tight = gaps <= 0
        joins_next = self.tight & words.form.map(lambda form: form[-1].isalpha(), np.bool_)
        joins_next &= np.roll(words.form.map(lambda form: form[0].isalpha(), np.bool_), -1)
        joins_next |= gaps < 0
        joins_next[words.starts[1:] - 1] = False
        self._in_range = joins_next | np.roll(joins_next, 1)
        # The first and last word of each range.
        self.firsts = np.flatnonzero(joins_next & ~np.roll(joins_next, 1))
        self._lasts = np.flatnonzero(self._in_range & ~joins_next)
        # The first row of each sentence.
        self.starts = words.starts + np.searchsorted(self.firsts, words.starts)

    def of(self, of_words: Column, of_ranges: list[str] | None = None) -> Column:
        values = [value or "_" for value in of_words.values]
        more = np.arange(len(self.firsts)) if of_ranges else 0
        return Column(np.insert(of_words.ids, self.firsts, len(values) + more), values + (of_ranges or ["_"]))

    def in_sentences(self, rows: Ints, values: list[str]) -> Column:
        """Empty but for one row of each sentence."""
        ids = np.zeros(self.starts[-1], np.int64)
        ids[rows] = np.arange(len(rows)) + 1
        return Column(ids, ["", *values])

    def ids(self) -> Column:
        starts = self._words.starts
        ids = np.arange(starts[-1]) - starts[owners_of(starts)] + 1
        ranges = list(map("{}-{}".format, ids[self.firsts].tolist(), ids[self._lasts].tolist()))
        return self.of(Column(ids, list(map(str, range(ids.max() + 1)))), ranges)

    def forms(self) -> Column:
        written, ranges = self._words.written, zip(self.firsts.tolist(), self._lasts.tolist(), strict=True)
        return self.of(
            self._words.form,
            ["".join(map(written.__getitem__, range(first, last + 1))) for first, last in ranges],
        )

    def no_space(self) -> Ints:
        return np.insert(self.tight & ~self._in_range, self.firsts, self.tight[self._lasts]).astype(np.int64)

    def misc(self, first_offset: int | Ints | None) -> tuple[Column | Ints, ...]:
        words, values = self._words, ["_", NO_SPACE, GUESSED, f"{GUESSED}|{NO_SPACE}"]
        ids = self.no_space() + 2 * np.insert(words.guessed, self.firsts, False)
        if first_offset is None:
            return (Column(ids, values),)
        begins, ends = (
            np.insert(each + first_offset, self.firsts, -1) for each in (words.begins, words.ends)
        )
        is_word = (begins >= 0).astype(np.int64)
        with_offsets = [f"{value}|TokenRange=".removeprefix("_|") for value in values]
        return (
            Column(ids + len(values) * is_word, values + with_offsets),
            begins,
            Column(is_word, ["", ":"]),
            ends,
        )


def _comments(words: SplitText, tight: Bools, file_format: Format, paragraphs: bool) -> list[str]:
    """A sentence's id is the line at which its paragraph starts, and its number there."""
    forms = words.written.values
    spaced = Column(words.written.ids + len(forms) * ~tight, forms + [f"{form} " for form in forms]).strings()
    runs = starts_of_runs(words.lines)
    numbers = (np.arange(len(words.lines)) - runs[owners_of(runs)] + 1).tolist()
    names = {words.resumed[0]: "{}.{}".format(*words.resumed)} if words.resumed else {}
    ids = [
        f"{names.get(line, line)}-{number}"
        for line, number in zip(words.lines.tolist(), numbers, strict=True)
    ]
    return [
        "# newpar\n" * (paragraphs and number == 1)
        + f"# sent_id = {name}\n# text = {''.join(spaced[start:stop]).strip()}\n"
        + (f"{SOURCE_COMMENT}{name}\n" if file_format == Format.CUPT else "")
        for name, number, (start, stop) in zip(ids, numbers, pairwise(words.starts.tolist()), strict=True)
    ]
