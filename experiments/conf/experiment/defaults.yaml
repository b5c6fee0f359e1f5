title: Candidates for the default
notes: >-
  Untuned combinations that give probabilities, by cross-validation alone. The default's own settings were chosen
  on these corpora, so its scores are development scores.
overrides:
  - dataset=rt_s,mpqa,subj,rt_2k,imdb_train,uci_imdb,uci_amazon,uci_yelp,steam_stand_in,metacritic_stand_in
  - cv.test_size=0
  - tracking.save_model=false
grids:
  - {name: default, overrides: [model=nb_logreg]}
  - {name: calibrated NBSVM, overrides: [model=nbsvm, model.calibrate=true]}
  - {name: Naive Bayes, overrides: [model=multinomial_nb]}
  - {name: calibrated TF-IDF SVM, overrides: [vectorizer=tfidf_bigrams, model=linear_svm, model.calibrate=true]}
  - {name: TF-IDF logistic regression, overrides: [vectorizer=tfidf_bigrams, model=logreg]}
