"""Training data as lattices with the right answers, from DAG files or from CoNLL-U."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from mwe_common.errors import InputError, quote
from mwe_models.corpus.batch import NO_VALUE, Column, offsets_of
from mwe_models.corpus.dag_format import DagFile
from mwe_models.corpus.folding import WITHOUT_DIACRITICS, composed, fold
from mwe_models.corpus.lattice import Lattice
from mwe_models.corpus.spacing import glued_words, paragraph_openers
from mwe_models.corpus.table import Table
from mwe_models.corpus.tagset import UNKNOWN, Tagset
from mwe_models.jit import Bools, Ints
from mwe_models.polish.analyser import Analyser
from mwe_models.polish.analysis import analyse_text
from mwe_models.polish.morfeusz import Supplement
from mwe_models.polish.parts import clean_lemma

# Without `# newpar` comments, so many sentences make a paragraph, to teach where sentences end.
_SENTENCES_IN_A_PARAGRAPH = 4
# A reading joins the dictionary's if training has it this often, and for this share of the form's uses.
_SUPPLEMENT_COUNT, _SUPPLEMENT_SHARE = 2, 0.005


@dataclass(frozen=True)
class Gold:
    """By edge. One that is `right` has its tag and lemma, unless they are not known, which is "".

    Where the graph lacks a gold word, no edge is right, and all are `possible`.
    """

    lattice: Lattice
    right: Bools
    possible: Bools
    tag: Column
    lemma: Column
    ends_sentence: Bools

    def select(self, edges: Ints) -> Self:
        columns = self.tag.select(edges), self.lemma.select(edges)
        return type(self)(
            self.lattice.select(edges),
            self.right[edges],
            self.possible[edges],
            *columns,
            self.ends_sentence[edges],
        )

    def has_tag(self, tags: Column, edges: Ints) -> Bools:
        """Whether each of `tags` is the gold tag of its edge."""
        return self.tag.select(edges).equals(tags)


def gold_of_dag(file: DagFile) -> tuple[Gold, int]:
    """Also how many graphs were left out, because their weights are no path."""
    lattice, unbalanced = file.lattice, file.unbalanced()
    heaviest = np.lexsort((-file.weights, lattice.row_edges))[lattice.row_starts[:-1]]
    right = file.weights[heaviest] > 0
    is_tagged = right & lattice.tag.map(UNKNOWN.__ne__, np.bool_)[heaviest]
    lemmas = Column(lattice.lemma.ids, [clean_lemma(lemma) for lemma in lattice.lemma.values])
    tag, lemma = (_or_nothing(column, heaviest, is_tagged) for column in (lattice.tag, lemmas))
    ends = np.isin(lattice.heads, lattice.heads[right & file.ends_sentence[heaviest]])
    gold = Gold(lattice, right, right, tag, lemma, ends)
    return gold.select(np.flatnonzero(~unbalanced[lattice.edge_graphs])), int(unbalanced.sum())


class GoldWords(NamedTuple):
    """`gaps` has what comes before each: nothing (0), a space (1), or the start of a paragraph (2)."""

    forms: Column
    tags: Column
    lemmas: Column
    gaps: Ints
    ends_sentence: Bools

    @classmethod
    def of(cls, table: Table, tagset: Tagset) -> "GoldWords":
        tags, lemmas, starts = table.word_column("XPOS"), table.batch.lemma, table.sentence_starts
        tags, lemmas = (
            Column(c.ids, ["" if value in NO_VALUE else value for value in c.values]) for c in (tags, lemmas)
        )
        for word in np.flatnonzero(
            tags.map(lambda tag: tag not in ("", UNKNOWN) and not tagset.read(tag), np.bool_)
        )[:1]:
            message = f"XPOS is {quote(tags[word])}, which is not in the tagset; see --tagset"
            raise InputError(message, line=int(table.word_line_numbers[word]))

        opens = paragraph_openers(table)
        opens = opens if opens.any() else np.arange(len(opens)) % _SENTENCES_IN_A_PARAGRAPH == 0
        gaps = np.where(glued_words(table), 0, 1)
        gaps[starts[:-1][opens]] = 2
        return cls(table.batch.form, tags, lemmas, gaps, np.isin(np.arange(len(gaps)), starts[1:] - 1))

    def without_diacritics(self, one_in: int) -> "GoldWords":
        """Of one paragraph in so many."""
        words = np.flatnonzero(np.cumsum(self.gaps == 2) % one_in == 1)
        forms, tags, lemmas = (column.select(words) for column in self[:3])
        forms = Column(
            forms.ids, [composed(form).translate(WITHOUT_DIACRITICS) or form for form in forms.values]
        )
        return GoldWords(forms, tags, lemmas, self.gaps[words], self.ends_sentence[words])


def gold_of_words(given: GoldWords, analyser: Analyser) -> Gold:
    """The text is put together again and analysed, so that training meets the graphs that tagging will."""
    forms, tags, lemmas, gaps, ends_sentence = given
    text = "".join(
        ("", " ", "\n\n")[gap] + form for gap, form in zip(gaps.tolist(), forms.strings(), strict=True)
    )
    ends = offsets_of(gaps + forms.map(len, np.int64))[1:]
    begins = ends - forms.map(len, np.int64)

    analysed = analyse_text(text, analyser)
    words = np.searchsorted(begins, analysed.begins, "right") - 1
    right = (analysed.begins == begins[words]) & (analysed.ends == ends[words])
    runs = np.cumsum(gaps > 0)
    is_missing = np.bincount(words[right], minlength=len(begins)) == 0
    possible = right | np.isin(runs[words], runs[is_missing])
    tag, lemma = (
        _or_nothing(column, words, right & tags.map(UNKNOWN.__ne__, np.bool_)[words])
        for column in (tags, lemmas)
    )
    return Gold(analysed.lattice, right, possible, tag, lemma, np.isin(analysed.ends, ends[ends_sentence]))


def learn_supplement(golds: Sequence[Gold], *, also_unknown: bool) -> Supplement:
    """The readings that the gold keeps giving to words, and the dictionary does not."""
    uses: Counter[str] = Counter()
    lacking: Counter[tuple[str, str, str]] = Counter()
    for gold in golds:
        lattice = gold.lattice
        offered = np.logical_or.reduceat(
            gold.has_tag(lattice.tag, lattice.row_edges), lattice.row_starts[:-1]
        )
        tagged = gold.tag.filled() & gold.lemma.filled() & (~lattice.unknown | also_unknown)
        uses.update(map(fold, lattice.form.select(np.flatnonzero(tagged)).strings()))
        lacking.update(
            (fold(lattice.form[e]), gold.tag[e], gold.lemma[e])
            for e in np.flatnonzero(tagged & ~offered).tolist()
        )
    supplement: Supplement = {}
    for (form, tag, lemma), count in lacking.most_common():
        if count >= max(_SUPPLEMENT_COUNT, _SUPPLEMENT_SHARE * uses[form]):
            supplement.setdefault(form, []).append((lemma, tag))
    return supplement


def _or_nothing(column: Column, rows: Ints, keep: Bools) -> Column:
    return Column(np.where(keep, column.ids[rows] + 1, 0), ["", *column.values])
