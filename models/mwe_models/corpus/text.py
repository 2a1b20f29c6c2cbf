"""Raw text once it is split."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mwe_common.cutting import Piece
from mwe_common.errors import MOST_FAULTS_RAISED, LimitError, raise_earliest
from mwe_models.corpus.batch import Batch, Column, offsets_of
from mwe_models.corpus.limits import Limits
from mwe_models.jit import Bools, Ints

TAGS = "lemma", "upos", "xpos", "feats"


@dataclass(frozen=True)
class SplitText:
    """Sentence s has the words starts[s]:starts[s + 1], and its paragraph starts at lines[s].

    Word w is text[begins[w]:ends[w]]. With no text at hand, the two tell only where a space lies.
    """

    starts: Ints
    lines: Ints
    form: Column
    begins: Ints
    ends: Ints
    guessed: Bools
    # Those of TAGS that are known.
    tags: dict[str, Column] = field(default_factory=dict)
    # If the text goes on in a line that was cut: that line, and the offset of the cut, for ids of their own.
    resumed: tuple[int, int] | None = None
    # By its first word, each token that is not spelt as its words are. They share its span: *del* is *de el*.
    surfaces: dict[int, str] = field(default_factory=dict)

    @cached_property
    def written(self) -> Column:
        """The forms as the text has them. Of words that share a span, the first has it all."""
        if not self.surfaces:
            return self.form
        ids = np.where(
            np.append(False, self.begins[1:] < self.ends[:-1]), len(self.form.values), self.form.ids
        )
        ids[list(self.surfaces)] = len(self.form.values) + 1 + np.arange(len(self.surfaces))
        return Column(ids, [*self.form.values, "", *self.surfaces.values()])

    def tag(self, name: str) -> Column:
        return self.tags.get(name) or Column.blank(len(self.begins))

    def placed_at(self, piece: Piece) -> "SplitText":
        return replace(self, resumed=(piece.first_line, piece.first_offset)) if piece.mid_line else self

    def without_tags(self, sentences: Bools) -> "SplitText":
        """With those sentences' tags blank."""
        words = sentences.repeat(np.diff(self.starts))
        tags = {
            name: Column(np.where(words, len(column.values), column.ids), [*column.values, "_"])
            for name, column in self.tags.items()
        }
        return replace(self, tags=tags, guessed=self.guessed & ~words)

    def batch(self) -> Batch:
        return Batch.without_trees(self.starts, self.form, self.tag("lemma"), self.tag("upos"))

    def check(self, limits: Limits, text: str, first_line: int) -> None:
        sizes, lengths = np.diff(self.starts), self.ends - self.begins
        causes = {
            word: limits.too_many_characters(lengths[word])
            for word in np.flatnonzero(lengths > limits.max_word_characters)[:MOST_FAULTS_RAISED].tolist()
        } | {
            int(self.starts[sentence]): limits.too_many_words(sizes[sentence])
            for sentence in np.flatnonzero(sizes > limits.max_sentence_words)[:MOST_FAULTS_RAISED]
        }
        raise_earliest(
            LimitError(cause, line=first_line + text.count("\n", 0, self.begins[word]))
            for word, cause in causes.items()
        )


def begins_of(text: str, lengths: Ints) -> Ints:
    """Where each of some pieces starts, which in order hold all the text but its white space."""
    characters = np.frombuffer(text.encode("utf-32-le"), "<U1")
    return np.flatnonzero(~np.strings.isspace(characters))[offsets_of(lengths)[:-1]]
