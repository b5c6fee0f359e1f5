folds: 5
repeats: 10
