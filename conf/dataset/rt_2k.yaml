# 2,000 full film reviews (Pang and Lee 2004).
_target_: sentilab.data.named.nltk_texts
args:
  corpus: movie_reviews
  by_line: false
  rows: 2000
  neg: neg/*.txt
  pos: pos/*.txt
