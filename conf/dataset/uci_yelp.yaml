# 1,000 sentences from restaurant reviews; 1 is positive (Kotzias et al. 2015).
_target_: sentilab.data.named.downloaded_file
args:
  file: uci/yelp_labelled.txt
  url: https://archive.ics.uci.edu/static/public/331/sentiment+labelled+sentences.zip
  member: sentiment labelled sentences/yelp_labelled.txt
  checksum: sha256:c76468b7b5c6e56a0804d728345c5f84aa2142ddb214420f61cc9cfd4c00d2ea
encoding: utf-8
delimiter: tab
header: false
text: 0
label: 1
