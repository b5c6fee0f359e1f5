"""Texts to vectors, by a pretrained encoder. Nothing here sees a label or a fold, and only `network` imports torch."""
