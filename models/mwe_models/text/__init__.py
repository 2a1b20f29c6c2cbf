"""Raw text in any language, by simplemma: sentences, words and lemmas."""
