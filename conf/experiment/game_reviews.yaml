title: Game reviews, in four steps
notes: >-
  Replays the post "Naive Bayes for Sentiment Analysis" (martinpella, 2018): Metacritic reviews scored above 85
  or below 50, at most 5,000 characters long, the larger class sampled down to the smaller, 80% for training.
  The published figures are test accuracies on the metacritic dataset. Scores on any other data are not a
  replication of them.
overrides:
  - dataset=metacritic
  - dataset.max_length=5000
  - dataset.balance=true
  - tokenizer=punct
  - vectorizer=count
  - metric=accuracy
  - top_tokens=10
grids:
  - name: 1. Naive Bayes
    overrides: [model=multinomial_nb]
    published: {metacritic: 90.38}
  - name: 2. Logistic regression
    overrides: [model=logreg, model.C=0.2]
    published: {metacritic: 92.75}
  - name: 3. Without "ea"
    overrides: [model=logreg, model.C=0.2, "tokenizer.drop=[ea]"]
    published: {metacritic: 92.8}
  - name: 4. TF-IDF bigrams
    overrides: [model=logreg, model.C=30, vectorizer=tfidf_bigrams, tokenizer.strip_accents=true]
    published: {metacritic: 94.83}
