"""Sentences as columns, and the readers and writers of each format."""
