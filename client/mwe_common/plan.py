"""Which files a run reads and writes. Wrong usage is refused here, before any work is done."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from mwe_common import files
from mwe_common.choices import Verb
from mwe_common.drafts import journal_of
from mwe_common.errors import UsageError
from mwe_common.files import Writable
from mwe_common.formats import InputFormat, OutputFormat, default_output_format
from mwe_common.options import (
    FileName,
    MarginalsFileOptions,
    Output,
    SegmentFileOptions,
    Sources,
    TagFileOptions,
    refuse_unknown,
)
from mwe_common.reading import name_of
from mwe_common.requests import FileRequest, request_of

_OPTIONS = {Verb.TAG: TagFileOptions, Verb.MARGINALS: MarginalsFileOptions, Verb.SEGMENT: SegmentFileOptions}
_IN_EVERY_REQUEST = (
    *("model", "by_line", "text_field", "on_error"),
    *("min_confidence", "keep_mwes", "confidences", "strategy"),
)


class Transfer(NamedTuple):
    source: Path
    companion: Path | None
    output: Path | Writable
    # Each chunk goes in a copy of this.
    request: FileRequest

    @property
    def is_resumable(self) -> bool:
        is_stream = self.source == files.STANDARD_STREAM or files.is_special(self.source)
        return isinstance(self.output, Path) and not files.is_special(self.output) and not is_stream


def files_in(
    folder: FileName,
    output: FileName | None = None,
    *,
    from_format: str | None = None,
    text_field: str | None = None,
) -> list[Path]:
    """The files that tagging a folder reads, given the folder that it writes."""
    folder, output = Path(folder), Path(output) if output else None
    if output and output.resolve() == folder.resolve():
        raise UsageError("results would be taken for inputs here; name another folder", file=str(output))
    usual = files.INPUT_FORMATS if text_field is None else files.RECORD_FORMATS
    wanted = [from_format] if from_format else usual
    if not (found := files.walk(folder, wanted, without=output)):
        raise UsageError(f"the folder has no file that ends in .{', .'.join(wanted)}", file=str(folder))
    if output:
        _refuse_shared(output / _place_of(file, folder) for file in found)
    return found


def _place_of(file: Path, folder: Path) -> Path:
    return files.uncompressed(file).relative_to(folder).with_suffix("")


def _refuse_shared(outputs: Iterable[Path]) -> None:
    for output, count in Counter(outputs).most_common(1):
        if count > 1:
            raise UsageError("two inputs would both be written here; --from picks one kind", file=str(output))


@dataclass(frozen=True)
class FileRun:
    verb: Verb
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
        sources = [self.sources] if isinstance(self.sources, str | os.PathLike) else self.sources
        named = list(map(Path, sources))
        output = Path(self.output) if isinstance(self.output, str | os.PathLike) else self.output
        output = sys.stdout.buffer if output == files.STANDARD_STREAM else output
        is_folder = isinstance(output, Path) and self._is_folder(output, named)
        to_format = self.options.get("to_format")
        if isinstance(output, Path) and not is_folder:
            # This is the graver fault, so it is named first.
            files.refuse_to_overwrite([output], [self.lexicon, *named])
            possible = [OutputFormat.JSONL] if self.verb == Verb.MARGINALS else files.OUTPUT_FORMATS
            if any(self._format_of(path) in files.RECORD_FORMATS for path in named):
                possible = list(OutputFormat)
            to_format = files.output_format(output, to_format, possible)

        shared = {name: self.options.get(name) for name in _IN_EVERY_REQUEST} | {"verb": self.verb}
        transfers = []
        for source, stem in [each for path in named for each in self._files_in(path, output)]:
            request = request_of(shared | {"from": self._format_of(source), "to": to_format}, FileRequest)
            target = output
            if isinstance(output, Path) and is_folder:
                request = replace(request, to_format=self._format_in_folder(request, finds_mwes))
                target = output / f"{stem}.{request.to_format}"
            transfers.append(
                Transfer(source, files.companion_of(source, request.from_format), target, request)
            )
        self._check(transfers, names_are_ours=is_folder)
        return transfers

    def _format_in_folder(self, request: FileRequest, finds_mwes: Callable[[str], bool]) -> OutputFormat:
        if self.verb == Verb.MARGINALS:
            return OutputFormat.JSONL
        is_mwe = self.verb == Verb.TAG and (not request.model or finds_mwes(request.model))
        return request.to_format or default_output_format(request.from_format, finds_mwes=is_mwe)

    def _is_folder(self, output: Path, named: list[Path]) -> bool:
        is_folder = len(named) > 1 or any(map(Path.is_dir, named)) or str(self.output).endswith(("/", os.sep))
        if is_folder and output.is_file():
            raise UsageError("with several inputs, -o is a folder", file=str(output))
        if is_folder and not output.is_dir() and files.extension(output) in files.OUTPUT_FORMATS:
            message = "with several inputs, -o is a folder. For one file, redirect the standard output"
            raise UsageError(message, file=str(output))
        return is_folder or output.is_dir()

    def _files_in(self, path: Path, output: Path | Writable) -> Iterator[tuple[Path, Path]]:
        """Each with its output's place in a folder, less the extension."""
        if path == files.STANDARD_STREAM or not path.is_dir():
            yield path, Path(files.uncompressed(path).stem)
            return
        folder = output if isinstance(output, Path) else None
        wanted = {name: self.options.get(name) for name in ("from_format", "text_field")}
        for file in files_in(path, folder, **wanted):
            yield file, _place_of(file, path)

    def _format_of(self, source: Path) -> str:
        usual = InputFormat.TEXT if self.verb == Verb.SEGMENT else InputFormat.CONLLU
        return self.options.get("from_format") or files.input_format(source, usual)

    def _check(self, transfers: list[Transfer], *, names_are_ours: bool) -> None:
        for source, _, _, request in transfers:
            if fault := request.record_fault():
                raise UsageError(fault, file=name_of(source))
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
        files.refuse_to_overwrite((output for _, output in pairs), inputs)
        for folder in {output.parent for _, output in pairs if names_are_ours}:
            with files.writing_to(folder):
                folder.mkdir(parents=True, exist_ok=True)
