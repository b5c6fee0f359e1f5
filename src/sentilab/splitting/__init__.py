"""A corpus becomes train, dev and test parts, folds, and the inner splits of any training rows."""
