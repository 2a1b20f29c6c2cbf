"""The `mwe-models` command. A sub-command imports the models only when it runs, so help is instant."""

import typer

from mwe_models.cli import (
    check,
    evaluate,
    report,
    stats,
    train_combined,
    train_dag_crf,
    train_mumuls,
    train_tree_crf,
)
from mwe_models.cli.common import Version

app = typer.Typer(
    help="Train models, score their output, and describe corpora.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def main(version: Version = False) -> None:
    pass


train = typer.Typer(help="Train a model of one kind.", no_args_is_help=True)
train.command("combined")(train_combined.combined)
train.command("tree-crf")(train_tree_crf.tree_crf)
train.command("dag-crf")(train_dag_crf.dag_crf)
train.command("mumuls")(train_mumuls.mumuls)
app.add_typer(train, name="train")
app.command("eval")(evaluate.evaluate)
app.command("report")(report.report)
app.command("check")(check.check)
app.command("stats")(stats.stats)
