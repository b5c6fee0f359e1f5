folds: 5
repeats: 1
