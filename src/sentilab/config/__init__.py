"""Typed, validated settings. Imports nothing heavy, so that a mistyped option is answered at once."""
