"""Fitted models as plain data. Only `estimator` needs scikit-learn, so a saved model loads and answers quickly."""
