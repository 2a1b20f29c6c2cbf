"""The keywords of the calls that a client and a pipeline both have."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from mwe_common.files import Writable
from mwe_common.results import Progress, Summary, Word

FileName = str | os.PathLike[str]
Sources = FileName | Iterable[FileName]
Output = FileName | Writable
# A word is a Word, a mapping of its fields or of Stanza's, or its form.
Sentences = Iterable[Sequence[Word | Mapping[str, Any] | str]]


class _TextOptions(TypedDict, total=False):
    model: str | None
    # Each line of raw text is one sentence.
    by_line: bool


class TextsOptions(_TextOptions, total=False):
    min_confidence: float | None
    # Further expressions to look for: lemmas, and their category.
    lexicon: Mapping[str, str]


class TagOptions(TextsOptions, total=False):
    text: str | None
    dag: str | None


class SegmentOptions(_TextOptions, total=False):
    dag: str | None
    strategy: str


class _FileOptions(_TextOptions, total=False):
    from_format: str | None
    encoding: str
    on_error: Literal["stop", "keep"]
    resume: bool
    chunk_bytes: int | None
    in_flight: int | None
    on_progress: Callable[[Progress], object] | None
    # Called with each file's name and counts, once it is done.
    on_file: Callable[[str, Summary], object] | None


class MarginalsFileOptions(_FileOptions, total=False):
    min_confidence: float | None
    lexicon: FileName | None


class TagFileOptions(MarginalsFileOptions, total=False):
    to_format: str | None
    # Of CSV, TSV or JSON lines: the field that has the text.
    text_field: str | None
    keep_mwes: bool
    confidences: bool


class SegmentFileOptions(_FileOptions, total=False):
    to_format: str | None
    strategy: str


def refuse_unknown(options: Mapping[str, object], known: type) -> None:
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
