# Each fold is fitted on all the rows before it. Needs dataset.time.
folds: 5
by_time: true
