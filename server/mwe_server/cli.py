"""The `mwe-server` command."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from mwe_models.neural.settings import Device
from mwe_models.version import Version
from mwe_server.errors import StartError
from mwe_server.settings import LogLevel, Settings

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"auto_envvar_prefix": "MWE"},
)


def _number(meaning: str, **more: Any) -> Any:
    return typer.Option(min=1, help=meaning, **more)


@app.command()
def main(
    *,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = Settings.host,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = Settings.port,
    token: Annotated[
        str | None, typer.Option(help="Callers must send this bearer token. Prefer the variable.")
    ] = None,
    log_level: Annotated[LogLevel, typer.Option(help="info logs every request.")] = Settings.log_level,
    models: Annotated[
        Path | None, typer.Option(help="Also serve each sub-folder of this one, by its name.")
    ] = None,
    model_folder: Annotated[
        list[Path], typer.Option(help="Also serve this model, by its folder's name. May be repeated.")
    ] = [],  # noqa: B006
    preload: Annotated[
        str | None,
        typer.Option(help="Warm these up at start, with commas between.", show_default="all but the neural"),
    ] = None,
    morph_model: Annotated[
        str, typer.Option(help="The default for DAGs, segmenting and /parse.")
    ] = Settings.morph_model,
    device: Annotated[
        Device, typer.Option(help="For neural models. auto takes a GPU if there is one.")
    ] = Settings.device,
    workers: Annotated[int | None, _number("Processes that tag.", show_default="one for each core")] = None,
    max_batch_tokens: Annotated[
        int, _number("Small requests are merged up to this. 1 merges none.")
    ] = Settings.max_batch_tokens,
    max_queued_requests: Annotated[
        int, _number("For each model. More get 429.")
    ] = Settings.max_queued_requests,
    max_held_bytes: Annotated[
        int, _number("In unanswered requests and unread replies. More get 429.")
    ] = Settings.max_held_bytes,
    body_timeout_seconds: Annotated[
        float, _number("For a body to arrive, or a reply to be read.")
    ] = Settings.body_timeout_seconds,
    shutdown_seconds: Annotated[
        int, _number("For accepted work to finish after SIGTERM.")
    ] = Settings.shutdown_seconds,
    max_body_bytes: Annotated[int, _number("In one request.")] = Settings.max_body_bytes,
    max_reply_bytes: Annotated[int, _number("In one reply.")] = Settings.max_reply_bytes,
    max_sentence_words: Annotated[int, _number("In one sentence.")] = Settings.max_sentence_words,
    max_word_characters: Annotated[int, _number("In one word.")] = Settings.max_word_characters,
    max_graph_edges: Annotated[int, _number("In one paragraph.")] = Settings.max_graph_edges,
    max_node_edges: Annotated[int, _number("Into or out of one node.")] = Settings.max_node_edges,
    max_edge_readings: Annotated[int, _number("Of one edge.")] = Settings.max_edge_readings,
    check: Annotated[
        bool, typer.Option("--check", help="Check, load and compile the models, and exit without serving.")
    ] = False,
    version: Version = False,
    private: Annotated[bool, typer.Option(hidden=True, allow_from_autoenv=False)] = False,
) -> None:
    """Serve the bundled models, and your own, over HTTP."""
    settings = Settings(
        **{name: value for name, value in locals().items() if name not in ("check", "version", "private")}
    )
    # The rest takes a second to import, which --help should not wait for.
    from mwe_server.serve import check_models, serve

    try:
        if check:
            check_models(settings)
        else:
            serve(settings, private=private)
    except StartError as error:
        # A private server's client reads either its address or why there is none.
        print(error, file=sys.stdout if private else sys.stderr)
        raise typer.Exit(1) from None
