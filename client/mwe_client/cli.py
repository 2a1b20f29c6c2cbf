"""The `mwe-client` command."""

import json
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from mwe_client import Client, ClientError, FileOptions, InputError, Summary, _files, _terminal, local
from mwe_client._chunks import CHUNK_BYTES, Joiner, name_of

app = typer.Typer(
    help="Find verbal multiword expressions (MWEs), and tag Polish, through an mwe-tagger server.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

InputFormat = StrEnum("InputFormat", _files.INPUT_FORMATS)  # type: ignore[misc]
OutputFormat = StrEnum("OutputFormat", _files.OUTPUT_FORMATS)  # type: ignore[misc]

Files = Annotated[
    list[Path], typer.Argument(help="CoNLL-U, cupt, parsemetsv, DAG or text; - is standard input.")
]
Model = Annotated[
    str | None,
    typer.Option(
        "--model", "-m", help="A model's name, or its folder.", show_default="the one that fits the text"
    ),
]
Output = Annotated[
    str | None,
    typer.Option(
        "--output", "-o", help="A file, or with several inputs a folder.", show_default="standard output"
    ),
]
From = Annotated[
    InputFormat | None, typer.Option("--from", help="The input's format.", show_default="by extension")
]
Encoding = Annotated[str, typer.Option(help="The input's encoding.")]
Server = Annotated[
    str | None, typer.Option(envvar="MWE_SERVER", help="Its URL.", show_default="a private one")
]
Models = Annotated[Path | None, typer.Option(help="A folder of models, for the private server.")]
DeviceName = StrEnum("DeviceName", ["auto", "cpu", "cuda"])
Device = Annotated[
    DeviceName | None, typer.Option(help="Where the private server runs a neural model.", show_default="auto")
]
ChunkBytes = Annotated[int, typer.Option(min=1, help="About how much one request carries.")]


To = Annotated[
    OutputFormat | None,
    typer.Option("--format", help="The output's format.", show_default="by -o's extension"),
]
ByLine = Annotated[bool, typer.Option("--by-line", help="Each line of raw text is one sentence.")]
MinConfidence = Annotated[
    float | None,
    typer.Option(
        min=0, max=1, help="Keep only MWEs this probable.", show_default="the model's own threshold"
    ),
]
Lexicon = Annotated[
    Path | None, typer.Option(help="Further expressions to find: on each line lemmas, a tab and a category.")
]
Strategy = StrEnum("Strategy", ["crf", "shortest", "longest", "frequency"])


@app.command()
def tag(
    files: Files,
    model: Model = None,
    output: Output = None,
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
    server: Server = None,
    models: Models = None,
    device: Device = None,
    chunk_bytes: ChunkBytes = CHUNK_BYTES,
) -> None:
    """Find the MWEs of each file; or with -m pl-morph, its Polish words, tags and lemmas."""
    with _connected(server, models, model, device) as (client, name):
        finds_mwes = not (output and name) or all(
            each.task == "mwe" for each in client.models() if each.name == name
        )
        targets = _targets(files, output, from_format, to_format, lexicon, finds_mwes=finds_mwes)
        options = FileOptions(
            model=name, from_format=from_format, encoding=encoding, by_line=by_line, chunk_bytes=chunk_bytes
        )
        options |= FileOptions(min_confidence=min_confidence, lexicon=lexicon)
        verb = partial(client.tag_file, to_format=to_format, keep_mwes=keep_mwes, confidences=confidences)
        _run(partial(verb, **options), files, targets, "MWE")


@app.command()
def segment(
    files: Files,
    model: Annotated[
        str | None,
        typer.Option("--model", "-m", help="A model's name, or its folder.", show_default="pl-morph"),
    ] = None,
    output: Output = None,
    strategy: Annotated[Strategy, typer.Option(help="The model, or a baseline.")] = Strategy.crf,
    to_format: To = None,
    from_format: From = None,
    encoding: Encoding = "utf-8",
    by_line: ByLine = False,
    server: Server = None,
    models: Models = None,
    chunk_bytes: ChunkBytes = CHUNK_BYTES,
) -> None:
    """Split Polish text, or DAGs, into sentences and segments."""
    with _connected(server, models, model) as (client, name):
        targets = _targets(files, output, from_format, to_format, finds_mwes=False)
        options = FileOptions(
            model=name, from_format=from_format, encoding=encoding, by_line=by_line, chunk_bytes=chunk_bytes
        )
        _run(
            partial(client.segment_file, to_format=to_format, strategy=strategy, **options),
            files,
            targets,
            "",
        )


@app.command()
def marginals(
    files: Files,
    model: Model = None,
    output: Output = None,
    from_format: From = None,
    encoding: Encoding = "utf-8",
    by_line: ByLine = False,
    min_confidence: MinConfidence = None,
    lexicon: Lexicon = None,
    server: Server = None,
    models: Models = None,
    device: Device = None,
    chunk_bytes: ChunkBytes = CHUNK_BYTES,
) -> None:
    """Give the probabilities of words and candidate MWEs, or of segments and readings, as JSON lines."""
    with _connected(server, models, model, device) as (client, name):
        targets = _targets(files, output, from_format, "jsonl", lexicon, finds_mwes=True)
        options = FileOptions(
            model=name, from_format=from_format, encoding=encoding, by_line=by_line, chunk_bytes=chunk_bytes
        )
        options |= FileOptions(min_confidence=min_confidence, lexicon=lexicon)
        _run(partial(client.marginals_file, **options), files, targets, "candidate")


@app.command("models")
def list_models(
    as_json: Annotated[bool, typer.Option("--json", help="Print all that is known of each.")] = False,
    server: Server = None,
    models: Models = None,
) -> None:
    """List the server's models."""
    with _connected(server, models, None) as (client, _):
        if as_json:
            print(json.dumps({"models": list(map(asdict, client.models()))}, indent=2))
        else:
            _terminal.print_models(client.models())


def _targets(
    files: list[Path],
    name: str | None,
    from_format: str | None,
    to_format: str | None,
    lexicon: Path | None = None,
    *,
    finds_mwes: bool,
) -> list[Path] | None:
    """Each input's output, or None for standard output. Wrong usage is refused before any work is done."""
    try:
        formats = [from_format or _files.input_format(file) for file in files]
        if name is None or (output := Path(name)) == _files.STANDARD_STREAM:
            return None
        is_folder = len(files) > 1 or output.is_dir() or name.endswith(("/", os.sep))
        targets = [output]
        if is_folder:
            endings = (
                to_format or _files.default_output_format(each, finds_mwes=finds_mwes) for each in formats
            )
            targets = [
                output / f"{_files.uncompressed(file).stem}.{ending}"
                for file, ending in zip(files, endings, strict=True)
            ]
            if output.is_file():
                raise InputError("with several inputs, -o is a folder", file=str(output))
            for file, target in zip(files, targets, strict=True):
                # Beside a.conllu, a.cupt is more likely gold annotation than an earlier result.
                if target.exists() and target.parent.resolve() == file.parent.resolve():
                    raise InputError(
                        "this is beside its input, and would be lost; name another folder", file=str(target)
                    )
            if len(set(targets)) < len(targets):
                shared = next(target for target in targets if targets.count(target) > 1)
                raise InputError("two inputs would both be written here", file=str(shared))
        _files.refuse_to_overwrite(targets, [*files, lexicon, *map(_files.companion_of, files, formats)])
        if is_folder:
            with suppress(OSError):  # writing will say what is wrong
                output.mkdir(parents=True)
    except InputError as error:
        print(error, file=sys.stderr)
        raise typer.Exit(2) from None
    return targets


@contextmanager
def _connected(
    server: str | None, models: Path | None, model: str | None, device: str | None = None
) -> Iterator[tuple[Client, str | None]]:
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
    # Ending by exception removes a half-written output.
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(ending, lambda number, frame: sys.exit(128 + number))
    try:
        with (
            Client(server)
            if server
            else local(models=models, model_folders=[folder] if folder else [], device=device) as client
        ):
            yield client, folder.resolve().name if folder else model
        sys.stdout.flush()
    except ClientError as error:
        print(error, file=sys.stderr)
        raise typer.Exit(1) from None
    except OSError as error:
        # Python flushes standard output once more as it ends, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # A reader such as `head` has all that it wants.
        if not isinstance(error, BrokenPipeError):
            print(f"{error.filename or '<stdout>'}: cannot write: {error.strerror}", file=sys.stderr)
            raise typer.Exit(1) from None


def _run(verb: Callable[..., Summary], files: list[Path], targets: list[Path] | None, found: str) -> None:
    standard_output = Joiner(sys.stdout.buffer.write)
    shown = sys.stderr.isatty() and (targets is not None or not sys.stdout.isatty())
    for number, file in enumerate(files):
        with _terminal.progress(name_of(file), shown=shown) as on_progress:
            summary = verb(file, targets[number] if targets else standard_output, on_progress=on_progress)
        sys.stdout.flush()
        _terminal.print_summary(name_of(file), summary, found)
