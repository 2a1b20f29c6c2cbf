"""The `mwe-models` command."""

import typer

from mwe_models.cli import evaluate, stats, train

app = typer.Typer(
    help="Train models, score their output, and describe corpora.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(train.app, name="train")
app.command("eval")(evaluate.evaluate)
app.command("stats")(stats.stats)
