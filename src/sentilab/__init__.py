"""Strong, honest baselines for text classification."""

__version__ = "0.1.0"
