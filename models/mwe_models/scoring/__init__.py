"""Measures of predictions against gold annotation."""
