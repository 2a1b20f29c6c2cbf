"""Streaming files through a server: several chunks in flight, of one file or many, and replies in order."""

import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import chain, islice, tee
from pathlib import Path

from mwe_client import _calls, _files
from mwe_client._calls import TaggedChunk
from mwe_client._chunks import name_of, read_chunks, read_pieces, read_utf8, read_whole
from mwe_client._drafts import Draft, Note, ResumeError
from mwe_client._endpoint import Call
from mwe_client._errors import ClientError, InputError, ServerError
from mwe_client._plan import FileRun, Transfer
from mwe_client._sending import Sender, Submit, choose_model
from mwe_common.cutting import Chunk, Cutter, Joiner, Piece
from mwe_common.results import ModelInfo, Progress, Summary

Query = dict[str, object]

# So that no worker waits while its next chunk travels, even with a second replica.
_CHUNKS_A_WORKER, _MOST_IN_FLIGHT = 2, 64
_CHECKED_BYTES = 2**21
# A journal counts chunks, so it holds only as long as they are cut at the same places.
_CUTTING_VERSION = 2
_ADVICE = "What was done is kept: run again with --resume to go on."
_ADVICE_ON_BAD_INPUT = "What was done is kept: --resume --on-error keep goes on past a bad sentence."


@dataclass(eq=False)
class _File:
    transfer: Transfer
    joiner: Joiner
    draft: Draft | None = None
    summary: Summary = field(default_factory=Summary)


def stream(run: FileRun, submit: Submit) -> Summary:
    return _Stream(run, submit).run()


class _Stream:
    def __init__(self, run: FileRun, submit: Submit) -> None:
        self._run, self._options, self._submit = run, run.options, submit
        self._chunking = run.options.get("encoding", "utf-8"), run.options.get("chunk_bytes")
        self._workers, self._sender = 1, Sender(submit)
        # What is to be done, in order, as each reply comes or each file ends.
        self._steps: deque[Callable[[], None]] = deque()
        self._drafts: list[Draft] = []
        self._joiner, self._total = Joiner(), Summary()

    def run(self) -> Summary:
        transfers = self._run.transfers(self._finds_mwes)
        self._lexicon = read_whole(self._run.lexicon) if self._run.lexicon else b""
        self._progress = Progress("", 0, 0, _size_of(transfers))
        try:
            for waits in self._sending(transfers):
                in_flight = self._options.get("in_flight") or min(
                    _CHUNKS_A_WORKER * self._workers + 1, _MOST_IN_FLIGHT
                )
                while len(self._steps) >= (1 if waits else in_flight):
                    self._steps.popleft()()
        except BaseException as error:
            if sum(draft.close() for draft in self._drafts) and not isinstance(error, ResumeError):
                is_in_sentence = isinstance(error, InputError) and error.code and error.line
                error.add_note(_ADVICE_ON_BAD_INPUT if is_in_sentence else _ADVICE)
            raise
        for draft in self._drafts:
            draft.forget()
        return self._total

    def _sending(self, transfers: list[Transfer]) -> Iterator[bool]:
        """It pauses after adding a step, and says whether it must wait for all of them to be done."""
        try:
            for transfer in transfers:
                yield from self._sending_file(transfer)
        except ClientError:
            # All that comes before the fault is still written, and an earlier fault is the one to report.
            yield True
            raise
        yield True

    def _sending_file(self, transfer: Transfer) -> Iterator[bool]:
        source, companion, output, parameters = transfer
        file, done = _File(transfer, self._joiner), 0
        if isinstance(output, Path):
            done = self._open(file, output)
        names = {None: name_of(source), "companion": str(companion), "lexicon": str(self._run.lexicon)}
        if file.draft and file.draft.is_whole:
            self._advance(file, source.stat().st_size, 0)
        else:
            cutter = Cutter(parameters["from"], bool(parameters["by_line"]))
            chunks, query_of = self._chunks_and_query(file, cutter)
            for chunk in islice(chunks, done):
                self._advance(file, len(chunk.text.data), 0)

            def call_of(chunk: Chunk) -> Call[TaggedChunk]:
                return _calls.send_chunk(self._run.verb, chunk, query_of(chunk), self._lexicon, names)

            for chunk in chunks:
                reply = self._sender.send(chunk, cutter, call_of)
                self._steps.append(partial(self._write, file, len(chunk.text.data), reply))
                yield False
        self._steps.append(partial(self._finish, file))

    def _chunks_and_query(
        self, file: _File, cutter: Cutter
    ) -> tuple[Iterator[Chunk], Callable[[Chunk], Query]]:
        """With no model named, one is chosen for the whole file, whatever the size of its chunks."""
        (source, companion, _, parameters), (encoding, size) = file.transfer, self._chunking
        blocks = read_utf8(source, encoding)
        chunks_of = partial(
            read_chunks, source, cutter=cutter, size=size, companion=companion, encoding=encoding
        )
        if parameters["model"] or self._run.verb == "segment" or parameters["from"] == "dag":
            return chunks_of(blocks), lambda chunk: parameters

        def choose(samples: Iterable[Piece]) -> Query:
            call_of = partial(_calls.choose, parameters=parameters, name=name_of(source))
            model = file.summary.model or choose_model(samples, cutter, call_of, self._submit)
            return parameters | {"model": model, "chosen": True}

        blocks, sampled_blocks = tee(blocks)
        later_samples = read_pieces(source, sampled_blocks, cutter)
        samples = list(islice(later_samples, 2))
        if len(samples) > 1:
            query = choose(chain(samples, later_samples))
            return chunks_of(blocks), lambda chunk: query
        # A request that has the whole file chooses for itself, so small files need not wait for each other.
        for_parts = cache(partial(choose, samples))
        return chunks_of(blocks), lambda chunk: parameters if chunk.text == samples[0] else for_parts()

    def _open(self, file: _File, output: Path) -> int:
        """Returns how many chunks an earlier run has done."""
        file.draft = Draft(output, self._identity(file.transfer) if file.transfer.is_resumable else None)
        self._drafts.append(file.draft)
        notes = file.draft.open(resume=self._options.get("resume", False))
        file.joiner = Joiner(notes[-1]["header"].encode() if notes else b"")
        file.summary = sum((Summary.from_json(note["summary"]) for note in notes), Summary())
        # To name the model that was chosen changes nothing, unless that left sentences unannotated.
        same_models = [] if file.summary.unannotated else [file.summary.model]
        if notes and file.transfer.parameters["model"] not in [notes[-1]["named"], *same_models]:
            raise ResumeError.of("the model", output)
        for name, checksum in file.summary.checksums.items():
            if name not in self._models or self._models[name].checksum != checksum:
                raise ResumeError.of(f"the model {name}", output)
        return len(notes)

    def _identity(self, transfer: Transfer) -> Note:
        """All that the output depends on, but the model. `on_error` changes nothing done so far."""
        given = (transfer.parameters | {"model": None, "on_error": None}).items()
        chosen = {name: value for name, value in given if value is not None and value is not False}
        return {
            "input": _checksum(transfer.source),
            "companion file": transfer.companion and _checksum(transfer.companion),
            "lexicon": zlib.crc32(self._lexicon),
            "choice of options": [self._run.verb, *self._chunking, chosen],
            "way of cutting files": _CUTTING_VERSION,
        }

    def _write(self, file: _File, size: int, reply: Callable[[], TaggedChunk]) -> None:
        data, summary, self._workers = reply()
        for name, checksum in summary.checksums.items():
            if file.summary.checksums.get(name, checksum) != checksum:
                raise ServerError(f"the server's model {name} changed in the middle of the file")
        data = file.joiner.join(data)
        if file.draft:
            named, header = file.transfer.parameters["model"], file.joiner.header.decode()
            file.draft.write(data, {"summary": summary.to_json(), "named": named, "header": header})
        elif not isinstance(file.transfer.output, Path):
            _files.write_all(file.transfer.output, data)
        file.summary += summary
        self._advance(file, size, summary.words)

    def _finish(self, file: _File) -> None:
        if file.draft:
            file.draft.finish()
        self._total += file.summary
        if on_file := self._options.get("on_file"):
            on_file(name_of(file.transfer.source), file.summary)

    def _advance(self, file: _File, size: int, words: int) -> None:
        _, words_before, size_before, total = self._progress
        self._progress = Progress(
            name_of(file.transfer.source), words_before + words, size_before + size, total
        )
        if on_progress := self._options.get("on_progress"):
            on_progress(self._progress)

    @cached_property
    def _models(self) -> dict[str, ModelInfo]:
        return {model.name: model for model in self._submit(_calls.models()).result()}

    def _finds_mwes(self, name: str) -> bool:
        return name not in self._models or self._models[name].task == "mwe"


def _size_of(transfers: list[Transfer]) -> int | None:
    sources = [transfer.source for transfer in transfers]
    with suppress(OSError):
        if all(source.is_file() and _files.uncompressed(source) == source for source in sources):
            return sum(source.stat().st_size for source in sources)
    return None


def _checksum(path: Path) -> list[int]:
    size = crc = 0
    try:
        with path.open("rb") as file:
            while block := file.read(_CHECKED_BYTES):
                size, crc = size + len(block), zlib.crc32(block, crc)
    except OSError as error:
        raise InputError(error.strerror or str(error), file=str(path)) from None
    return [size, crc]
