"""Segmentation, tagging and lemmas over the graphs of a morphological analyser."""
