"""Between batches and the records of sentences: plain dicts, which become JSON or result objects."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise, repeat
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from mwe_common.errors import LimitError
from mwe_common.formats import CONLLU_COLUMNS
from mwe_common.requests import GivenSentence, GivenWord
from mwe_models.corpus.batch import (
    HEAD_MISSING,
    HEAD_UNREADABLE,
    NO_VALUE,
    Batch,
    Column,
    Marginals,
    Mwe,
    link_words,
    offsets_of,
)
from mwe_models.corpus.limits import Limits
from mwe_models.corpus.table import Table, parse_head
from mwe_models.jit import Bools, Ints

Record = dict[str, Any]

DIGITS = 6
_FORM = attrgetter("form")


def check_limits(sentences: Sequence[GivenSentence], limits: Limits) -> None:
    for number, sentence in enumerate(sentences):
        if len(sentence.words) > limits.max_sentence_words:
            raise LimitError(f"sentences[{number}]: {limits.too_many_words(len(sentence.words))}")
        if (longest := max(map(len, map(_FORM, sentence.words)))) > limits.max_word_characters:
            index = [len(word.form) for word in sentence.words].index(longest)
            raise LimitError(f"sentences[{number}].words[{index}]: {limits.too_many_characters(longest)}")


def batch_of(sentences: Sequence[GivenSentence]) -> Batch:
    """Python code runs for each sentence and each distinct value, but for no word."""
    words, starts = _words_of(sentences), offsets_of([len(sentence.words) for sentence in sentences])

    def column(name: str) -> Column:
        found = Column.of(map(attrgetter(name), words))
        return found if all(found.values) else Column(found.ids, [value or "_" for value in found.values])

    def head_of(head: Any) -> int:
        return HEAD_MISSING if head is None else head if 0 <= head <= len(words) else HEAD_UNREADABLE

    positions = _positions(sentences)
    if (ids := list(map(attrgetter("id"), words))) != positions and ids.count(None) < len(ids):
        positions = [at if given in (None, at) else 0 for given, at in zip(ids, positions, strict=True)]
    heads = Column.of(map(attrgetter("head"), words)).map(head_of, np.int64)
    links = link_words(starts, np.array(positions, np.int64), heads)
    return Batch(starts, column("form"), column("lemma"), column("upos"), column("deprel"), *links)


def request_records(sentences: Sequence[GivenSentence]) -> list[Record]:
    """The words get their positions as ids, in the request too."""
    deque(map(setattr, _words_of(sentences), repeat("id"), _positions(sentences)), maxlen=0)
    return msgspec.to_builtins(sentences)


def column_of(sentences: Sequence[GivenSentence], name: str) -> Column:
    return Column.of(getattr(word, name) or "_" for word in _words_of(sentences))


def _words_of(sentences: Sequence[GivenSentence]) -> list[GivenWord]:
    return list(chain.from_iterable(sentence.words for sentence in sentences))


def _positions(sentences: Sequence[GivenSentence]) -> list[int]:
    return list(chain.from_iterable(range(1, len(sentence.words) + 1) for sentence in sentences))


def sentence_records(
    starts: Ints, columns: Mapping[str, Sequence[Any]], lines: Ints | None = None
) -> list[Record]:
    """Each word gets its id, and its value in each column but for None."""
    sizes = np.diff(starts)
    words = [{"id": word_id} for word_id in (np.arange(starts[-1]) - starts[:-1].repeat(sizes) + 1).tolist()]
    for name, values in columns.items():
        for word, value in zip(words, values, strict=True):
            if value is not None:
                word[name] = value
    sentences: list[Record] = [{"words": words[start:stop]} for start, stop in pairwise(starts.tolist())]
    return sentences if lines is None else with_lines(sentences, lines)


def with_lines(records: list[Record], lines: Ints) -> list[Record]:
    return [{"line": line} | record for line, record in zip(lines.tolist(), records, strict=True)]


def values_of(column: Column) -> list[str | None]:
    return column.map(lambda value: None if value in NO_VALUE else value, object).tolist()


def table_records(table: Table) -> list[Record]:
    """With the line of each sentence's first word, and its id if a comment gives one."""
    columns: dict[str, Sequence[Any]] = {
        name.lower(): values_of(table.word_column(name)) for name in CONLLU_COLUMNS[1:]
    }
    heads = table.word_column("HEAD").map(parse_head, np.int64).tolist()
    columns |= {"form": table.batch.form.strings(), "head": [head if head >= 0 else None for head in heads]}
    ids = table.comment_values("source_sent_id") | table.comment_values("sent_id")
    records = sentence_records(table.sentence_starts, columns)
    for sentence, name in ids.items():
        records[sentence] = {"sent_id": name} | records[sentence]
    return with_lines(records, table.sentence_line_numbers)


def add_mwes(records: list[Record], mwes: Iterable[Mwe], key: str = "mwes") -> None:
    for record in records:
        record[key] = []
    for sentence, indexes, category, confidence, _ in mwes:
        words = [records[sentence]["words"][index] for index in indexes]
        mwe = {"category": category, "word_ids": [word["id"] for word in words]}
        if "start" in words[0]:
            mwe["spans"] = [[word["start"], word["end"]] for word in words]
        records[sentence][key].append(mwe | {"confidence": round(confidence, DIGITS)})


def add_values(records: list[Record], name: str, places: Ints, values: Column) -> None:
    """To the words at those places among them all."""
    words = [word for record in records for word in record["words"]]
    for place, value in zip(places.tolist(), values_of(values), strict=True):
        if value is not None:
            words[place][name] = value


def add_marginals(records: list[Record], marginals: Marginals) -> None:
    words = (word for record in records for word in record["words"])
    for word, row in zip(words, marginals.words.round(DIGITS).tolist(), strict=True):
        word["marginals"] = dict(zip(marginals.categories, row, strict=True))
    add_mwes(records, marginals.candidates, "candidates")


def json_lines(records: list[Record]) -> bytes:
    return msgspec.json.Encoder().encode_lines(records)


def add_lacks(records: list[Record], lacking: dict[str, Bools]) -> None:
    for column, sentences in lacking.items():
        for sentence in np.flatnonzero(sentences):
            records[sentence].setdefault("lacks", []).append(column)
