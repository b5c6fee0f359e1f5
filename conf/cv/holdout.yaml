# One validation split inside the training part.
validation_size: 0.2
repeats: 1
