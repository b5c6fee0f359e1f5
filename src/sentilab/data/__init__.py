"""Files and named datasets become a labelled corpus, then parts and folds."""
