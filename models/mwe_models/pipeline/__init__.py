"""The stages in order: reading, choosing a model, splitting text, tagging, recovery and writing.

Programs use `library`. A server uses `catalogue`, and in its workers `engine` and `batching`.
"""
