"""From an entry as a dictionary cites it, *make up one's mind*, to the words that a text must have."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

from mwe_common.errors import InputError, quote
from mwe_models.corpus.batch import Column, offsets_of
from mwe_models.corpus.expressions import MOST_WORDS, Expression
from mwe_models.corpus.folding import fold
from mwe_models.text.dictionary import lemmatise
from mwe_models.text.front_end import FrontEnd
from mwe_models.text.token_rules import split_run

# Stored lexicons depend on it.
PLAIN_MARKS = str.maketrans("’‘ʼ´`‐‑", "'''''--")
_HYPHEN = re.compile("(-)")
_SHORTEST_STEM, _LEAST_VERB_SHARE = 4, 0.05

Words = tuple[str, ...]


class _Habits(NamedTuple):
    """Of a language's dictionaries. Each has spaces between its words."""

    slots: str = ""
    articles: str = ""
    # The first stands for them all.
    reflexives: str = ""
    # What may stand before the verb, and be no part of the entry.
    infinitive_mark: str = ""
    # If it cites a verb last that main clauses have first: the prefixes that stay behind.
    separable: str = ""


_HABITS = {
    "en": _Habits(
        "one's someone someone's somebody somebody's something sb sb's sth your",
        "a an the",
        "oneself myself yourself himself herself itself ourselves yourselves themselves",
        infinitive_mark="to",
    ),
    "de": _Habits(
        "jemand jemanden jemandem jemandes etwas jdn. jdm. etw.",
        "der die das den dem ein eine einen einem einer",
        "sich mich dich mir dir uns euch",
        separable="ab an auf aus bei durch ein her hin los mit nach über um vor weg zu zurück zusammen",
    ),
    "fr": _Habits("quelqu'un qqn qqch son sa ses", "le la les un une", "se me te nous vous"),
    "it": _Habits("qualcuno qualcosa", "il lo la i gli le un uno una", "si mi ti ci vi se"),
    "es": _Habits("alguien algo", "el la los las un una", "se me te nos os"),
    "pt": _Habits("alguém algo", "o a os as um uma", "se me te nos"),
    "ro": _Habits("cineva ceva", "un o", "se s mă m te ne vă v"),
    "pl": _Habits("ktoś kogoś komuś kimś coś czegoś czemuś czymś czyjś czyjąś czyjeś"),
}


class Way(NamedTuple):
    """Each of its words matches a lemma or a form."""

    words: Words
    # The entry's place.
    entry: int
    # Whether its words are inflected as the entry's are, and whether it lacks some of the entry's own.
    is_as_cited: bool
    is_short: bool
    has_slot: bool


def ways_of(entries: Sequence[Expression], front_end: FrontEnd, particles: Collection[str] = ()) -> list[Way]:
    """A one-word entry that starts with one of the `particles` may also come apart: *liest … vor*."""
    known, habits = front_end.splitter.known, _HABITS.get(front_end.splitter.language or "", _Habits())
    slots, articles, reflexives = (each.split() for each in habits[:3])
    split = cache(lambda run: split_run(run, known))
    cited: list[Way] = []
    for place, entry in enumerate(entries):
        runs = _runs_of(entry)
        if len(runs) > 2 and runs[0] == habits.infinitive_mark and _may_be_verb(runs[1], front_end):
            runs = runs[1:]
        filled = (
            tuple(run for run in runs if not set(run.lower().strip("()").split("/")) <= set(slots)) or runs
        )
        has_slot = filled != runs
        # An entry such as *have something to do with* means its slot as a word.
        for some in dict.fromkeys([filled, runs]):
            tokens = tuple(chain.from_iterable(map(split, some)))
            at_hyphens = tuple(part for token in tokens for part in _HYPHEN.split(token) if part)
            ways = dict.fromkeys([some, tokens, at_hyphens])
            cited += [Way(words, place, True, some != runs, has_slot) for words in ways]
        if habits.separable and filled[-1].islower() and filled[-1].endswith("n"):
            orders = _in_main_clause(filled, habits.separable.split())
            cited += [Way(words, place, True, has_slot, has_slot) for words in orders]
        if len(runs) == 1:
            apart = ((runs[0].removeprefix(each), each) for each in particles if runs[0].startswith(each))
            cited += [
                Way(words, place, True, False, False) for words in apart if len(words[0]) >= _SHORTEST_STEM
            ]

    lemmas = _lemmas([way.words for way in cited], front_end)
    every = [
        *cited,
        *(way._replace(words=words, is_as_cited=False) for way, words in zip(cited, lemmas, strict=True)),
    ]
    distinct: dict[tuple[Words, int], Way] = {}
    for way in chain.from_iterable(_variants(way, articles, reflexives) for way in every):
        if len(way.words) <= MOST_WORDS:
            distinct.setdefault((way.words, way.entry), way)
    return list(distinct.values())


def _may_be_verb(word: str, front_end: FrontEnd) -> bool:
    """*to bite the bullet*, but not *to some extent*."""
    if not (tagger := front_end.tagger) or "VERB" not in tagger.design.tags:
        return False
    [counts] = tagger.analyser.lexicon.tags_of([word])
    return bool(counts[tagger.design.tags.index("VERB")] >= _LEAST_VERB_SHARE * counts.sum())


def _in_main_clause(words: Words, prefixes: list[str]) -> Iterator[Words]:
    """*den Löffel abgeben* as *geben den Löffel ab*."""
    *others, verb = words
    yield verb, *others
    for prefix in prefixes:
        if _SHORTEST_STEM <= len(stem := verb.removeprefix(prefix)) < len(verb):
            yield stem, *others, prefix


def _runs_of(entry: Expression) -> Words:
    # WordNet and others join the words with underscores.
    runs = " ".join(entry.lemmas).translate(PLAIN_MARKS).replace("_", " ").split() or entry.lemmas
    if len(runs) > MOST_WORDS:
        message = f"{quote(' '.join(runs))} is {len(runs)} words; expected at most {MOST_WORDS}"
        raise InputError(message, line=entry.line, file="lexicon")
    return tuple(runs)


def _lemmas(entries: list[Words], front_end: FrontEnd) -> list[Words]:
    """A front end also cuts the like of Italian *mettersi*."""
    starts, forms = offsets_of(list(map(len, entries))), Column.of(chain.from_iterable(entries))
    if front_end.tagger:
        tagged = front_end.tagger.tag(starts, forms, may_cut=True)
        starts, forms = tagged.token_words[starts], tagged.lemma
    elif front_end.splitter.dictionary:
        forms = lemmatise(forms, front_end.splitter.dictionary)
    lemmas = forms.strings()
    return [tuple(lemmas[start:stop]) for start, stop in pairwise(starts.tolist())]


def _variants(way: Way, articles: list[str], reflexives: list[str]) -> Iterator[Way]:
    words = tuple(fold(word).translate(PLAIN_MARKS) for word in way.words)
    ways = [way._replace(words=words)]
    if 1 < len(bare := tuple(word for word in words if word not in articles)) < len(words):
        ways.append(way._replace(words=bare, is_short=True))
    for each in ways:
        yield each
        for other in reflexives[1:] if reflexives and reflexives[0] in words else ():
            yield each._replace(words=tuple(other if word == reflexives[0] else word for word in each.words))
