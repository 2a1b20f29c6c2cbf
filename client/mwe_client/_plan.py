"""Which files a run reads and writes. Wrong usage is refused here, before any work is done."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

from mwe_client import _files
from mwe_client._drafts import journal_of
from mwe_client._errors import UsageError, refuse_unknown
from mwe_client._files import Writable
from mwe_common.results import Progress, Summary

FileName = str | os.PathLike[str]
Sources = FileName | Iterable[FileName]
Output = FileName | Writable


class FileOptions(TypedDict, total=False):
    model: str | None
    from_format: str | None
    encoding: str
    # Each line of raw text is one sentence.
    by_line: bool
    on_error: Literal["stop", "keep"]
    resume: bool
    chunk_bytes: int | None
    in_flight: int | None
    on_progress: Callable[[Progress], object] | None
    # Called with each file's name and counts, once it is done.
    on_file: Callable[[str, Summary], object] | None


class MarginalsFileOptions(FileOptions, total=False):
    min_confidence: float | None
    lexicon: FileName | None


class TagFileOptions(MarginalsFileOptions, total=False):
    to_format: str | None
    keep_mwes: bool
    confidences: bool


class SegmentFileOptions(FileOptions, total=False):
    to_format: str | None
    strategy: str


_OPTIONS = {"tag": TagFileOptions, "marginals": MarginalsFileOptions, "segment": SegmentFileOptions}
_SENT_AS_THEY_ARE = "model", "by_line", "on_error", "min_confidence", "keep_mwes", "confidences", "strategy"


class Transfer(NamedTuple):
    source: Path
    companion: Path | None
    output: Path | Writable
    # The query of each request.
    parameters: dict[str, Any]

    @property
    def is_resumable(self) -> bool:
        is_stream = self.source == _files.STANDARD_STREAM or _files.is_special(self.source)
        return isinstance(self.output, Path) and not _files.is_special(self.output) and not is_stream


def files_in(
    folder: FileName, output: FileName | None = None, *, from_format: str | None = None
) -> list[Path]:
    """The files that tagging a folder reads, given the folder that it writes."""
    folder, output = Path(folder), Path(output) if output else None
    if output and output.resolve() == folder.resolve():
        raise UsageError("results would be taken for inputs here; name another folder", file=str(output))
    wanted = [from_format] if from_format else _files.INPUT_FORMATS
    if not (files := _files.walk(folder, wanted, without=output)):
        raise UsageError(f"the folder has no file that ends in .{', .'.join(wanted)}", file=str(folder))
    if output:
        _refuse_shared(output / _place_of(file, folder) for file in files)
    return files


def _place_of(file: Path, folder: Path) -> Path:
    return _files.uncompressed(file).relative_to(folder).with_suffix("")


def _refuse_shared(outputs: Iterable[Path]) -> None:
    for output, count in Counter(outputs).most_common(1):
        if count > 1:
            raise UsageError("two inputs would both be written here; --from picks one kind", file=str(output))


@dataclass(frozen=True)
class FileRun:
    verb: str
    sources: Sources
    output: Output
    options: Mapping[str, Any]

    def __post_init__(self) -> None:
        refuse_unknown(self.options, _OPTIONS[self.verb])

    @property
    def lexicon(self) -> Path | None:
        return Path(name) if (name := self.options.get("lexicon")) else None

    def transfers(self, finds_mwes: Callable[[str], bool]) -> list[Transfer]:
        """`finds_mwes` is asked about the named model, if the outputs' names depend on it."""
        named = list(
            map(Path, [self.sources] if isinstance(self.sources, str | os.PathLike) else self.sources)
        )
        output = Path(self.output) if isinstance(self.output, str | os.PathLike) else self.output
        output = sys.stdout.buffer if output == _files.STANDARD_STREAM else output
        found = [each for path in named for each in self._files_in(path, output)]
        formats = [self._format_of(source) for source, _ in found]
        to_formats, outputs = [self.options.get("to_format")] * len(found), [output] * len(found)
        if isinstance(output, Path) and self._is_folder(output, named):
            to_formats = [self._format_in_folder(each, finds_mwes) for each in formats]
            outputs = [
                output / f"{stem}.{ending}" for (_, stem), ending in zip(found, to_formats, strict=True)
            ]
        elif isinstance(output, Path):
            # This is the graver fault, so it is named first.
            _files.refuse_to_overwrite([output], [self.lexicon, *named])
            possible = ["jsonl"] if self.verb == "marginals" else _files.OUTPUT_FORMATS
            to_formats = [_files.output_format(output, each, possible) for each in to_formats]

        query = {name: self.options.get(name) for name in _SENT_AS_THEY_ARE}
        transfers = []
        for (source, _), from_format, to_format, target in zip(
            found, formats, to_formats, outputs, strict=True
        ):
            both_formats = {"from": from_format, "to": None if self.verb == "marginals" else to_format}
            companion = _files.companion_of(source, from_format)
            transfers.append(Transfer(source, companion, target, query | both_formats))
        self._check(transfers, names_are_ours=outputs[:1] != [output])
        return transfers

    def _format_in_folder(self, from_format: str, finds_mwes: Callable[[str], bool]) -> str:
        if self.verb == "marginals":
            return "jsonl"
        model = self.options.get("model")
        is_mwe = self.verb == "tag" and (not model or finds_mwes(model))
        return self.options.get("to_format") or _files.default_output_format(from_format, finds_mwes=is_mwe)

    def _is_folder(self, output: Path, named: list[Path]) -> bool:
        is_folder = len(named) > 1 or any(map(Path.is_dir, named)) or str(self.output).endswith(("/", os.sep))
        if is_folder and output.is_file():
            raise UsageError("with several inputs, -o is a folder", file=str(output))
        return is_folder or output.is_dir()

    def _files_in(self, path: Path, output: Path | Writable) -> Iterator[tuple[Path, Path]]:
        """Each with its output's place in a folder, less the extension."""
        if path == _files.STANDARD_STREAM or not path.is_dir():
            yield path, Path(_files.uncompressed(path).stem)
            return
        folder = output if isinstance(output, Path) else None
        for file in files_in(path, folder, from_format=self.options.get("from_format")):
            yield file, _place_of(file, path)

    def _format_of(self, source: Path) -> str:
        usual = "txt" if self.verb == "segment" else "conllu"
        return self.options.get("from_format") or _files.input_format(source, usual)

    def _check(self, transfers: list[Transfer], *, names_are_ours: bool) -> None:
        resume = self.options.get("resume")
        if resume and not all(each.is_resumable for each in transfers):
            raise UsageError("--resume needs files to read, and -o")
        pairs = [(source, output) for source, _, output, _ in transfers if isinstance(output, Path)]
        _refuse_shared(output for _, output in pairs)
        for source, output in pairs if names_are_ours else ():
            # Beside a.conllu, a.cupt is more likely gold annotation than an earlier result.
            is_beside = output.exists() and output.parent.resolve() == source.parent.resolve()
            if is_beside and not (resume and journal_of(output).exists()):
                raise UsageError(
                    "this is beside its input, and would be lost; name another folder", file=str(output)
                )
        inputs = [self.lexicon, *(path for each in transfers for path in (each.source, each.companion))]
        _files.refuse_to_overwrite((output for _, output in pairs), inputs)
        for folder in {output.parent for _, output in pairs if names_are_ours}:
            with _files.writing_to(folder):
                folder.mkdir(parents=True, exist_ok=True)
