"""Between batches and the records of sentences: plain dicts, which become JSON or result objects."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from mwe_common.errors import LimitError
from mwe_common.formats import CONLLU_COLUMNS
from mwe_common.requests import GivenSentence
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


def check_limits(sentences: Sequence[GivenSentence], limits: Limits) -> None:
    for number, sentence in enumerate(sentences):
        if len(sentence.words) > limits.max_sentence_words:
            raise LimitError(f"sentences[{number}]: {limits.too_many_words(len(sentence.words))}")
        for index, word in enumerate(sentence.words):
            if len(word.form) > limits.max_word_characters:
                raise LimitError(
                    f"sentences[{number}].words[{index}]: {limits.too_many_characters(len(word.form))}"
                )


def column_of(sentences: Sequence[GivenSentence], name: str) -> Column:
    return Column.of(getattr(word, name) or "_" for sentence in sentences for word in sentence.words)


def batch_of(sentences: Sequence[GivenSentence]) -> Batch:
    words = [word for sentence in sentences for word in sentence.words]
    starts = offsets_of([len(sentence.words) for sentence in sentences])
    ids = [
        position * (word.id in (None, position))
        for sentence in sentences
        for position, word in enumerate(sentence.words, 1)
    ]
    heads = [
        HEAD_MISSING if word.head is None else word.head if 0 <= word.head <= len(words) else HEAD_UNREADABLE
        for word in words
    ]
    form, lemma, upos, deprel = (column_of(sentences, name) for name in ("form", "lemma", "upos", "deprel"))
    return Batch(
        starts,
        form,
        lemma,
        upos,
        deprel,
        *link_words(starts, np.array(ids, np.int64), np.array(heads, np.int64)),
    )


def request_records(sentences: Sequence[GivenSentence]) -> list[Record]:
    return [
        {
            "words": [
                {"id": position} | word | {"id": position}
                for position, word in enumerate(msgspec.to_builtins(sentence.words), 1)
            ]
        }
        for sentence in sentences
    ]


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
