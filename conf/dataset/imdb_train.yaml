# The 25,000 training reviews of the Large Movie Review Dataset (Maas et al. 2011). Needs no download.
_target_: sentilab.data.named.packaged_reviews
args:
  source: imdb
