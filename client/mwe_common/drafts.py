"""Writing an output so that nothing is lost: it takes its name only once it is whole, and it can be resumed.

Beside the output lie a hidden draft and its *journal*. The journal's first line identifies the run. Each
further line records one write to the draft, with a checksum, so after a crash the two agree up to some line.
"""

import io
import json
import os
import stat
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import IO, Any, Self

from xopen import xopen

from mwe_common.errors import InputError, OutputError
from mwe_common.files import COMPRESSIONS, is_special, writing_to

if sys.platform != "win32":
    import fcntl

Note = Mapping[str, Any]

_OWNER_MAY_WRITE = stat.S_IRUSR | stat.S_IWUSR
_WHOLE = b"whole\n"


class ResumeError(InputError):
    @classmethod
    def of(cls, changed: str, output: Path) -> Self:
        message = (
            f"cannot resume: {changed} has changed. Leave out --resume to start again, or for this file"
            f" alone delete {journal_of(output).name} beside it"
        )
        return cls(message, file=str(output))


def journal_of(output: Path) -> Path:
    """Its name is short enough for any file system."""
    output = output.resolve()
    return output.with_name(f".{output.name[:40]}.{zlib.crc32(os.fsencode(output.name)):08x}.journal")


class Draft:
    """Without an `identity` it cannot be resumed, and a failure leaves nothing."""

    def __init__(self, output: Path, identity: Note | None = None) -> None:
        self._name, self._identity = output, identity
        # A device or a pipe cannot be replaced, and keeps nothing to lose.
        self._is_direct = is_special(output)
        self._output, self._journal_path = output.resolve(), journal_of(output)
        self._path = output if self._is_direct else self._journal_path.with_suffix(".part")
        self._files = ExitStack()
        self._file: IO[bytes] | None = None
        self._is_locked = self._has_progress = self.is_whole = False

    def open(self, *, resume: bool = False) -> list[Note]:
        """The notes of the writes that an earlier run has done already."""
        with writing_to(self._name):
            if self._is_direct:
                self._file = self._files.enter_context(self._path.open("wb"))
                return []
            self._journal = self._files.enter_context(self._journal_path.open("a+b"))
            self._lock()
            self._take_mode(self._journal_path, _OWNER_MAY_WRITE)
            notes, size = self._recover() if resume else ([], 0)
            self._has_progress = bool(notes)
            if notes and not self.is_whole:
                self._file = self._files.enter_context(self._path.open("ab"))
                self._file.truncate(size)
            return notes

    def write(self, data: bytes, note: Note | None = None) -> None:
        if compression := COMPRESSIONS.get(self._name.suffix.lower()):
            # Both formats may be a series of streams. One for each write gives the same bytes after a break.
            with xopen(buffer := io.BytesIO(), "wb", threads=0, format=compression) as compressed:
                compressed.write(data)
            data = buffer.getvalue()
        with writing_to(self._name):
            file = self._file or self._begin()
            file.write(data)
            file.flush()
            if self._identity:
                self._record({"bytes": len(data), "crc": zlib.crc32(data), "note": note})
                self._has_progress = True

    def finish(self) -> None:
        """The journal stays until `forget`, for a run of several files."""
        with writing_to(self._name):
            if self._file:
                self._file.close()
            if self._file and not self._is_direct:
                self._take_mode(self._path, 0)
                self._journal.write(_WHOLE)
                self._journal.flush()
                self._path.replace(self._output)
            self._files.close()

    def forget(self) -> None:
        if self._is_locked:
            self._journal_path.unlink(missing_ok=True)

    def close(self) -> bool:
        """After a failure. Returns whether this run leaves anything to resume."""
        with suppress(OSError):
            has_begun = self._file is not None
            if (
                self._is_locked
                and not self._has_progress
                and (has_begun or not self._journal_path.stat().st_size)
            ):
                self._path.unlink(missing_ok=True)
                self.forget()
        with suppress(OSError):
            self._files.close()
        return self._has_progress

    def _begin(self) -> IO[bytes]:
        """An earlier run's work goes only now, so that a run which fails at once costs nothing."""
        self._path.unlink(missing_ok=True)
        self._file = self._files.enter_context(self._path.open("xb"))
        self._take_mode(self._path, _OWNER_MAY_WRITE)
        self._journal.truncate(0)
        self._record(self._identity)
        return self._file

    def _lock(self) -> None:
        # Some network file systems have no locks.
        with suppress(OSError):
            try:
                if sys.platform != "win32":
                    fcntl.flock(self._journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise OutputError("another run is writing this", file=str(self._name)) from None
        self._is_locked = True

    def _take_mode(self, path: Path, further_bits: int) -> None:
        """A private file stays private."""
        with suppress(OSError):
            path.chmod(stat.S_IMODE(self._output.stat().st_mode) | further_bits)

    def _record(self, entry: Note | None) -> None:
        self._journal.write(json.dumps(entry).encode() + b"\n")
        self._journal.flush()

    def _recover(self) -> tuple[list[Note], int]:
        """The notes of the writes that are there as the journal has them, and their size."""
        self._journal.seek(0)
        lines = self._journal.readlines()
        was_renamed = lines[-1:] == [_WHOLE] and not self._path.exists()
        entries = list(_entries(lines))
        if len(entries) < 2:
            return [], 0
        assert self._identity
        for what, value in self._identity.items():
            if (entries[0] or {}).get(what) != value:
                raise ResumeError.of(f"the {what}", self._name)
        with suppress(FileNotFoundError), (self._output if was_renamed else self._path).open("rb") as file:
            sound = list(
                takewhile(lambda each: zlib.crc32(file.read(each["bytes"])) == each["crc"], entries[1:])
            )
            self.is_whole = was_renamed and len(sound) == len(entries) - 1 and not file.read(1)
            if not was_renamed:
                self._journal.truncate(sum(map(len, lines[: 1 + len(sound)])))
            if self.is_whole or not was_renamed:
                return [each["note"] for each in sound], sum(each["bytes"] for each in sound)
        return [], 0


@contextmanager
def writing(output: Path) -> Iterator[Draft]:
    draft = Draft(output)
    try:
        draft.open()
        yield draft
        draft.finish()
    finally:
        draft.close()


def _entries(lines: list[bytes]) -> Iterator[Any]:
    """Up to the first line that was not written in full."""
    with suppress(ValueError):
        yield from (json.loads(line) for line in lines if line.endswith(b"\n"))
