"""Learners: each fits a fold and gives a predictor."""
