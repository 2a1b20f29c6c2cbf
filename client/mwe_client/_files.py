"""File names and formats, and writing results so that nothing is lost."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Literal

from xopen import xopen

from mwe_client._errors import InputError

STANDARD_STREAM = Path("-")
INPUT_FORMATS = ("conllu", "cupt", "parsemetsv", "dag", "txt")
OUTPUT_FORMATS = ("conllu", "cupt", "parsemetsv", "dag", "jsonl")

_COMPRESSIONS: dict[str, Literal["gz", "xz"]] = {".gz": "gz", ".xz": "xz"}


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSIONS else path


def extension(path: Path) -> str:
    return uncompressed(path).suffix.lower().removeprefix(".")


def input_format(path: Path, of_standard_input: str = "conllu") -> str:
    if path == STANDARD_STREAM:
        return of_standard_input
    if extension(path) not in INPUT_FORMATS:
        message = f"cannot tell the format from the name; give --from {'|'.join(INPUT_FORMATS)}"
        raise InputError(message, file=str(path))
    return extension(path)


def named_format(output: Path) -> str | None:
    return extension(output) if extension(output) in OUTPUT_FORMATS else None


def default_output_format(from_format: str, *, finds_mwes: bool) -> str:
    if from_format == "dag" or (finds_mwes and from_format == "parsemetsv"):
        return from_format
    return "cupt" if finds_mwes else "conllu"


def companion_of(path: Path, from_format: str) -> Path | None:
    """The CoNLL-U file that supplies a parsemetsv file's lemmas and tags."""
    if from_format != "parsemetsv" or path == STANDARD_STREAM:
        return None
    endings = [f".conllu{compression}" for compression in ("", *_COMPRESSIONS)]
    names = (
        path.parent / (uncompressed(path).stem + ending)
        for lower in endings
        for ending in (lower, lower.upper())
    )
    return next((name for name in names if name != path and name.is_file()), None)


def refuse_to_overwrite(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    def identity(path: Path | None) -> tuple[int, int] | None:
        with suppress(OSError):
            if path == STANDARD_STREAM or (path and path.is_file()):
                status = os.fstat(0) if path == STANDARD_STREAM else path.stat()
                return status.st_dev, status.st_ino
        return None

    read = set(map(identity, inputs)) - {None}
    for output in outputs:
        if output.is_file() and identity(output) in read:
            raise InputError("the output would overwrite this input; name another file", file=str(output))


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes its name only once it is whole, compressed if the name says so."""
    try:
        # A device or a pipe cannot be replaced, and keeps nothing to lose.
        opened = path.open("wb") if path.exists() and not path.is_file() else _replacing(path.resolve())
        with opened as file:
            if compression := _COMPRESSIONS.get(path.suffix.lower()):
                with xopen(file, "wb", threads=0, format=compression) as compressed:
                    yield compressed
            else:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write: {error.strerror}", file=str(path)) from None


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    draft = path.with_name(f".mwe-{uuid.uuid4().hex[:12]}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
