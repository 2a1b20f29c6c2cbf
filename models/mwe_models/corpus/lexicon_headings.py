"""Which columns of a user's lexicon hold the entry and the category, by its first row."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from mwe_common.errors import InputError, quote

NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,' \xa0\u202f]*(e[-+]?\d+|[km])?%?", re.IGNORECASE)

# These match a heading in small letters, with single spaces and no number at its end.
_CATEGORY = re.compile(r".*categor.*|(?:\w+ )?(?:cat|type|label|class|tag)")
_QUALIFIER = "(?:(?:v?mwe|expression|idiom|canonical|base|dictionary|citation|surface|multi ?word) )?"
# The one that is preferred comes first.
_ENTRIES = [
    re.compile(_QUALIFIER + name)
    for name in (
        "lemma(?:s|ta)?",
        "(?:expression|v?mwe|idiom|phrase|entry|term|text)s?",
        "(?:word|form|token)s?",
    )
]
_PART = re.compile(
    r"(?:verb|noun|particle|prep|preposition|object|complement|adj|adjective|adverb|w)s?(?: lemma)?"
)
_NOTE = re.compile(
    r".*\b(?:id|note|remark|comment|source|gloss|meaning|definition|translation|example|freq|count).*"
)


class Columns(NamedTuple):
    """`lemmas` is empty if the headings do not say."""

    lemmas: list[int]
    category: int
    width: int


def columns_of(rows: Sequence[Sequence[str]], line: int) -> Columns | None:
    """None if the first row is no headings. A category may well be called `category1` or `type`."""
    headings, *rows = rows or [[]]
    names = [" ".join(re.findall(r"[^\W_]+", cell.lower().rstrip("0123456789"))) for cell in headings]
    labels = [at for at, name in enumerate(names) if _CATEGORY.fullmatch(name)]
    if not labels:
        return None
    category = min(labels, key=lambda at: ("category" not in names[at].split(), "categor" not in names[at]))
    others = [at for at in range(len(names)) if at != category]
    # Numbered columns, such as `lemma1` and `lemma2`, are one entry.
    siblings: dict[str | int, list[int]] = defaultdict(list)
    for at in others:
        siblings[names[at] if headings[at][-1:].isdigit() else at].append(at)
    wholes = [some for kind in _ENTRIES for some in siblings.values() if kind.fullmatch(names[some[0]])]
    parts = [at for at in others if _PART.fullmatch(names[at])]
    if not wholes and not parts:
        is_heading = "categor" in names[category] and not headings[category][-1].isdigit()
        return Columns([], category, len(names)) if is_heading else None

    def values(places: list[int]) -> list[str]:
        return [" ".join(cells[at] for at in places if at < len(cells)) for cells in rows]

    def has_phrases(places: list[int]) -> bool:
        return 2 * sum(len(value.replace("_", " ").split()) > 1 for value in values(places)) >= len(rows)

    if whole := next(filter(has_phrases, wholes), None):
        return Columns(whole, category, len(names))
    # No column has whole expressions, so any other that has words may have the rest of them.
    wordy = [at for at in others if not all(not value or NUMBER.fullmatch(value) for value in values([at]))]
    lemmas = sorted({*parts, *next((some for some in wholes if some[0] in wordy), [])})
    known = {*lemmas, *labels, *(at for some in wholes for at in some)}
    for at in wordy:
        if at not in known and not _NOTE.fullmatch(names[at]):
            raise InputError(
                f"cannot tell whether the column {quote(headings[at])} is part of the expression. Put all the"
                " lemmas in one column, or head theirs lemma1, lemma2 and so on, and any other one `note`",
                line=line,
            )
    return Columns(lemmas, category, len(names))
