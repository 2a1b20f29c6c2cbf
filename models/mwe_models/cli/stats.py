"""`mwe-models stats`."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from mwe_models.cli.common import Encoding, From, Json, SkipBad, errors_as_exit_status, print_table


def stats(
    files: Annotated[list[Path], typer.Argument(help="Annotated files, counted as one corpus.")],
    as_json: Json = False,
    skip_bad: SkipBad = False,
    file_format: From = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Count MWEs by category, with the percentages that are continuous, connected and isolated."""
    from mwe_models.corpus.files import read_corpus
    from mwe_models.mwe.stats import SHARES, count_shapes

    with errors_as_exit_status():
        corpus = read_corpus(
            files, file_format=file_format, encoding=encoding, need_categories=False, skip_bad=skip_bad
        )
    for first in corpus.skipped[:1]:
        print(f"Bad sentences left out: {len(corpus.skipped):,}. The first is {first}", file=sys.stderr)
    batch = corpus.batch
    counts = count_shapes(batch, corpus.mwes)
    categories = {category: _percentages(count) for category, count in counts.items()}
    total = _percentages(sum(counts.values(), Counter()))
    treeless = int((~batch.has_tree).sum())
    if as_json:
        sizes = {
            "sentences": batch.sentence_count,
            "words": batch.word_count,
            "sentences_without_tree": treeless,
        }
        print(json.dumps({**sizes, "all": total, "categories": categories}, indent=2))
        return

    def row(name: str, figures: dict[str, float]) -> list[str]:
        return [name, str(figures["mwes"]), *(f"{figures[share]:.2f}" for share in SHARES)]

    print(
        f"Sentences: {batch.sentence_count:,} ({treeless:,} without a tree). Words: {batch.word_count:,}.\n"
    )
    headings = ["Category", "MWEs", *(share.capitalize().replace("_", ",\n") + " %" for share in SHARES)]
    print_table(headings, [[row(*item) for item in categories.items()], [row("All", total)]])


def _percentages(count: Counter[str]) -> dict[str, float]:
    from mwe_models.mwe.stats import SHARES

    return {"mwes": count["mwes"]} | {
        share: round(100 * count[share] / (count["mwes"] or 1), 2) for share in SHARES
    }
