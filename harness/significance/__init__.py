"""Intervals and paired tests, from the per-document statistics of runs."""
