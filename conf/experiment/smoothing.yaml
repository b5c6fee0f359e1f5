title: Smoothing and stop words
notes: >-
  Replays the post "Sentiment Prediction using Naive Bayes Algorithm" on the UCI Sentiment Labelled Sentences
  (Kotzias et al., 2015), with multinomial Naive Bayes beside the post's model. The post claims that smoothing
  and stop words together add 6 points, 3 of them from stop words.
overrides:
  - dataset=uci_imdb,uci_amazon,uci_yelp
  - tokenizer.keep_punctuation=false
  - vectorizer=count
  - cv=repeated
  - cv.dev_size=0.1
  - cv.test_size=0.1
  - metric=accuracy
  - top_tokens=10
  - model.rank_by=p_word_given_class
grids:
  - name: Presence NB, no smoothing
    overrides:
      - model=presence_nb
      - model.alpha=0
  - name: Presence NB, +1
    overrides:
      - model=presence_nb
      - model.alpha=1
  - name: Presence NB, Laplace
    overrides:
      - model=presence_nb
      - &alphas model.alpha=0.1,0.25,0.5,1,2,4,8
  - name: Presence NB, stop words
    overrides:
      - model=presence_nb
      - *alphas
      - tokenizer.stop_words=nltk
  - name: Presence NB, stop and domain words
    overrides:
      - model=presence_nb
      - *alphas
      - tokenizer.stop_words=nltk
      - &domain tokenizer.drop=[movie,movies,film,films,phone,product,food,place]
  - name: Multinomial NB, no smoothing
    overrides:
      - model=multinomial_nb
      - model.alpha=0
  - name: Multinomial NB, +1
    overrides:
      - model=multinomial_nb
      - model.alpha=1
  - name: Multinomial NB, Laplace
    overrides:
      - model=multinomial_nb
      - *alphas
  - name: Multinomial NB, stop words
    overrides:
      - model=multinomial_nb
      - *alphas
      - tokenizer.stop_words=nltk
  - name: Multinomial NB, stop and domain words
    overrides:
      - model=multinomial_nb
      - *alphas
      - tokenizer.stop_words=nltk
      - *domain
report:
  contrasts:
    - name: Presence NB, smoothing
      before: Presence NB, no smoothing
      after: Presence NB, Laplace
      published: {uci_imdb: 3}
    - name: Presence NB, stop words
      before: Presence NB, Laplace
      after: Presence NB, stop and domain words
      published: {uci_imdb: 3}
    - name: Presence NB, both
      before: Presence NB, no smoothing
      after: Presence NB, stop and domain words
      published: {uci_imdb: 6}
    - name: Multinomial NB, smoothing
      before: Multinomial NB, no smoothing
      after: Multinomial NB, Laplace
    - name: Multinomial NB, stop words
      before: Multinomial NB, Laplace
      after: Multinomial NB, stop and domain words
    - name: Multinomial NB, both
      before: Multinomial NB, no smoothing
      after: Multinomial NB, stop and domain words
  top_tokens:
    - Presence NB, +1
    - Presence NB, stop words
    - Presence NB, stop and domain words
  vocabulary: Presence NB, +1
