"""Files by their names: formats, compression, companions, and folders of them."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, Protocol

from mwe_common.errors import InputError, OutputError, UsageError
from mwe_common.formats import InputFormat, OutputFormat

STANDARD_STREAM = Path("-")
INPUT_FORMATS = tuple(each.value for each in InputFormat if not each.has_records)
RECORD_FORMATS = tuple(each.value for each in InputFormat if each.has_records)
OUTPUT_FORMATS = tuple(
    each.value for each in OutputFormat if each not in (OutputFormat.CSV, OutputFormat.TSV)
)
_OTHER_NAMES = {"ndjson": "jsonl", "vert": "vertical", "vrt": "vertical"}

COMPRESSIONS: dict[str, Literal["gz", "xz"]] = {".gz": "gz", ".xz": "xz"}

# By these, a reader would expect a format that we do not write. Any other, such as .out, says nothing.
_OTHER_FORMATS = {
    *("csv", "tsv", "tab", "xls", "xlsx", "xlsm", "ods", "parquet", "arrow", "feather", "avro", "orc"),
    *("json", "jsonld", "yaml", "yml", "toml", "ttl", "rdf", "sql", "db", "sqlite", "pkl", "pickle", "spacy"),
    *("xml", "html", "htm", "xhtml", "tei", "xmi", "folia", "tcf", "naf", "ccl", "xces", "svg", "png", "jpg"),
    *("pdf", "doc", "docx", "odt", "rtf", "epub", "tex", "md", "ppt", "pptx", "ipynb"),
    *("conll", "conllx", "iob", "bio", "ann", "brat"),
}
_OTHER_COMPRESSIONS = {"7z", "br", "bz2", "lz4", "lzma", "rar", "tar", "tgz", "zip", "zst"}


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def extension(path: Path) -> str:
    """A format's other extensions count as its name."""
    ending = uncompressed(path).suffix.lower().removeprefix(".")
    return _OTHER_NAMES.get(ending, ending)


def input_format(path: Path, of_standard_input: str) -> str:
    if path == STANDARD_STREAM:
        return of_standard_input
    if extension(path) in INPUT_FORMATS + RECORD_FORMATS:
        return extension(path)
    formats = ", ".join(INPUT_FORMATS + RECORD_FORMATS)
    if extension(path) in _OTHER_COMPRESSIONS:
        message = f"only .gz and .xz are decompressed; unpack it first. The input formats are {formats}"
    elif extension(path) in {*_OTHER_FORMATS, *OUTPUT_FORMATS}:
        message = (
            f".{extension(path)} is not an input format; those are {formats}. Save it as one of those,"
            " or if it is in one of them already, name that with --from"
        )
    else:
        message = (
            f"cannot tell the format from the name; give --from {'|'.join(INPUT_FORMATS + RECORD_FORMATS)}"
        )
    raise UsageError(message, file=str(path))


def output_format(output: Path, given: str | None, formats: Collection[str] = OUTPUT_FORMATS) -> str | None:
    """The given one, or else the one of `formats` that the name asks for, if any. A name must not mislead."""
    named = extension(output)
    if named in _OTHER_COMPRESSIONS:
        raise UsageError(f"only .gz and .xz are compressed, not .{named}", file=str(output))
    if given or named in formats:
        return given or named
    if named in {*_OTHER_FORMATS, *OUTPUT_FORMATS}:
        message = f".{named} is not a format of this output; name a .{', .'.join(formats)} file"
        raise UsageError(message + (", or give --format" if len(formats) > 1 else ""), file=str(output))
    return None


def model_folder_of(model: str | os.PathLike[str]) -> Path | None:
    """The folder, if it is one and not a model's name. A folder of text called `en` does not hide `en`."""
    is_path = not isinstance(model, str) or os.sep in model or "/" in model
    return Path(model) if is_path or Path(model, "model.json").is_file() else None


def companion_of(path: Path, from_format: str) -> Path | None:
    """The CoNLL-U file that supplies a parsemetsv file's lemmas and tags."""
    if from_format != "parsemetsv" or path == STANDARD_STREAM:
        return None
    endings = [f".conllu{compression}" for compression in ("", *COMPRESSIONS)]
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
            raise UsageError("the output would overwrite this input; name another file", file=str(output))


def is_special(path: Path) -> bool:
    """Whether it is a device or a pipe, which can neither be read twice nor replaced."""
    return os.path.exists(path) and not os.path.isfile(path)  # noqa: PTH110, PTH113 (these never raise)


def walk(folder: Path, formats: Collection[str], without: Path | None) -> list[Path]:
    """The files of these formats, at any depth, but for hidden ones, companions, and those in `without`."""

    def refuse(error: OSError) -> None:
        raise InputError(error.strerror or str(error), file=error.filename)

    files, seen = [], {folder.resolve(), without and without.resolve()}
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        unseen = {Path(parent, name).resolve(): name for name in sorted(folders) if not name.startswith(".")}
        folders[:] = [name for place, name in unseen.items() if place not in seen]
        seen.update(unseen)
        files += [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
    files = [file for file in files if extension(file) in formats]
    companions = {companion_of(file, extension(file)) for file in files}
    return [file for file in files if file not in companions]


def write_all(stream: Writable, data: bytes) -> None:
    """Under PYTHONUNBUFFERED, standard output may take only a part, and tell of a fault at the next write."""
    while isinstance(written := stream.write(data), int) and written < len(data):
        data = data[written:]


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write: {error.strerror}", file=str(path)) from None
