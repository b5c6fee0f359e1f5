# 127,699 game reviews with scores from 0 to 100, cut at the thresholds of their collector (martinpella 2018).
_target_: sentilab.data.named.downloaded_file
args:
  file: metacritic/reviews.csv
  url: https://raw.githubusercontent.com/martinpella/metacritic/1ba33f19cc7e3c40aa99bd38214d36fd9f857e08/data/reviews.csv
  checksum: git:f2ce9055e06a1506d710b30340def7071c679ecd
text: text
label: score
negative_below: 50
positive_above: 85
