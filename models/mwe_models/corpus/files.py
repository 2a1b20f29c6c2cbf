"""Annotated corpora on disk, read whole for training and scoring, or streamed."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from xopen import xopen

from mwe_common.cutting import Piece, blocks_of, has_rows, last_header
from mwe_common.errors import InputError, errors_in, quote
from mwe_common.files import companion_of, extension
from mwe_common.formats import Format
from mwe_models.corpus.batch import Batch, Mwe, offsets_of
from mwe_models.corpus.codes import read_codes
from mwe_models.corpus.reader import read_tables, to_utf8, undecodable, with_companion
from mwe_models.corpus.table import Table
from mwe_models.jit import Bools, Ints

_STREAMED_CHARACTERS = 2**22


@dataclass(frozen=True)
class Texts:
    """Reads files as UTF-8, and keeps the SHA-256 of each one's text, in the order read."""

    encoding: str = "utf-8"
    checksums: list[tuple[Path, str]] = field(default_factory=list)
    # By file, the sentences or graphs to pass over, from 0. Their lines become blank.
    left_out: dict[Path, set[int]] = field(default_factory=dict)

    def read(self, path: Path) -> bytes:
        with _reading(), xopen(str(path), "rb", threads=0) as file:
            data = file.read()
        text = to_utf8(data, self.encoding)
        self.checksums.append((path, hashlib.sha256(text).hexdigest()))
        return _without_blocks(text, self.left_out[path]) if self.left_out.get(path) else text


def _without_blocks(text: bytes, left_out: set[int]) -> bytes:
    kept, number = [], 0
    for block in blocks_of(Piece(text)):
        is_sentence, header = has_rows(block.data), last_header(block.data)
        blank = header + b"\n" * (block.data.count(b"\n") - bool(header))
        kept.append(blank if is_sentence and number in left_out else block.data)
        number += is_sentence
    return b"".join(kept)


@dataclass(frozen=True)
class Corpus:
    batch: Batch
    mwes: list[Mwe]
    # Candidates that are marked as no MWE.
    rejected: list[Mwe]
    annotated_words: Bools
    word_line_numbers: Ints
    # Each sentence's file, as an index into `paths`.
    sentence_files: Ints
    paths: Sequence[Path]
    skipped: list[InputError]
    checksums: list[tuple[Path, str]]
    tables: list[Table]

    def error_at(self, word: int, message: str) -> InputError:
        sentence = np.searchsorted(self.batch.starts, word, "right") - 1
        path = self.paths[self.sentence_files[sentence]]
        return InputError(message, line=int(self.word_line_numbers[word]), file=str(path))

    def annotated_sentences(self) -> Bools:
        """Those in which every word is annotated: `_` says nothing about a word, so it teaches nothing."""
        return ~self.batch.any_word(~self.annotated_words)


def read_corpus(
    paths: Sequence[Path],
    *,
    file_format: Format | None = None,
    encoding: str = "utf-8",
    need_categories: bool = True,
    skip_bad: bool = False,
    left_out: dict[Path, set[int]] | None = None,
) -> Corpus:
    """Read files as one corpus. With `skip_bad`, bad sentences are dropped or count as unannotated."""
    tables: list[Table] = []
    files: list[int] = []
    annotations, texts = [], Texts(encoding, left_out=left_out or {})
    skipped: list[InputError] = []
    for number, path in enumerate(paths):
        errors: list[InputError] = []
        with errors_in(path):
            for table in _read_file(path, file_format, texts, errors if skip_bad else None):
                annotation = read_codes(table, need_categories=need_categories)
                for sentence, fault in sorted(annotation.faults.items()):
                    if not skip_bad:
                        raise fault
                    errors.append(fault)
                    annotation.annotated_words[slice(*table.sentence_starts[sentence : sentence + 2])] = False
                tables.append(table)
                files.append(number)
                annotations.append(annotation)
        errors.sort(key=lambda error: error.line or 0)
        skipped += [InputError(error.message, line=error.line, file=str(path)) for error in errors]

    counts = [table.batch.sentence_count for table in tables]

    def in_corpus(by_table: Iterable[list[Mwe]]) -> list[Mwe]:
        placed = zip(by_table, offsets_of(counts).tolist(), strict=False)
        return [mwe._replace(sentence=mwe.sentence + offset) for mwes, offset in placed for mwe in mwes]

    return Corpus(
        batch=Batch.concatenate([table.batch for table in tables]),
        mwes=in_corpus(annotation.mwes for annotation in annotations),
        rejected=in_corpus(annotation.rejected for annotation in annotations),
        annotated_words=np.concatenate([annotation.annotated_words for annotation in annotations]),
        word_line_numbers=np.concatenate([table.word_line_numbers for table in tables]),
        sentence_files=np.repeat(files, counts),
        paths=paths,
        skipped=skipped,
        checksums=texts.checksums,
        tables=tables,
    )


def stream_tables(
    path: Path, file_format: Format | None, encoding: str, skipped: list[InputError] | None = None
) -> Iterator[Table]:
    """A file of any size, some sentences at a time. `skipped` is as for `read_tables`."""
    file_format = file_format or (Format.CONLLU if path == Path("-") else format_of(path))
    if file_format == Format.PARSEMETSV:  # whole, to be in step with its companion
        yield from _read_file(path, file_format, Texts(encoding), skipped)
        return
    header, first_line = b"", 1
    for text in _blocks_of_sentences(path, encoding):
        try:
            data = header + text.encode()
        except UnicodeEncodeError as error:
            raise undecodable(encoding, first_line + text.count("\n", 0, error.start)) from None
        yield from read_tables(data, file_format, first_line=first_line - bool(header), skipped=skipped)
        header, first_line = last_header(data), first_line + text.count("\n")


def _blocks_of_sentences(path: Path, encoding: str) -> Iterator[str]:
    """Bytes that do not decode become lone surrogates, which keep their place."""
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"cannot read text in the encoding {quote(encoding)}") from None
    with (
        _reading(),
        xopen(str(path), "rt", threads=0, encoding=encoding, errors="surrogateescape", newline="\n") as file,
    ):
        while lines := file.readlines(_STREAMED_CHARACTERS):
            while lines[-1].strip():
                lines.append(file.readline())
            yield "".join(lines)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(error.strerror or str(error)) from None
    except UnicodeError as error:
        raise InputError(f"{error}; name the file's encoding with --encoding") from None
    except Exception as error:  # each decompressor has an exception of its own
        raise InputError(f"the compressed file is damaged: {error}") from None


def _read_file(
    path: Path, file_format: Format | None, texts: Texts, skipped: list[InputError] | None
) -> list[Table]:
    file_format = file_format or format_of(path)
    companion = companion_of(path, file_format)
    if companion is None:
        return read_tables(texts.read(path), file_format, skipped=skipped)
    texts.left_out[companion] = texts.left_out.get(path, set())
    # Leaving a sentence out of one file would put the two out of step.
    [table] = read_tables(texts.read(path), file_format)
    with errors_in(companion):
        columns = read_tables(texts.read(companion), Format.CONLLU)
    return [with_companion(table, columns)]


def format_of(path: Path) -> Format:
    try:
        return Format(extension(path))
    except ValueError:
        raise InputError(f"cannot tell the format from the name; give --from {'|'.join(Format)}") from None
