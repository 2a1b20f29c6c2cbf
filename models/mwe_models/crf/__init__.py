"""Conditional random fields on arrays: inference, feature hashing and training."""
