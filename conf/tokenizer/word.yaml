# Words of any script, with contractions, combining marks and emoji kept whole.
_target_: sentilab.features.splitters.word
strip_html: true
