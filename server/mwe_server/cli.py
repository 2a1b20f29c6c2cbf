"""The `mwe-server` command."""

import os
import sys
import threading
from pathlib import Path
from typing import Annotated

import typer

from mwe_models.neural.settings import Device
from mwe_server.settings import Settings

app = typer.Typer(
    add_completion=False, pretty_exceptions_enable=False, context_settings={"auto_envvar_prefix": "MWE"}
)


@app.command()
def main(
    models: Annotated[
        Path | None, typer.Option(help="Also serve each sub-folder of this one, by its name.")
    ] = None,
    model_folder: Annotated[
        list[Path] | None, typer.Option(help="Also serve this model, by its folder's name. May be repeated.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = Settings.host,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = Settings.port,
    preload: Annotated[
        str | None,
        typer.Option(
            help="The models to warm up at start, with commas between.", show_default="all but the neural"
        ),
    ] = None,
    max_body_bytes: Annotated[int, typer.Option(min=1, help="In one request.")] = Settings.max_body_bytes,
    max_sentence_words: Annotated[
        int, typer.Option(min=1, help="In one sentence.")
    ] = Settings.max_sentence_words,
    max_word_characters: Annotated[
        int, typer.Option(min=1, help="In one word.")
    ] = Settings.max_word_characters,
    max_graph_edges: Annotated[int, typer.Option(min=1, help="In one paragraph.")] = Settings.max_graph_edges,
    max_node_edges: Annotated[
        int, typer.Option(min=1, help="Into or out of one node.")
    ] = Settings.max_node_edges,
    max_edge_readings: Annotated[int, typer.Option(min=1, help="Of one edge.")] = Settings.max_edge_readings,
    morph_model: Annotated[
        str, typer.Option(help="The default for DAGs, segmenting and /parse.")
    ] = Settings.morph_model,
    device: Annotated[
        Device, typer.Option(help="For neural models. auto takes a GPU if there is one.")
    ] = Settings.device,
    private: Annotated[bool, typer.Option(hidden=True, allow_from_autoenv=False)] = False,
) -> None:
    """Serve the bundled models, and your own, over HTTP."""
    if private:
        threading.Thread(target=_exit_with_client, daemon=True).start()
    # The models take a second to import, which --help should not wait for.
    from mwe_server.serve import StartError, serve

    names = None if preload is None else [name.strip() for name in preload.split(",") if name.strip()]
    limits = (
        max_body_bytes,
        max_sentence_words,
        max_word_characters,
        max_graph_edges,
        max_node_edges,
        max_edge_readings,
    )
    settings = Settings(host, port, models, model_folder or (), names, *limits, morph_model, device)
    try:
        serve(settings, private=private)
    except StartError as error:
        # A private server's client reads either its address or why there is none.
        print(error, file=sys.stdout if private else sys.stderr)
        raise typer.Exit(1) from None


def _exit_with_client() -> None:
    """The client holds our standard input open, and the system closes it however the client ends."""
    while os.read(0, 1):
        pass
    os._exit(0)
