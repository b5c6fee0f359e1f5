weighting: tfidf
sublinear_tf: false
