# 1,000 sentences from phone reviews; 1 is positive (Kotzias et al. 2015).
_target_: sentilab.data.named.downloaded_file
args:
  file: uci/amazon_cells_labelled.txt
  url: https://archive.ics.uci.edu/static/public/331/sentiment+labelled+sentences.zip
  member: sentiment labelled sentences/amazon_cells_labelled.txt
  checksum: sha256:47003fc0a0d4840b00e96e715b6189bad09e7443a3da41c4cbe12ffc79f86ae3
encoding: utf-8
delimiter: tab
header: false
text: 0
label: 1
