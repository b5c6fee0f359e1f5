# The default: words, pairs of words and the starts of words. It keeps nothing that only one text holds.
weighting: log_count
ngram_range: [1, 2]
min_df: 2
count_copies: false
prefix_length: 5
