weighting: binary
ngram_range: [1, 2]
