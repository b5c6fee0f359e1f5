# 1,000 sentences from film reviews; 1 is positive (Kotzias et al. 2015).
_target_: sentilab.data.named.downloaded_file
args:
  file: uci/imdb_labelled.txt
  url: https://archive.ics.uci.edu/static/public/331/sentiment+labelled+sentences.zip
  member: sentiment labelled sentences/imdb_labelled.txt
  checksum: sha256:aef2e49e3da25714d61175e3a6e68eeef74a20a2f914318dc3be9947ea86512d
encoding: utf-8
delimiter: tab
header: false
text: 0
label: 1
