# Steam reviews with their authors' own thumbs, from woctezuma/steam-reviews-data on GitHub. Not downloaded for you.
_target_: sentilab.data.files.read_files
path: ${oc.env:SENTILAB_DATA}/stand_ins/steam_reviews.parquet
text: text
label: label
