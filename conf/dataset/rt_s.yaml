# 10,662 Rotten Tomatoes snippets (Pang and Lee 2005).
_target_: sentilab.data.named.nltk_texts
args:
  corpus: sentence_polarity
  by_line: true
  rows: 10662
  neg: rt-polarity.neg
  pos: rt-polarity.pos
