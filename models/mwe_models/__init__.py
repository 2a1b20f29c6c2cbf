"""The corpora, models and measures of mwe-tagger."""
