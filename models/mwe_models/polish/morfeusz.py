"""Morfeusz 2, behind guards: no text may crash it, exhaust it, or make it print."""

import os
import re
import sys
import threading
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import product, repeat
from typing import NamedTuple

from mwe_common.errors import ModelError, UnavailableError
from mwe_models.corpus.folding import fold
from mwe_models.corpus.tagset import UNKNOWN, Tagset

# Morfeusz's time grows exponentially with the marks in a run, and its memory fast with the digits. So it
# gets a run in pieces with a few marks each, and no piece that is very long.
_PIECE = re.compile(r"(?:\w*+\W){1,8}\w*+|\w+")
_WORD_OR_MARK = re.compile(r"\w+|\W")
_LONGEST_PIECE = 64
# An address or a hyphenated word, and a time or a date.
_MAYBE_WHOLE = re.compile(r"(?:https?://|www\.)[\w./?=&%#~+-]*[\w/]|\w[\w.+-]*@\w+(?:[.-]\w+)+|\w+(?:-\w+)+")
_MAYBE_APART = re.compile(r"[0-3]?[0-9]\.[0-5][0-9](?:\.[0-9]{2,4})?")
_MAY_HAVE_ALTERNATIVES = re.compile(r"[-@/]|\..")
_LONGEST_WHOLE = 300
# Morfeusz takes some of these for white space, fails on words with others, and warns of U+FFFD.
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\xad\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufffd]")


class Details(NamedTuple):
    tag: str
    commonness: str = ""
    qualifiers: str = ""


# A lemma, and details that many rows share. A plain tuple is made several times as fast as a named one.
Row = tuple[str, Details]
# The edges over a run of text with no white space: start and end in characters, to rows.
Graph = dict[tuple[int, int], list[Row]]
# For a folded form, the lemmas and tags that training gave it and the dictionary lacks.
Supplement = dict[str, list[tuple[str, str]]]
# For each of the dictionary's tags, those that it may be in another tagset.
TagMap = dict[str, list[str]]


def unknown_rows(form: str) -> list[Row]:
    return [(form, Details(UNKNOWN))]


def is_unknown(rows: list[Row]) -> bool:
    return rows[0][1].tag == UNKNOWN


def tags_of(rows: list[Row]) -> set[str]:
    return {details.tag for _, details in rows}


class Morfeusz:
    """Readings outside the tagset are left out, so any dictionary goes with any model."""

    def __init__(
        self, dictionary: str | None, tagset: Tagset, supplement: Supplement, tag_map: TagMap
    ) -> None:
        try:
            import morfeusz2
        except ImportError:
            raise UnavailableError(
                "Polish text needs the morfeusz2 package, which is not installed; it has no build for Linux"
                " or Windows on ARM. DAG input works without it"
            ) from None
        try:
            wrapper = morfeusz2.Morfeusz(dictionary, os.environ.get("MWE_DICTIONARIES"), generate=False)
        except (OSError, RuntimeError):
            raise ModelError(
                f"Morfeusz has no dictionary {dictionary!r}; name its folder in MWE_DICTIONARIES"
            ) from None
        # The wrapper is over ten times slower than the calls beneath it.
        self._native = wrapper._morfeusz_obj
        # A pipeline may be shared between threads, and we do not count on Morfeusz to allow that.
        self._one_at_a_time = threading.Lock()
        self._tagset, self._supplement, self._genders = tagset, supplement, morfeusz2.GENDERS
        self._details: dict[tuple[int, int, int], list[Details]] = {}
        self._expand = cache(self._expand_tag)
        self._tag_map = tag_map
        ids = self._native.getIdResolver()
        self._abbreviations = {at for at in range(ids.getTagsCount()) if ids.getTag(at).startswith("brev")}

    def analyse(self, run: str) -> Graph:
        """Its edges are in order, and its paths cover the run."""
        if not _INVISIBLE.search(run) and unicodedata.is_normalized("NFC", run):
            return self._analyse_clean(run)
        clean, places = _cleaned(run)
        if not clean:
            return {(0, len(run)): [(run, Details(self._tag_or_unknown("interp")))]}
        graph = {
            # An emoji that was joined of several is its own lemma.
            (places[start], places[end]): [
                (typed if details.tag == "sym" and "\N{ZERO WIDTH JOINER}" in typed else lemma, details)
                for lemma, details in rows
            ]
            for (start, end), rows in self._analyse_clean(clean).items()
            for typed in [run[places[start] : places[end]]]
        }
        return (
            graph
            if graph and all(start < end for start, end in graph)
            else {(0, len(run)): unknown_rows(run)}
        )

    def _analyse_clean(self, run: str) -> Graph:
        if run.isalpha() and len(run) <= _LONGEST_PIECE:
            return self._analyse_piece(run, 0)
        graph: Graph = {}
        for offset, piece in _pieces(run):
            if len(piece) <= _LONGEST_PIECE:
                graph |= self._analyse_piece(piece, offset)
            else:
                tag = self._tag_or_unknown("dig") if piece.isdecimal() else UNKNOWN
                graph[offset, offset + len(piece)] = [(piece, Details(tag))]
        return self._with_alternatives(run, graph) if 2 < len(run) <= _LONGEST_WHOLE else graph

    def _with_alternatives(self, run: str, graph: Graph) -> Graph:
        """Segments that corpora have and Morfeusz does not offer. The model learns when to take them."""
        if not _MAY_HAVE_ALTERNATIVES.search(run):
            return graph
        extra: Graph = {}
        starts, ends = {start for start, _ in graph}, {end for _, end in graph}
        for whole in _MAYBE_WHOLE.finditer(run):
            if whole.start() in starts and whole.end() in ends:
                extra[whole.span()] = unknown_rows(whole[0])
        for number in _MAYBE_APART.finditer(run):
            if number.span() in graph:
                for part in _WORD_OR_MARK.finditer(run, *number.span()):
                    extra |= self._analyse_piece(part[0], part.start())
        return dict(sorted((extra | graph).items())) if extra else graph

    def _analyse_piece(self, piece: str, offset: int) -> Graph:
        graph: Graph = {}
        places, nodes = {0: offset}, (0, 0)
        with self._one_at_a_time:
            analyses = self._native.analyse(piece)
        # Iterating would end in a C++ exception, which costs more than the analysis.
        for found in map(analyses.__getitem__, range(len(analyses))):
            if nodes != (nodes := (found.startNode, found.endNode)):
                start = places[nodes[0]]
                end = places[nodes[1]] = start + len(found._orth)
                rows = graph.setdefault((start, end), [])
            ids, lemma = (found.tagId, found.nameId, found.labelsId), found._lemma
            # The dictionary ignores the case of abbreviations, but *tt* is not *Tt*, the Epistle to Titus.
            if (
                lemma[0].isupper()
                and found._orth.islower()
                and (ids[0] in self._abbreviations or end - start < 3)
            ):
                lemma = found._orth
            if ids not in self._details:
                notes = ",".join(found.getName(self._native)), ",".join(found.getLabels(self._native))
                self._details[ids] = [
                    Details(tag, *notes) for tag in self._expand(found.getTag(self._native))
                ]
            rows += zip(repeat(lemma), self._details[ids])
        if piece and max(places.values()) != offset + len(piece):
            return {(offset, offset + len(piece)): unknown_rows(piece)}
        for (start, end), rows in graph.items():
            form = piece[start - offset : end - offset]
            if self._tag_map:
                rows[:] = dict.fromkeys(rows)
            if extra := self._supplement.get(fold(form)):
                tags = tags_of(rows)
                rows += [(lemma, Details(tag)) for lemma, tag in extra if tag not in tags]
            if not rows:
                rows += unknown_rows(form)
        return graph if len(graph) == 1 else dict(sorted(graph.items()))

    def _tag_or_unknown(self, tag: str) -> str:
        return tag if self._tagset.read(tag) else UNKNOWN

    def _expand_tag(self, tag: str) -> list[str]:
        """`subst:sg:gen.acc:m2` is two tags, and `_` is every gender."""
        choices = [self._genders if values == "_" else values.split(".") for values in tag.split(":")]
        tags = (each for own in map(":".join, product(*choices)) for each in self._tag_map.get(own, [own]))
        return [sys.intern(tag) for tag in dict.fromkeys(tags) if self._tagset.read(tag)]


def _pieces(run: str) -> Iterator[tuple[int, str]]:
    for piece in _PIECE.finditer(run):
        if len(piece[0]) <= _LONGEST_PIECE:
            yield piece.start(), piece[0]
        else:
            yield from ((part.start(), part[0]) for part in _WORD_OR_MARK.finditer(run, *piece.span()))


def _cleaned(run: str) -> tuple[str, list[int]]:
    """The run in NFC with nothing invisible, and where each of its characters, and its end, is in the run."""
    clusters: list[tuple[int, list[str]]] = []
    for place, character in enumerate(run):
        joins_emoji = place and run[place - 1] == "\N{ZERO WIDTH JOINER}" and not character.isalnum()
        if _INVISIBLE.match(character) or joins_emoji:
            continue
        if clusters and unicodedata.combining(character):
            # Sorting a very long run of marks takes quadratic time.
            clusters[-1][1].extend(character * (len(clusters[-1][1]) < 8))
        else:
            clusters.append((place if clusters else 0, [character]))
    composed = [(place, unicodedata.normalize("NFC", "".join(cluster))) for place, cluster in clusters]
    return "".join(text for _, text in composed), [place for place, text in composed for _ in text] + [
        len(run)
    ]
