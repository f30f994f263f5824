"""Pair the plans of runs, and tell which differences between them are more than chance."""
