title: Baselines and bigrams
notes: >-
  Replays Wang and Manning, "Baselines and Bigrams: Simple, Good Sentiment and Topic Classification" (ACL 2012):
  10-fold cross-validation with duplicates left where they fall, and IMDB's own split. The paper's folds were
  not published, so ours differ.


  Three cells fall outside the paper's significance gap, each for a difference from the authors' code (sidaw/nbsvm
  on GitHub). On MPQA, their bigrams include a text's start and end, which matters in phrases of three words: with
  those, scikit-learn's MNB bi scores 86.27 on our folds. On IMDB, their code splits at white space, where ours
  splits off punctuation: with tokenizer=whitespace and HTML stripped, NBSVM uni scores 88.35, and with
  tokenizer=whitespace alone SVM bi scores 89.03. The study's settings were left as they were first written.
overrides:
  - dataset=rt_s,mpqa,subj,rt_2k,imdb
  - cv.folds=10
  - cv.test_size=0
  - cv.group_duplicates=false
  - metric=accuracy
significant_gap: {rt_s: 0.8, mpqa: 0.8, subj: 0.8, rt_2k: 1.5, imdb: 0.4}
grids:
  - name: MNB uni
    overrides: [vectorizer=binary, model=multinomial_nb]
    published: {rt_s: 77.9, mpqa: 85.3, subj: 92.6, rt_2k: 83.45, imdb: 83.55}
  - name: MNB bi
    overrides: [vectorizer=binary_bigrams, model=multinomial_nb]
    published: {rt_s: 79.0, mpqa: 86.3, subj: 93.6, rt_2k: 85.85, imdb: 86.59}
  - name: SVM uni
    overrides: [vectorizer=binary, model=linear_svm, model.C=0.1, model.fit_intercept=false]
    published: {rt_s: 76.2, mpqa: 86.1, subj: 90.8, rt_2k: 86.25, imdb: 86.95}
  - name: SVM bi
    overrides: [vectorizer=binary_bigrams, model=linear_svm, model.C=0.1, model.fit_intercept=false]
    published: {rt_s: 77.7, mpqa: 86.7, subj: 91.7, rt_2k: 87.4, imdb: 89.16}
  - name: NBSVM uni
    overrides: [vectorizer=binary, model=nbsvm, model.fit_intercept=false]
    published: {rt_s: 78.1, mpqa: 85.3, subj: 92.4, rt_2k: 87.8, imdb: 88.29}
  - name: NBSVM bi
    overrides: [vectorizer=binary_bigrams, model=nbsvm, model.fit_intercept=false]
    published: {rt_s: 79.4, mpqa: 86.3, subj: 93.2, rt_2k: 89.45, imdb: 91.22}
