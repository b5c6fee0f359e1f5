"""Arguments, Hydra, progress and messages."""
