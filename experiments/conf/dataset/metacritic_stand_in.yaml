# Metacritic user reviews with their authors' own scores; experiments/README.md has the sources. Not downloaded for you.
_target_: sentilab.data.files.read_files
path: ${oc.env:SENTILAB_DATA}/stand_ins/metacritic_user_reviews.parquet
text: text
label: score
negative_below: 50
positive_above: 85
