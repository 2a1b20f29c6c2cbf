"""The front end: from raw text to sentences and words, and from words to lemmas and tags."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mwe_models.corpus.batch import Batch, Column, Predicted
from mwe_models.corpus.text import SplitText
from mwe_models.text import diacritics
from mwe_models.text.design import UD_TAGS
from mwe_models.text.dictionary import dictionary_for, lemmatise, short_code
from mwe_models.text.splitting import Splitter
from mwe_models.text.tagger import Tagged, WordTagger
from mwe_models.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class FrontEnd:
    splitter: Splitter
    tagger: WordTagger | None = None

    @classmethod
    def unlearnt(cls, language: str | None, known: Vocabulary) -> Self:
        """sentencex and simplemma alone."""
        return cls(Splitter(short_code(language), dictionary_for(language), known))

    def words_of(self, tokens: SplitText) -> tuple[SplitText, Predicted | None]:
        """The words with their lemmas and tags, and those again if an MWE model is to read them."""
        if self.tagger is None:
            dictionary = self.splitter.dictionary
            # A model knows its own corpus's lemmas better than the dictionary does.
            return replace(
                tokens, tags={"lemma": lemmatise(tokens.form, dictionary)} if dictionary else {}
            ), None
        tagged = self.tagger.tag(tokens.starts, tokens.form, may_cut=True)
        predicted = Predicted(tagged.lemma, tagged.tag)
        return replace(_as_words(tokens, tagged), tags=self.columns_of(predicted)), predicted

    def predict(self, batch: Batch) -> Predicted:
        """For words as they are given. Only a front end with a tagger can."""
        assert self.tagger
        is_polish = self.splitter.language == diacritics.LANGUAGE
        forms = diacritics.restored(batch.form, self.splitter.known) if is_polish else batch.form
        return Predicted(*self.tagger.tag(batch.starts, forms, may_cut=False, given=batch.upos)[2:])

    def columns_of(self, predicted: Predicted) -> dict[str, Column]:
        """Tags that are not those of Universal Dependencies have no place in UPOS."""
        assert self.tagger
        name = "upos" if UD_TAGS.issuperset(self.tagger.design.tags) else "xpos"
        return {"lemma": predicted.lemma, name: predicted.tag}


def _as_words(tokens: SplitText, tagged: Tagged) -> SplitText:
    """The words of a token that is only cut have their own spans. Those of another share the token's."""
    token_words, counts = tagged.token_words, np.diff(tagged.token_words)
    begins, ends, surfaces = tokens.begins.repeat(counts), tokens.ends.repeat(counts), {}
    for token in np.flatnonzero(counts > 1).tolist():
        words = range(token_words[token], token_words[token + 1])
        forms = list(map(tagged.form.__getitem__, words))
        if "".join(forms) != tokens.form[token]:
            surfaces[words.start] = tokens.form[token]
            continue
        for word, form in zip(words[:0:-1], forms[:0:-1], strict=True):
            begins[word] = ends[word - 1] = ends[word] - len(form)
    return SplitText(
        token_words[tokens.starts],
        tokens.lines,
        tagged.form,
        begins,
        ends,
        tokens.guessed.repeat(counts),
        surfaces=surfaces,
    )
