"""The command line of `mwe-client`. It is argparse, since typer takes longer to start than a small file."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable

from mwe_client._defaults import RETRIES
from mwe_common.choices import Device, OnError, Strategy
from mwe_common.files import INPUT_FORMATS, OUTPUT_FORMATS, RECORD_FORMATS
from mwe_common.version import PrintVersion

_PURPOSE = "Find verbal multiword expressions (MWEs), and tag Polish, through an mwe-tagger server."
_COMMANDS = {
    "tag": "Find the MWEs of each file; or with -m pl-morph, its Polish words, tags and lemmas.",
    "segment": "Split text into sentences and words: Polish, also as DAGs, or with -m any model's language.",
    "marginals": "Give the probabilities of words and candidate MWEs, or of segments and readings.",
    "models": "List the server's models.",
}


def parse_arguments(arguments: list[str]) -> Namespace:
    """An option of a file verb has the name of its keyword in `Client`."""
    top = ArgumentParser(prog="mwe-client", description=_PURPOSE, allow_abbrev=False)
    top.add_argument("--version", action=PrintVersion)
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, purpose in _COMMANDS.items():
        usage = "%(prog)s [OPTIONS]" if name == "models" else "%(prog)s [OPTIONS] FILE..."
        parser = commands.add_parser(name, help=purpose, description=purpose, usage=usage, allow_abbrev=False)
        parser.set_defaults(command=name)
        if name == "models":
            parser.add_argument("--json", action="store_true", help="Print all that is known of each.")
        else:
            _add_files(parser, name)
            _add_long_runs(parser)
        _add_server(parser)
    if not arguments:
        top.exit(2, top.format_help())
    if arguments[0] not in _COMMANDS:
        return top.parse_args(arguments)
    # Files may come between options. In that mode argparse loses `--`, after which all are files.
    split = arguments.index("--") if "--" in arguments else len(arguments)
    files = [f"./{name}" if name.startswith("-") and name != "-" else name for name in arguments[split + 1 :]]
    return commands.choices[arguments[0]].parse_intermixed_args(arguments[1:split] + files)


def _add_files(parser: ArgumentParser, command: str) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=_name, metavar="FILE", help="A file or a folder; - is standard input.")
    usual = "pl-morph" if command == "segment" else "the one that fits the text"
    add("-m", "--model", help=f"A model's name, or its folder. Default: {usual}.")
    add(
        "-o",
        "--output",
        type=_name,
        default="-",
        help="A file; for several inputs, a folder. Default: standard output.",
    )
    of_records = RECORD_FORMATS if command == "tag" else ()
    if command != "marginals":
        written = list(dict.fromkeys(OUTPUT_FORMATS + of_records))
        add("--format", dest="to_format", choices=written, help="The output's. Default: by -o.")
    read = INPUT_FORMATS + of_records
    add("--from", dest="from_format", choices=read, help="The input's format. Default: by its name.")
    if of_records:
        add("--text-field", metavar="NAME", help="Of CSV, TSV or JSON lines: the field that has the text.")
    add("--encoding", default="utf-8", help="The input's. Default: utf-8.")
    add("--by-line", action="store_true", help="Each line of raw text is one sentence.")
    if command == "segment":
        strategies = list(map(str, Strategy))
        add("--strategy", choices=strategies, default="crf", help="The model, or a baseline. Default: crf.")
        return
    add(
        "--min-confidence",
        type=_within(float, 0, 1),
        metavar="P",
        help="Keep only MWEs this probable. Default: the model's own threshold.",
    )
    add("--lexicon", metavar="FILE", help="Further expressions: on each line one, a tab and a category.")
    if command == "tag":
        add("--keep-mwes", action="store_true", help="Keep the file's MWEs, and add only new ones.")
        add("--confidences", action="store_true", help="Write each new MWE's confidence in a comment.")


def _add_long_runs(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("long runs").add_argument
    add("--resume", action="store_true", help="Go on from where a run with the same -o stopped.")
    add(
        "--on-error",
        choices=list(map(str, OnError)),
        help="keep passes a bad sentence through. Default: stop.",
    )
    add("--in-flight", type=_within(int, 1), metavar="N", help="Requests at a time. Default: by the server.")
    add(
        "--chunk-bytes",
        type=_within(int, 1),
        metavar="N",
        help="About how much one request carries. Default: 2 MiB, and of DAGs 4. Of raw text, 0.5 at most.",
    )


def _add_server(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("server").add_argument
    server, token = os.environ.get("MWE_SERVER"), os.environ.get("MWE_TOKEN")
    add("--server", default=server, metavar="URL", help="Also MWE_SERVER. Default: a private one.")
    add("--token", default=token, help="Its bearer token. Prefer MWE_TOKEN.")
    add(
        "--retries",
        type=_within(int, 0),
        default=RETRIES,
        metavar="N",
        help=f"For each request, if it is busy or away. Default: {RETRIES}.",
    )
    add("--models", metavar="FOLDER", help="A folder of models, for the private server.")
    add("--device", choices=list(map(str, Device)), help="Where the private server runs a neural model.")


def _name(text: str) -> str:
    """An unset variable of the shell must not stand for the working folder."""
    if not text:
        raise ArgumentTypeError("the name is empty")
    return text


def _within(kind: type[int | float], least: float, most: float = float("inf")) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= kind(text) <= most:
            raise ArgumentTypeError(
                f"expected {least} " + ("or more" if most == float("inf") else f"to {most}")
            )
        return kind(text)

    return number
