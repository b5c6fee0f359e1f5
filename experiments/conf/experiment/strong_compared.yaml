title: The strong recipe beside single models
notes: >-
  Identical texts stay on one side of every split. The recipe was developed on rt_s, mpqa, subj and rt_2k. It never
  saw the UCI files or the Steam stand-in until it was fixed, though they helped to choose the default model.
overrides:
  - dataset=uci_imdb,uci_amazon,uci_yelp,steam_stand_in
  - metric=accuracy
grids:
  - {name: strong, overrides: [model=stack]}
  - {name: default, overrides: [model=nb_logreg]}
  - {name: NBSVM, overrides: [model=nbsvm]}
  - {name: TF-IDF SVM, overrides: [vectorizer=tfidf_bigrams, model=linear_svm]}
