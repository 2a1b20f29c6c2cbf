"""The HTTP service of mwe-tagger."""
