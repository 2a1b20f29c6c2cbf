"""Streaming files through a tagger: several chunks in flight, of one file or many, and results in order."""

import dataclasses
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import chain, islice, tee
from pathlib import Path

import msgspec
from msgspec.structs import replace

from mwe_common import files, vertical
from mwe_common.choices import OnError, Verb
from mwe_common.cutting import Chunk, Joiner, Piece, blocks_with_lf
from mwe_common.drafts import Draft, Note, ResumeError
from mwe_common.errors import InputError, ModelError, ServerError, TaggerError
from mwe_common.formats import InputFormat, OutputFormat
from mwe_common.plan import FileRun, Transfer
from mwe_common.reading import checksum_of, name_of, read_chunks, read_pieces, read_utf8, read_whole
from mwe_common.requests import FileRequest
from mwe_common.results import ModelInfo, Progress, Summary
from mwe_common.sending import Sender, TaggedChunk, Tagging, choose_model

# So that no worker waits while its next chunk travels, even with a second replica.
_CHUNKS_A_WORKER, _MOST_IN_FLIGHT = 2, 64
# A journal counts chunks, so it holds only as long as they are cut at the same places.
_CUTTING_VERSION = 2
_ADVICE = "What was done is kept: run again with --resume to go on."
_ADVICE_ON_BAD_INPUT = "What was done is kept: --resume --on-error keep goes on past a bad sentence."


@dataclass(eq=False)
class _File:
    transfer: Transfer
    joiner: Joiner
    # The user's name for each part of a request, in which the main one is empty.
    names: dict[str, str]
    draft: Draft | None = None
    summary: Summary = field(default_factory=Summary)
    # In the vertical format, a file is a document, which its first and last writes open and close.
    has_begun: bool = False
    is_closed: bool = False

    def write(self, data: bytes, summary: Summary, **more: object) -> None:
        source, _, output, request = self.transfer
        if request.to_format == OutputFormat.VERTICAL and not self.has_begun:
            data = vertical.start_tag("doc", name_of(source)).encode() + data
        self.has_begun = True
        if self.draft:
            note = {"summary": msgspec.to_builtins(summary), "named": request.model}
            self.draft.write(data, note | {"header": self.joiner.header.decode()} | more)
        elif not isinstance(output, Path):
            files.write_all(output, data)

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        try:
            yield
        except (InputError, ModelError) as error:
            error.file = self.names.get(error.file or "", error.file)
            raise


def stream(run: FileRun, tagging: Tagging) -> Summary:
    return _Stream(run, tagging).run()


class _Stream:
    def __init__(self, run: FileRun, tagging: Tagging) -> None:
        self._run, self._options, self._tagging = run, run.options, tagging
        self._encoding, self._chunk_bytes = (
            run.options.get("encoding", "utf-8"),
            run.options.get("chunk_bytes"),
        )
        self._workers, self._sender, self._advice = 1, Sender(tagging), _ADVICE
        # What is to be done, in order, as each result comes or each file ends.
        self._steps: deque[Callable[[], None]] = deque()
        self._drafts: list[Draft] = []
        self._joiner, self._total = Joiner(), Summary()

    def run(self) -> Summary:
        transfers = self._run.transfers(self._finds_mwes)
        self._lexicon = read_whole(self._run.lexicon) if self._run.lexicon else b""
        self._progress = Progress("", 0, 0, _size_of(transfers))
        try:
            try:
                for transfer in transfers:
                    self._send_file(transfer)
            except TaggerError:
                # All that comes before the fault is still written, and an earlier fault is the one to report.
                self._take_steps(down_to=0)
                raise
            self._take_steps(down_to=0)
        except BaseException as error:
            has_progress = [draft.close() for draft in self._drafts]
            if any(has_progress) and not isinstance(error, ResumeError):
                error.add_note(self._advice)
            raise
        for draft in self._drafts:
            draft.forget()
        return self._total

    def _take_steps(self, down_to: int) -> None:
        try:
            while len(self._steps) > down_to:
                self._steps.popleft()()
        except BaseException:
            # Nothing may be written after a gap.
            self._steps.clear()
            raise

    def _send_file(self, transfer: Transfer) -> None:
        source, companion, output, request = transfer
        names = {"": name_of(source), "companion": str(companion), "lexicon": str(self._run.lexicon)}
        # Tables that go to one stream share their line of column names.
        joiner = request.cutter.joiner()
        file = _File(transfer, self._joiner if type(joiner) is Joiner else joiner, names)
        chunks_done = self._open(file, output) if isinstance(output, Path) else 0
        if file.draft and file.draft.is_whole:
            self._advance(file, source.stat().st_size, 0)
        else:
            with file.naming_errors():
                chunks, request_of = self._chunks_and_requests(file)
            for chunk in islice(chunks, chunks_done):
                self._advance(file, len(chunk.text.data), 0)
            for chunk in chunks:
                with file.naming_errors():
                    wait = self._sender.send(chunk, request.cutter, request_of)
                self._steps.append(partial(self._write, file, len(chunk.text.data), wait))
                usual = min(_CHUNKS_A_WORKER * self._workers + 1, _MOST_IN_FLIGHT)
                self._take_steps(down_to=(self._options.get("in_flight") or usual) - 1)
        self._steps.append(partial(self._finish, file))

    def _chunks_and_requests(self, file: _File) -> tuple[Iterator[Chunk], Callable[[Chunk], FileRequest]]:
        """With no model named, one is chosen for the whole file, whatever the size of its chunks."""
        source, companion, _, request = file.transfer
        request = replace(request, lexicon=self._lexicon)
        blocks = read_utf8(source, self._encoding, keeps_bom=request.from_format.has_records)
        blocks = blocks_with_lf(blocks) if request.from_format == InputFormat.TEXT else blocks

        def chunks_of(blocks: Iterable[bytes]) -> Iterator[Chunk]:
            return read_chunks(source, blocks, request.cutter, self._chunk_bytes, companion, self._encoding)

        def with_choice(samples: Iterable[Piece]) -> FileRequest:
            model = file.summary.model or choose_model(samples, request, self._tagging)
            return replace(request, model=model, chosen=True)

        if request.model or request.verb == Verb.SEGMENT or request.from_format == InputFormat.DAG:
            return chunks_of(blocks), lambda chunk: replace(request, chunk=chunk)
        blocks, sampled_blocks = tee(blocks)
        later_samples = read_pieces(source, sampled_blocks, request.cutter)
        samples = list(islice(later_samples, 2))
        if len(samples) > 1:
            chosen = with_choice(chain(samples, later_samples))
            return chunks_of(blocks), lambda chunk: replace(chosen, chunk=chunk)
        # A request that has the whole file chooses for itself, so small files need not wait for each other.
        for_part = cache(partial(with_choice, samples))
        return chunks_of(blocks), lambda chunk: replace(
            request if chunk.text == samples[0] else for_part(), chunk=chunk
        )

    def _open(self, file: _File, output: Path) -> int:
        """Returns how many chunks an earlier run has done."""
        file.draft = Draft(output, self._identity(file.transfer) if file.transfer.is_resumable else None)
        self._drafts.append(file.draft)
        notes = file.draft.open(resume=self._options.get("resume", False))
        file.joiner = file.transfer.request.cutter.joiner(notes[-1]["header"].encode() if notes else b"")
        file.has_begun, file.is_closed = bool(notes), any(note.get("closes") for note in notes)
        file.summary = sum((msgspec.convert(note["summary"], Summary) for note in notes), Summary())
        # To name the model that was chosen changes nothing, unless that left sentences unannotated.
        same_models = [] if file.summary.unannotated else [file.summary.model]
        if notes and file.transfer.request.model not in [notes[-1]["named"], *same_models]:
            raise ResumeError.of("the model", output)
        for name, checksum in file.summary.checksums.items():
            if name not in self._models or self._models[name].checksum != checksum:
                raise ResumeError.of(f"the model {name}", output)
        return len(notes)

    def _identity(self, transfer: Transfer) -> Note:
        """All that the output depends on, but the model. `on_error` changes nothing done so far."""
        query = replace(transfer.request, model=None, on_error=OnError.STOP).query()
        return {
            "input": checksum_of(transfer.source),
            "companion file": transfer.companion and checksum_of(transfer.companion),
            "lexicon": zlib.crc32(self._lexicon),
            "way of cutting files": _CUTTING_VERSION,
            "choice of options": [self._run.verb, self._encoding, self._chunk_bytes, query],
        }

    def _write(self, file: _File, size: int, wait: Callable[[], TaggedChunk]) -> None:
        try:
            with file.naming_errors():
                data, summary, self._workers = wait()
        except InputError as error:
            if error.line and file.transfer.request.on_error == OnError.STOP:
                self._advice = _ADVICE_ON_BAD_INPUT
            raise
        for name, checksum in summary.checksums.items():
            if file.summary.checksums.get(name, checksum) != checksum:
                raise ServerError(f"the server's model {name} changed in the middle of the file")
        faults = [dataclasses.replace(fault, file=file.names[fault.file]) for fault in summary.faults]
        summary = dataclasses.replace(summary, faults=faults)
        file.write(file.joiner.join(data), summary)
        file.summary += summary
        self._advance(file, size, summary.words)

    def _finish(self, file: _File) -> None:
        if file.transfer.request.to_format == OutputFormat.VERTICAL and not file.is_closed:
            file.write(b"</doc>\n", Summary(), closes=True)
        if file.draft:
            file.draft.finish()
        self._total += file.summary
        if on_file := self._options.get("on_file"):
            on_file(file.names[""], file.summary)

    def _advance(self, file: _File, size: int, words: int) -> None:
        _, words_before, size_before, total = self._progress
        self._progress = Progress(file.names[""], words_before + words, size_before + size, total)
        if on_progress := self._options.get("on_progress"):
            on_progress(self._progress)

    @cached_property
    def _models(self) -> dict[str, ModelInfo]:
        return {model.name: model for model in self._tagging.models()}

    def _finds_mwes(self, name: str) -> bool:
        return name not in self._models or self._models[name].task == "mwe"


def _size_of(transfers: list[Transfer]) -> int | None:
    sources = [transfer.source for transfer in transfers]
    with suppress(OSError):
        if all(source.is_file() and files.uncompressed(source) == source for source in sources):
            return sum(source.stat().st_size for source in sources)
    return None
