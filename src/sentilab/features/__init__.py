"""Texts become token ids, n-gram counts and one fold's weighted matrix."""
