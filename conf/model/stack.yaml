# @package _global_
# The `strong` recipe. Each view names only what differs from the run's tokenizer and vectorizer.
views:
  phrases:
    tokenizer: {mark_negation: true}
    vectorizer: {weighting: binary, ngram_range: [1, 4], min_df: 2}
  stems:
    tokenizer: {mark_negation: true, stem: snowball}
    vectorizer: {weighting: binary, ngram_range: [1, 1], min_df: 1}
  # A long text's verdict tends to stand at its end. A short text is read whole.
  ending:
    tokenizer: {last_words: 100}
    vectorizer: {weighting: binary, ngram_range: [1, 3], min_df: 1}
  characters:
    tokenizer: {_target_: sentilab.features.splitters.whitespace, characters: true, last_words: 40}
    vectorizer: {weighting: binary, ngram_range: [3, 6], min_df: 2}

model:
  _target_: sentilab.models.stack.Stack
  shrinkage: 5.0
  members:
    phrases:
      - {_target_: sentilab.models.ratios.NBSVM, beta: 1, unit_rows: true, use_idf: true, ratio_power: 0.5, alpha: 3}
    stems:
      - {_target_: sentilab.models.ratios.NBSVM, beta: 1, unit_rows: true, use_idf: true, ratio_power: 0}
      - {_target_: sentilab.models.ratios.RatioSum, alpha: 0.5}
    ending:
      - {_target_: sentilab.models.ratios.RatioSum, alpha: 0.5}
    characters:
      - {_target_: sentilab.models.ratios.NBSVM, beta: 1, unit_rows: true, use_idf: true, ratio_power: 0.5, alpha: 1}
