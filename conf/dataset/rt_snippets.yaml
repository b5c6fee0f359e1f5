# 8,530 Rotten Tomatoes snippets (Pang and Lee 2005). Needs no download.
_target_: sentilab.data.named.packaged_reviews
args:
  source: rotten_tomatoes
