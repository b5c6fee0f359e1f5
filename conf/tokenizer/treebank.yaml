# NLTK's Penn Treebank tokenizer, sentence by sentence.
_target_: sentilab.features.splitters.treebank
