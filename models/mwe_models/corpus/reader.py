"""Bytes to tables: the one reader of CoNLL-U, cupt and parsemetsv."""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mwe_common.errors import MOST_FAULTS_RAISED, InputError, LimitError, quote, quotes_hint, raise_earliest
from mwe_common.formats import CONLLU_COLUMNS, Format
from mwe_models.corpus import spans
from mwe_models.corpus.batch import Column, offsets_of
from mwe_models.corpus.limits import NO_LIMITS, Limits
from mwe_models.corpus.spans import BLANK, COMMENT, TOKEN
from mwe_models.corpus.table import NUMBER, Table
from mwe_models.jit import Bools, Ints

_HEADER = re.compile(rb"#[ \t]*global\.columns[ \t]*=(.*)")
_MAX_HEADER_BYTES = 4096
_ID = re.compile(rf"({NUMBER.pattern})(?:([-.])({NUMBER.pattern}))?")
_ROW_AFTER_CR = re.compile(rb"\r[0-9]+\t")
# Python's own codecs, which take quadratic time or repeat the text in warnings.
_NO_CHARACTER_SETS = ("idna", "punycode", "unicode-escape", "raw-unicode-escape")

_UNREADABLE, _WORD, _RANGE, _EMPTY_NODE = range(4)


def to_utf8(data: bytes, encoding: str = "utf-8") -> bytes:
    try:
        if (codec := codecs.lookup(encoding).name) in _NO_CHARACTER_SETS:
            raise LookupError
        text = data.decode(encoding)
        return data if codec == "utf-8" else text.encode()
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise undecodable(encoding, line) from None
    except (LookupError, ValueError):
        raise InputError(f"cannot read text in the encoding {quote(encoding)}") from None


def undecodable(encoding: str, line: int) -> InputError:
    advice = "name the file's encoding with --encoding (over HTTP, the parameter `encoding`)"
    return InputError(f"the bytes are not valid {encoding}; {advice}", line=line)


def read_tables(
    data: bytes,
    file_format: Format,
    limits: Limits = NO_LIMITS,
    *,
    first_line: int = 1,
    first_sentence: int = 1,
    skipped: list[InputError] | None = None,
) -> list[Table]:
    """Read UTF-8 text. There is one table, unless `# global.columns` changes on the way.

    The first bad line raises InputError. Given a list `skipped`, bad sentences are left out instead,
    and each adds its error to the list.
    """
    limits.check_lines(spans.count_lines(data))
    starts, ends, kinds, widths = spans.split_lines(data)
    # As `cutting.count_sentences` counts, so that the numbers run on from one piece of a file to the next.
    opens_sentence = np.diff((kinds == TOKEN).astype(np.int8), prepend=0) > 0
    sentences = np.cumsum(opens_sentence) + first_sentence - 1
    lines = _Lines(starts, ends, kinds, widths, np.arange(len(starts)) + first_line, sentences)
    check_line_ends(data, first_line)
    return [
        _Section(data, file_format, names, limits).read(section, skipped)
        for names, section in _sections(data, file_format, lines)
    ]


def check_line_ends(data: bytes, first_line: int) -> None:
    """Without LFs, a whole file would pass for one long comment."""
    if b"\n" not in data and data.count(b"\t") > 2 * len(CONLLU_COLUMNS):
        raise InputError(
            "the text has no LF line ends. With curl, use --data-binary, not -d", line=first_line
        )
    if b"\r" in data and (stray := _ROW_AFTER_CR.search(data)):
        line = first_line + data.count(b"\n", 0, stray.start())
        raise InputError("a line ends in CR alone; expected LF or CRLF", line=line)


def with_companion(table: Table, companion: list[Table]) -> Table:
    """A parsemetsv table with the columns of its CoNLL-U companion."""
    ours = np.diff(table.sentence_starts)
    theirs = np.concatenate([np.diff(part.sentence_starts) for part in companion])
    shared = min(len(ours), len(theirs))
    for sentence in np.flatnonzero(ours[:shared] != theirs[:shared])[:1]:
        raise InputError(
            f"this sentence has {ours[sentence]} words, but {theirs[sentence]} in the companion .conllu file",
            line=int(table.sentence_line_numbers[sentence]),
        )
    if len(ours) > shared:
        line = int(table.sentence_line_numbers[shared])
        raise InputError("the companion .conllu file ends before this sentence", line=line)
    if len(theirs) > shared:
        line = int(table.line_numbers.max(initial=1))
        raise InputError("the file ends here, but its companion .conllu file has more sentences", line=line)
    # Some official companions spell a quotation mark otherwise, so a few forms may differ.
    same = table.batch.form.equals(Column.concatenate([part.batch.form for part in companion]))
    for sentence in np.flatnonzero(~table.batch.most_words(same) & (ours > 1))[:1]:
        line = int(table.sentence_line_numbers[sentence])
        raise InputError("this sentence has other words in the companion .conllu file", line=line)
    borrowed = {
        name: Column.concatenate([part.word_column(name) for part in companion])
        for name in CONLLU_COLUMNS
        if name not in table.names
    }
    return replace(table, borrowed=borrowed)


class _Lines(NamedTuple):
    starts: Ints
    ends: Ints
    kinds: Ints
    widths: Ints
    numbers: Ints
    sentences: Ints

    def select(self, which: Bools | slice) -> "_Lines":
        if not isinstance(which, slice) and which.all():
            return self
        return _Lines(*(column[which] for column in self))

    def tidy(self) -> "_Lines":
        """With no blank line at the start, and exactly one, an empty one, after each block."""
        last = _Lines(*np.array([[0], [0], [BLANK], [0], [self.numbers.max(initial=0)], [0]]))
        lines = _Lines(*map(np.append, self, last))
        blank = lines.kinds == BLANK
        lines.ends[blank] = lines.starts[blank]
        return lines.select(~(blank & np.append(True, blank[:-1])))

    def blocks(self) -> Ints:
        """Which block each line belongs to; a blank line closes its block."""
        return offsets_of((self.kinds == BLANK).astype(np.int64))[:-1]


def _sections(data: bytes, file_format: Format, lines: _Lines) -> Iterator[tuple[tuple[str, ...], _Lines]]:
    """Take out the `# global.columns` lines, and cut where the columns change."""
    declarations = [(0, file_format.columns)]
    keep = np.ones(len(lines.starts), np.bool_)
    for header in _HEADER.finditer(data) if file_format != Format.PARSEMETSV else ():
        line = int(np.searchsorted(lines.starts, header.start(), "right")) - 1
        if lines.starts[line] != header.start():
            continue
        if len(header[0]) > _MAX_HEADER_BYTES:
            message = f"global.columns is over the limit of {_MAX_HEADER_BYTES:,} bytes"
            raise LimitError(message, line=int(lines.numbers[line]))
        declared = tuple(header[1].decode().split())
        if not {"ID", "FORM"} <= set(declared) or len(set(declared)) < len(declared):
            message = "global.columns must name ID and FORM, and no column twice"
            raise InputError(message, line=int(lines.numbers[line]))
        # After `cat`, this line may be all that parts two sentences.
        keep[line] = line == 0 or lines.kinds[line - 1] != COMMENT
        lines.kinds[line] = BLANK
        declarations.append((line, declared))

    start, names = 0, None
    for (first, declared), (stop, _) in pairwise([*declarations, (len(keep), ())]):
        widths = lines.widths[first:stop][lines.kinds[first:stop] == TOKEN]
        # `cut -f1-10` takes the last column off a cupt file, but leaves its name in the header.
        if declared == Format.CUPT.columns and (widths == 10).sum() > (widths == 11).sum():
            declared = CONLLU_COLUMNS
        if len(widths) and declared != names:
            if names:
                yield names, lines.select(slice(start, first)).select(keep[start:first])
                start = first
            names = declared
    yield names or declarations[-1][1], lines.select(slice(start, None)).select(keep[start:])


class _BadLinesError(Exception):
    def __init__(self, lines: Ints, describe: Callable[[int], InputError]) -> None:
        self.lines = lines
        self.describe = describe


@dataclass
class _Section:
    data: bytes
    format: Format
    names: tuple[str, ...]
    limits: Limits

    def read(self, lines: _Lines, skipped: list[InputError] | None) -> Table:
        # Each check needs those before it to hold. So drop what fails and go round again:
        # in the end the earliest bad line is known, whichever check found it.
        errors: list[InputError] = []
        while True:
            lines = lines.tidy()
            try:
                table = self._table(lines)
                break
            except _BadLinesError as bad:
                blocks = lines.blocks()
                bad_blocks, firsts = np.unique(blocks[bad.lines], return_index=True)
                errors += map(
                    bad.describe, firsts[: MOST_FAULTS_RAISED if skipped is None else None].tolist()
                )
                lines = lines.select(~np.isin(blocks, bad_blocks))
        if skipped is None:
            raise_earliest(errors)
        else:
            skipped += sorted(errors, key=lambda error: error.line or 0)
        return table

    def _table(self, lines: _Lines) -> Table:
        row_lines = np.flatnonzero(lines.kinds == TOKEN)

        def refuse(bad: Bools, cause: Callable[[int], str], error: type[InputError] = InputError) -> None:
            if bad.any():
                rows = np.flatnonzero(bad)
                numbers = lines.numbers[row_lines[rows]]
                raise _BadLinesError(
                    row_lines[rows], lambda at: error(cause(rows[at]), line=int(numbers[at]))
                )

        starts, ends, width = lines.starts[row_lines], lines.ends[row_lines], len(self.names)
        refuse(lines.widths[row_lines] != width, lambda row: self._wrong_width(starts[row], ends[row]))
        bounds = spans.split_fields(spans.as_array(self.data), starts, ends, width)
        id_field, form_field = self.names.index("ID"), self.names.index("FORM")

        ids = spans.intern(self.data, bounds[id_field], bounds[id_field + 1] - 1)
        kinds, firsts, lasts = ids.map(_parse_id, np.int64).reshape(-1, 3).T
        refuse(
            kinds == _UNREADABLE,
            lambda row: f"ID is {quote(ids[row])}; expected the like of 3, 3-4 or 3.1{quotes_hint(ids[row])}",
        )

        word_rows = np.flatnonzero(kinds == _WORD)
        row_blocks = lines.blocks()[row_lines]
        block_words = np.bincount(row_blocks[word_rows], minlength=len(lines.kinds))
        last_ids = np.zeros(len(block_words), np.int64)
        np.maximum.at(last_ids, row_blocks[word_rows], firsts[word_rows])
        refuse(
            (kinds == _RANGE) & ((lasts > last_ids[row_blocks]) | (lasts < firsts) | (firsts == 0)),
            lambda row: (
                f"the range is {ids[row].strip()}, but this sentence's words are 1 to"
                f" {last_ids[row_blocks[row]]}; expected a rising range within them"
            ),
        )

        refuse(
            block_words[row_blocks] > self.limits.max_sentence_words,
            lambda row: self.limits.too_many_words(block_words[row_blocks[row]]),
            LimitError,
        )
        form_starts, form_ends = bounds[form_field], bounds[form_field + 1] - 1
        lengths = form_ends - form_starts
        for row in np.flatnonzero(lengths > self.limits.max_word_characters):
            lengths[row] = len(self.data[form_starts[row] : form_ends[row]].decode())
        refuse(
            lengths > self.limits.max_word_characters,
            lambda row: self.limits.too_many_characters(lengths[row]),
            LimitError,
        )

        return Table(
            data=self.data,
            format=self.format,
            names=self.names,
            line_starts=lines.starts,
            line_ends=lines.ends,
            line_numbers=lines.numbers,
            row_lines=row_lines,
            row_bounds=bounds,
            row_covers=np.where(kinds == _EMPTY_NODE, 0, lasts - firsts + 1),
            word_rows=word_rows,
            word_ids=firsts[word_rows],
            sentence_starts=offsets_of(block_words[block_words > 0]),
            line_sentences=lines.sentences,
        )

    def _wrong_width(self, start: int, end: int) -> str:
        line = self.data[start:end]
        found = line.count(b"\t") + 1
        message = f"found {found} tab-separated column{'s' * (found != 1)}; expected {len(self.names)}"
        if hint := quotes_hint(line.partition(b"\t")[0].decode()):
            return message + hint
        if found < len(self.names) <= len(line.split(maxsplit=len(self.names))):
            return f"{message}. Are there spaces in place of tabs?"
        if self.names == CONLLU_COLUMNS and found == 11:
            return f"{message}. If this is cupt with no header, give --from cupt"
        return f"{message} ({' '.join(self.names)[:200]})"


def _parse_id(text: str) -> tuple[int, int, int]:
    """The kind of row, and the two numbers of its ID."""
    match = _ID.fullmatch(text.strip())
    # A spreadsheet may write word 3 as 3.0, which is no empty node.
    if not match or (match[2] == "." and int(match[3]) == 0):
        return _UNREADABLE, 0, 0
    first, separator, last = match.groups()
    return {None: _WORD, "-": _RANGE, ".": _EMPTY_NODE}[separator], int(first), int(last or first)
