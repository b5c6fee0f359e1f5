# 5,000 objective and 5,000 subjective sentences about films (Pang and Lee 2004).
_target_: sentilab.data.named.nltk_texts
args:
  corpus: subjectivity
  by_line: true
  rows: 10000
  obj: plot.tok.gt9.5000
  subj: quote.tok.gt9.5000
