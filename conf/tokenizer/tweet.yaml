# NLTK's tweet tokenizer: keeps hashtags, mentions, links and emoticons.
_target_: sentilab.features.splitters.tweet
