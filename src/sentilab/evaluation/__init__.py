"""Fits, scores, top tokens and significance."""
