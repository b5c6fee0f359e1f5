"""Overrides or a study become a checked, ordered list of runs, which is then carried out."""
