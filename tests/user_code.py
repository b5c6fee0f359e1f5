"""Models as a user might write them, some of which misbehave on purpose."""

import os
import time
from pathlib import Path

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline


class Moody(MultinomialNB):
    def __init__(self, mood="fine"):
        super().__init__()
        self.mood = mood

    def fit(self, X, y):
        if self.mood == "raises":
            raise RuntimeError("not today")
        if self.mood == "crashes":
            os._exit(3)
        while self.mood == "waits" and not Path("go").exists():
            Path("waiting").touch()
            time.sleep(0.05)
        return super().fit(X, y)


def shout(text):
    return text.upper().split()


def pipeline_with_a_lambda():
    return make_pipeline(CountVectorizer(preprocessor=lambda text: text.lower()), MultinomialNB())
