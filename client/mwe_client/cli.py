"""The `mwe-client` command."""

import gc
import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from inspect import signature
from pathlib import Path
from typing import Annotated, Any

import typer

import mwe_client
from mwe_client import ClientError, Summary, UsageError, _terminal, local
from mwe_client._errors import RETRIES
from mwe_client._options import (
    ByLine,
    ChunkBytes,
    Device,
    Encoding,
    Files,
    From,
    Handling,
    InFlight,
    Lexicon,
    MinConfidence,
    Model,
    Models,
    OnError,
    Output,
    Resume,
    Retries,
    Server,
    Strategy,
    To,
    Token,
    Version,
)

app = typer.Typer(
    help="Find verbal multiword expressions (MWEs), and tag Polish, through an mwe-tagger server.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def main(version: Version = False) -> None:
    # Collecting garbage during imports, and httpx's own command line, each take longer than a small file.
    gc.set_threshold(50_000)
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


@app.command()
def tag(
    files: Files,
    model: Model = None,
    output: Output = "-",
    to_format: To = None,
    from_format: From = None,
    encoding: Encoding = "utf-8",
    by_line: ByLine = False,
    min_confidence: MinConfidence = None,
    lexicon: Lexicon = None,
    keep_mwes: Annotated[
        bool, typer.Option("--keep-mwes", help="Keep the MWEs that the file has, and add only new ones.")
    ] = False,
    confidences: Annotated[
        bool, typer.Option("--confidences", help="Write each new MWE's confidence in a comment.")
    ] = False,
    resume: Resume = False,
    on_error: OnError = Handling.stop,
    retries: Retries = RETRIES,
    in_flight: InFlight = None,
    chunk_bytes: ChunkBytes = None,
    server: Server = None,
    token: Token = None,
    models: Models = None,
    device: Device = None,
) -> None:
    """Find the MWEs of each file; or with -m pl-morph, its Polish words, tags and lemmas."""
    _run("tag_file", "MWE", **locals())


@app.command()
def segment(
    files: Files,
    model: Annotated[
        str | None,
        typer.Option("--model", "-m", help="A model's name, or its folder.", show_default="pl-morph"),
    ] = None,
    output: Output = "-",
    strategy: Annotated[Strategy, typer.Option(help="The model, or a baseline.")] = Strategy.crf,
    to_format: To = None,
    from_format: From = None,
    encoding: Encoding = "utf-8",
    by_line: ByLine = False,
    resume: Resume = False,
    on_error: OnError = Handling.stop,
    retries: Retries = RETRIES,
    in_flight: InFlight = None,
    chunk_bytes: ChunkBytes = None,
    server: Server = None,
    token: Token = None,
    models: Models = None,
) -> None:
    """Split Polish text, or DAGs, into sentences and segments."""
    _run("segment_file", "", **locals())


@app.command()
def marginals(
    files: Files,
    model: Model = None,
    output: Output = "-",
    from_format: From = None,
    encoding: Encoding = "utf-8",
    by_line: ByLine = False,
    min_confidence: MinConfidence = None,
    lexicon: Lexicon = None,
    resume: Resume = False,
    on_error: OnError = Handling.stop,
    retries: Retries = RETRIES,
    in_flight: InFlight = None,
    chunk_bytes: ChunkBytes = None,
    server: Server = None,
    token: Token = None,
    models: Models = None,
    device: Device = None,
) -> None:
    """Give the probabilities of words and candidate MWEs, or of segments and readings, as JSON lines."""
    _run("marginals_file", "candidate", **locals())


@app.command("models")
def list_models(
    as_json: Annotated[bool, typer.Option("--json", help="Print all that is known of each.")] = False,
    server: Server = None,
    token: Token = None,
    models: Models = None,
) -> None:
    """List the server's models."""
    with _connected(server, token, models) as (client, _):
        if as_json:
            print(json.dumps({"models": list(map(asdict, client.models()))}, indent=2))
        else:
            _terminal.print_models(client.models())


def _run(verb: str, found: str, /, files: list[Path], output: str, **options: Any) -> None:
    """The options that are not about the connection are the verb's, by the same names."""

    def report(name: str, summary: Summary) -> None:
        sys.stdout.flush()
        _terminal.print_summary(name, summary, found)

    connection = {name: options.pop(name, None) for name in signature(_connected).parameters}
    shown = sys.stderr.isatty() and (output != "-" or not sys.stdout.isatty())
    with _connected(**connection) as (client, model), _terminal.progress_bar(shown=shown) as on_progress:
        getattr(client, verb)(files, output, model=model, on_progress=on_progress, on_file=report, **options)


@contextmanager
def _connected(
    server: str | None,
    token: str | None,
    models: Path | None,
    model: str | None = None,
    device: str | None = None,
    retries: int = RETRIES,
) -> Iterator[tuple["mwe_client.Client", str | None]]:
    """A client and the model's name. This is where errors become exit statuses."""
    # A folder of text that happens to be called `en` does not hide the model `en`.
    is_path = model is not None and (os.sep in model or "/" in model)
    if server and (is_path or models):
        raise typer.BadParameter("a remote server takes a model's name, never a folder")
    if server and device:
        raise typer.BadParameter("a remote server has its own --device")
    folder = (
        Path(model) if model and not server and (is_path or Path(model, "model.json").is_file()) else None
    )
    # Ending by exception tidies up a half-written output.
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, lambda number, frame: sys.exit(128 + number))
    try:
        with (
            mwe_client.Client(server, token=token, retries=retries)
            if server
            else local(models=models, model_folders=[folder] if folder else [], device=device) as client
        ):
            _terminal.announce_retries()
            yield client, folder.resolve().name if folder else model
        sys.stdout.flush()
    except ClientError as error:
        print(error, *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None
    except (KeyboardInterrupt, SystemExit) as ending:
        for note in getattr(ending, "__notes__", ()):
            print(note, file=sys.stderr)
        raise
    except OSError as error:
        # Python flushes standard output once more as it ends, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # A reader such as `head` has all that it wants.
        if not isinstance(error, BrokenPipeError):
            print(f"{error.filename or '<stdout>'}: cannot write: {error.strerror}", file=sys.stderr)
            raise typer.Exit(1) from None
