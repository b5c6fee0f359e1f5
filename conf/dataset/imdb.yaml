# The Large Movie Review Dataset: 25,000 training and 25,000 test reviews; 1 is positive (Maas et al. 2011).
_target_: sentilab.data.named.downloaded_parts
args:
  file: imdb/{part}.parquet
  url: https://huggingface.co/datasets/stanfordnlp/imdb/resolve/main/plain_text/{part}-00000-of-00001.parquet
  rows_per_class: 12500
