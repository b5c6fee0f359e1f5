weighting: tfidf
ngram_range: [1, 2]
min_df: 3
max_df: 0.9
sublinear_tf: true
