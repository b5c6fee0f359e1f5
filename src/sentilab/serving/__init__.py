"""A fitted classifier of texts: predicting, explaining, saving and loading."""
