"""The graph of a run of text: Morfeusz's, and what a model adds to it."""

import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from pydantic import BaseModel

from mwe_models.corpus.batch import Column
from mwe_models.corpus.tagset import UNKNOWN, Tagset
from mwe_models.jit import Bools, Ints
from mwe_models.polish import old_spelling
from mwe_models.polish.diacritics import WORD, Diacritics
from mwe_models.polish.morfeusz import (
    Details,
    Graph,
    Morfeusz,
    Row,
    Supplement,
    TagMap,
    is_unknown,
    unknown_rows,
)

# About 70 MB. Morfeusz is half the time that text takes, and short words come again.
_RUNS_REMEMBERED, _LONGEST_REMEMBERED = 70_000, 12
# Among the qualifiers of a reading that is another spelling's.
_RESPELT = "respelt"
_MOST_WORDS_RESPELT = 8
_DATE = re.compile(r"(?<![\d.])(?:\d\d?[./-]\d\d?[./-](?:\d\d){1,2}|\d{4}[./-]\d\d[./-]\d\d)(?!\d)")
_YEAR_AND_ITS_MARK = re.compile(r"([\d./-]*\d{4})(r\W*)")
# New verbs nearly all end in *-ować*.
_NEW_VERB, _KNOWN_STEM = re.compile(r"([^\W\d]{2,30})(owa(?:łe[mś]|ła[mś]|(?:li|ły)(?:śmy|ście)))"), "prac"
_LETTERS_WITH_STOPS = re.compile(r"(?<![\w.])(?:[^\W\d_]\.){2,}")
# Abbreviations that the dictionary lacks. The last stop of *o.o.* is often left out.
_COMPANY_FORMS = {
    "o.o": ("ograniczony", "odpowiedzialność"),
    "s.c": ("spółka", "cywilny"),
    "sp.j": ("spółka", "jawny"),
    "sp.k": ("spółka", "komandytowy"),
}
_COMPANY_FORM = re.compile(r"(?<![^\W\d])(o|s|sp)\.([ocjk])(?!\w)", re.IGNORECASE)
_ABBREVIATION = Details("brev:pun")
# Such a mark changes no reading of the word, as a full stop after a short one may.
_WORD_AND_MARK = re.compile(r'([^\W\d_]{1,19})([,;:!?)”"]|(?<=\w{7})\.)')


class Additions(BaseModel):
    """What training adds to the dictionary. A model that has none of one does without."""

    supplement: Supplement = {}
    tag_map: TagMap = {}
    diacritics: Diacritics | None = None
    respellings: list[old_spelling.Rule] = []
    # Segments that the corpus cuts off the end of a word, where the dictionary does not.
    clitics: dict[str, list[tuple[str, str]]] = {}


class Analyser:
    def __init__(self, dictionary: str | None, tagset: Tagset, additions: Additions) -> None:
        self.morfeusz = Morfeusz(dictionary, tagset, additions.supplement, additions.tag_map)
        self._tagset, self._additions = tagset, additions
        self._remembered = lru_cache(_RUNS_REMEMBERED)(self._analyse)
        self._restored = lru_cache(_RUNS_REMEMBERED // 4)(self._restore)

    def analyse(self, run: str, lacks_diacritics: bool = False) -> Graph:
        """Its edges are in order, and its paths cover the run. It may be shared, so do not change it."""
        if not run[-1:].isalpha() and (parts := _WORD_AND_MARK.fullmatch(run)):
            [rows] = self._remembered(parts[2]).values()
            return self.analyse(parts[1], lacks_diacritics) | {parts.span(2): rows}
        if len(run) > _LONGEST_REMEMBERED:
            return self._restore(run) if lacks_diacritics else self._analyse(run)
        return self._restored(run) if lacks_diacritics else self._remembered(run)

    def knows(self, word: str) -> bool:
        return _is_known(self.analyse(word))

    def lacking_diacritics(self, runs: Column, paragraphs: Ints) -> Bools:
        if not self._additions.diacritics:
            return np.zeros(len(paragraphs), np.bool_)
        return self._additions.diacritics.lacking(
            runs, paragraphs, lambda word: _is_respelt(self.analyse(word)), self._is_full_word
        )

    def _is_full_word(self, word: str) -> bool:
        rows = self.morfeusz.analyse(word).get((0, len(word)), ())
        return any(not details.tag.startswith((UNKNOWN, "brev")) for _, details in rows)

    def _analyse(self, run: str) -> Graph:
        if year := _YEAR_AND_ITS_MARK.fullmatch(run):
            return self._analyse(year[1]) | _shifted(self._analyse(year[2]), year.start(2))
        graph = self.morfeusz.analyse(run)
        if self._additions.respellings or self._additions.clitics:
            for word in _words_of(run, graph):
                graph = _merged(graph, word.span(), self._as_old_word(word[0]))
        # Even among right words, an unknown one may lack a diacritic. One with a capital is sooner a name.
        if (diacritics := self._additions.diacritics) and not _is_known(graph):
            bare = run.removesuffix(".")
            if bare.isalpha() and (bare.islower() or bare.lower() in diacritics.telltales):
                graph = _merged(graph, (0, len(bare)), self._as_spelt(bare, diacritics.spellings(bare)))
        if (verb := _NEW_VERB.fullmatch(run)) and not _is_known(graph):
            graph = self._with_clitic_apart(verb) or graph
        return graph if run.isalpha() or len(graph) < 3 else self._with_settled_readings(run, graph)

    def _with_clitic_apart(self, verb: re.Match[str]) -> Graph:
        """Cut as a known verb with the same ending is."""
        stem, alike = verb[1], self.morfeusz.analyse(_KNOWN_STEM + verb[2])
        [_, *others] = _shifted(alike, len(stem) - len(_KNOWN_STEM)).items()
        clitics = dict(others)
        return {(0, start): unknown_rows(verb[0][:start]) for start, _ in list(clitics)[:1]} | clitics

    def _as_old_word(self, word: str) -> Iterable[Graph]:
        known = self._known_or_respelt(word)
        if not _is_known(self.morfeusz.analyse(word)):
            yield from known
        for clitic, readings in self._additions.clitics.items():
            if len(host := word.removesuffix(clitic)) in range(2, len(word)):
                rows = {(len(host), len(word)): [(lemma, Details(tag)) for lemma, tag in readings]}
                yield from (each | rows for each in self._known_or_respelt(host))

    def _known_or_respelt(self, word: str) -> list[Graph]:
        if _is_known(graph := self.morfeusz.analyse(word)):
            return [graph]
        for spellings in old_spelling.modern_spellings(word, self._additions.respellings):
            if found := self._as_spelt(word, spellings):
                return found
        return []

    def _restore(self, run: str) -> Graph:
        graph, diacritics = self.analyse(run), self._additions.diacritics
        assert diacritics
        for word in _words_of(run, graph):
            if word[0].isascii() or not self.knows(word[0]):
                graph = _merged(graph, word.span(), self._as_spelt(word[0], diacritics.spellings(word[0])))
        return graph

    def _as_spelt(self, word: str, spellings: Iterable[str]) -> list[Graph]:
        """The graphs of the spellings that are known, over the word's own letters."""
        graphs = []
        for spelling in spellings:
            # Words are cut near their end, so places are counted from there.
            graph, shift = self.morfeusz.analyse(spelling), len(word) - len(spelling)
            if _is_known(graph) and all(end + shift > 0 for _, end in graph):
                graphs.append(
                    {
                        (start and start + shift, end + shift): list(map(_as_respelt, rows))
                        for (start, end), rows in graph.items()
                    }
                )
        return graphs

    def _with_settled_readings(self, run: str, graph: Graph) -> Graph:
        """The parts of a date are numbers, and letters with stops are abbreviations."""
        settled: Graph = {}
        for date in _DATE.finditer(run) if self._tagset.has("dig") else ():
            numbers = ((start, end) for start, end in graph if date.start() <= start and end <= date.end())
            settled |= {
                (start, end): [(run[start:end], Details("dig"))]
                for start, end in numbers
                if run[start].isdigit()
            }
        if self._tagset.has(_ABBREVIATION.tag):
            for letters in _LETTERS_WITH_STOPS.finditer(run):
                for at in range(*letters.span(), 2):
                    rows = [row for row in graph.get((at, at + 1), ()) if row[1].tag == _ABBREVIATION.tag]
                    settled[at, at + 1] = rows or [(run[at], _ABBREVIATION)]
            for form in _COMPANY_FORM.finditer(run):
                for group, lemma in enumerate(_COMPANY_FORMS.get(form[0].lower(), ()), 1):
                    settled[form.span(group)] = [(lemma, _ABBREVIATION)]
        return {span: settled.get(span, rows) for span, rows in graph.items()} if settled else graph


def _shifted(graph: Graph, shift: int) -> Graph:
    return {(start + shift, end + shift): rows for (start, end), rows in graph.items()}


def _is_known(graph: Graph) -> bool:
    return not any(map(is_unknown, graph.values()))


def _is_respelt(graph: Graph) -> bool:
    return all(rows[0][1].qualifiers.endswith(_RESPELT) for rows in graph.values())


def _as_respelt(row: Row) -> Row:
    lemma, details = row
    return lemma, details._replace(qualifiers=f"{details.qualifiers},{_RESPELT}".lstrip(","))


def _words_of(run: str, graph: Graph) -> list[re.Match[str]]:
    """Those at whose ends the graph has nodes."""
    nodes = {node for span in graph for node in span}
    return [word for word in WORD.finditer(run) if nodes.issuperset(word.span())][:_MOST_WORDS_RESPELT]


def _merged(graph: Graph, span: tuple[int, int], others: Iterable[Graph]) -> Graph:
    """With further paths through a word. If it was unknown, they take its place."""
    added: Graph = {}
    for other in others:
        for (start, end), rows in other.items():
            added.setdefault((span[0] + start, span[0] + end), []).extend(rows)
    if not added:
        return graph
    kept = {edge: rows for edge, rows in graph.items() if edge != span or not is_unknown(rows)}
    for edge, rows in added.items():
        own = [row for row in kept.get(edge, ()) if row[1].tag != UNKNOWN]
        had = {(lemma, details.tag) for lemma, details in own}
        kept[edge] = own + [row for row in dict.fromkeys(rows) if (row[0], row[1].tag) not in had]
    return dict(sorted(kept.items()))
