"""Letters that are typed in two ways. A model reads both as one."""

from dataclasses import replace

from mwe_models.corpus.batch import Batch, Column
from mwe_models.corpus.expressions import Expression

# By language: what keyboards and old code pages give, and what the standard has.
USUAL = {
    "ro": dict(zip("şţŞŢ", "șțȘȚ", strict=True)),
    "fa": {
        "\N{ARABIC LETTER YEH}": "\N{ARABIC LETTER FARSI YEH}",
        "\N{ARABIC LETTER KAF}": "\N{ARABIC LETTER KEHEH}",
    },
}


def respelt(batch: Batch, letters: dict[str, str]) -> Batch:
    if not letters:
        return batch
    table = str.maketrans(letters)
    form, lemma = (
        Column(column.ids, [value.translate(table) for value in column.values])
        for column in (batch.form, batch.lemma)
    )
    if (form.values, lemma.values) == (batch.form.values, batch.lemma.values):
        return batch
    return replace(batch, form=form, lemma=lemma, predicted=None)


def respelt_entries(entries: tuple[Expression, ...], letters: dict[str, str]) -> tuple[Expression, ...]:
    if not letters:
        return entries
    table = str.maketrans(letters)
    return tuple(
        each._replace(lemmas=tuple(word.translate(table) for word in each.lemmas)) for each in entries
    )
