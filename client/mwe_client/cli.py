"""The `mwe-client` command."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import mwe_client
from mwe_client import ClientError, UsageError, _terminal
from mwe_client._arguments import parse_arguments
from mwe_common.files import model_folder_of

_CONNECTION = "server", "token", "retries", "models", "device", "model"


def main() -> None:
    """This is where errors become exit statuses."""
    options = vars(parse_arguments(sys.argv[1:]))
    # Collecting garbage during imports, and httpx's own command line, each take longer than a small file.
    usual_thresholds = gc.get_threshold()
    gc.set_threshold(50_000)
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    # Ending by exception tidies up a half-written output.
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, lambda number, frame: sys.exit(128 + number))
    try:
        with _connected(*(options.pop(name, None) for name in _CONNECTION)) as (client, model):
            _terminal.announce_retries()
            gc.freeze()
            gc.set_threshold(*usual_thresholds)
            if options["command"] != "models":
                _run(client, model=model, **options)
            else:
                _terminal.print_models(client.models(), as_json=options["json"])
        sys.stdout.flush()
        # Or Python would look through every module's objects for garbage as it ends.
        gc.freeze()
    except (ClientError, KeyboardInterrupt, SystemExit) as error:
        if isinstance(error, ClientError):
            print(error, file=sys.stderr)
        for note in getattr(error, "__notes__", []):
            print(note, file=sys.stderr)
        sys.exit(_status_of(error))
    except OSError as error:
        # Python flushes standard output once more as it ends, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # A reader such as `head` has all that it wants.
        if not isinstance(error, BrokenPipeError):
            sys.exit(f"{error.filename or '<stdout>'}: cannot write: {error.strerror}")


def _status_of(error: BaseException) -> int | str | None:
    match error:
        case SystemExit():
            return error.code
        case KeyboardInterrupt():
            return 128 + signal.SIGINT
    return 2 if isinstance(error, UsageError) else 1


def _run(client: "mwe_client.Client", command: str, files: list[str], output: str, **options: Any) -> None:
    def report(name: str, summary: "mwe_client.Summary") -> None:
        sys.stdout.flush()
        unit = "sentence" if options.get("text_field") is None else "record"
        _terminal.print_summary(name, summary, "candidate" if command == "marginals" else "MWE", unit)

    shown = sys.stderr.isatty() and (output != "-" or not sys.stdout.isatty())
    with _terminal.progress_bar(shown=shown) as on_progress:
        getattr(client, f"{command}_file")(files, output, on_progress=on_progress, on_file=report, **options)


@contextmanager
def _connected(
    server: str | None,
    token: str | None,
    retries: int,
    models: str | None,
    device: str | None,
    model: str | None,
) -> Iterator[tuple["mwe_client.Client", str | None]]:
    """A client, and the model's name."""
    folder = model_folder_of(model) if model else None
    if not server:
        with mwe_client.local(
            models=models, model_folders=[folder] if folder else [], device=device
        ) as client:
            yield client, folder.resolve().name if folder else model
    elif models or (folder and folder.name != model):
        raise UsageError("a remote server takes a model's name, never a folder")
    elif device:
        raise UsageError("a remote server has its own --device")
    else:
        with mwe_client.Client(server, token=token, retries=retries) as client:
            yield client, model
