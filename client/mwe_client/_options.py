"""The options that the sub-commands of `mwe-client` share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from mwe_client import _files

_DISTRIBUTIONS = "mwe-tagger", "mwe-tagger-client"

InputFormat = StrEnum("InputFormat", _files.INPUT_FORMATS)  # type: ignore[misc]
OutputFormat = StrEnum("OutputFormat", _files.OUTPUT_FORMATS)  # type: ignore[misc]
DeviceName = StrEnum("DeviceName", ["auto", "cpu", "cuda"])
Strategy = StrEnum("Strategy", ["crf", "shortest", "longest", "frequency"])
Handling = StrEnum("Handling", ["stop", "keep"])


def _option(meaning: str, *flags: str, **more: Any) -> Any:
    return typer.Option(*flags, help=meaning, **more)


Files = Annotated[
    list[Path],
    typer.Argument(help="CoNLL-U, cupt, parsemetsv, DAG or text, or folders of them; - is standard input."),
]
Model = Annotated[
    str | None,
    _option("A model's name, or its folder.", "--model", "-m", show_default="the one that fits the text"),
]
Output = Annotated[
    str,
    _option("A file, or with several inputs a folder.", "--output", "-o", show_default="standard output"),
]
To = Annotated[
    OutputFormat | None, _option("The output's format.", "--format", show_default="by -o's extension")
]
From = Annotated[InputFormat | None, _option("The input's format.", "--from", show_default="by extension")]
Encoding = Annotated[str, _option("The input's encoding.")]
ByLine = Annotated[bool, _option("Each line of raw text is one sentence.", "--by-line")]
MinConfidence = Annotated[
    float | None,
    _option("Keep only MWEs this probable.", min=0, max=1, show_default="the model's own threshold"),
]
Lexicon = Annotated[
    Path | None, _option("Further expressions to find: on each line lemmas, a tab and a category.")
]

Resume = Annotated[bool, _option("Go on from where a run with the same -o stopped.", "--resume")]
OnError = Annotated[Handling, _option("keep passes a bad sentence through, unannotated.")]
Retries = Annotated[int, _option("For each request, if the server is busy or away.", min=0)]
InFlight = Annotated[
    int | None, _option("Requests at a time.", min=1, show_default="by the server's workers")
]
ChunkBytes = Annotated[
    int | None, _option("About how much one request carries.", min=1, show_default="0.5 MB; DAGs 2 MB")
]

Server = Annotated[str | None, _option("Its URL.", envvar="MWE_SERVER", show_default="a private one")]
Token = Annotated[str | None, _option("Its bearer token. Prefer the variable.", envvar="MWE_TOKEN")]
Models = Annotated[Path | None, _option("A folder of models, for the private server.")]
Device = Annotated[
    DeviceName | None, _option("Where the private server runs a neural model.", show_default="auto")
]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        print(next(each.version for name in _DISTRIBUTIONS for each in metadata.distributions(name=name)))
        raise typer.Exit


Version = Annotated[
    bool,
    typer.Option(
        "--version",
        help="Print the version.",
        callback=_print_version,
        is_eager=True,
        allow_from_autoenv=False,
    ),
]
