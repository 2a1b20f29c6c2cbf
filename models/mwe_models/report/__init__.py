"""Counts and concordances of the expressions in tagged files."""
