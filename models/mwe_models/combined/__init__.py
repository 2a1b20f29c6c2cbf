"""The `combined` identifier: a lexicon and the CRFs propose candidates, and one classifier judges them."""
