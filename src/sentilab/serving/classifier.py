"""A model with its views: texts in, labels out."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sentilab.data.strings import in_blocks
from sentilab.errors import SentilabError
from sentilab.features.views import FittedView, as_texts
from sentilab.models.fitted import Floats, Model
from sentilab.serving.explanation import Explanation, explain

# Texts are taken in blocks of about this size, so that memory does not grow with their number.
_BLOCK_BYTES = 8 << 20


@dataclass(frozen=True, eq=False, repr=False)
class TextClassifier:
    """Takes a string, a list, an array, a Series or a one-column DataFrame, and gives one answer a text."""

    classes: tuple[str, ...]
    views: tuple[FittedView, ...]
    model: Model

    def __repr__(self) -> str:
        return f"TextClassifier(classes={self.classes}, features={sum(len(view.vocabulary) for view in self.views)})"

    @property
    def has_probabilities(self) -> bool:
        return self.model.has_probabilities

    def predict(self, texts: Iterable[str | None]) -> list[str]:
        return self.predict_with_scores(texts)[0]

    def predict_proba(self, texts: Iterable[str | None]) -> Floats:
        """A column for each of `classes`."""
        if not self.has_probabilities:
            raise SentilabError("This model gives no probabilities. For an SVM, run it with model.calibrate=true.")
        return self.predict_with_scores(texts)[1]

    def predict_with_scores(self, texts: Iterable[str | None]) -> tuple[list[str], Floats]:
        """The labels, and for each class its probability if the model has them, else its score."""
        labels: list[str] = []
        scores = [np.empty((0, len(self.classes)))]
        for block in _blocks(texts):
            predicted, block_scores = self.model.predict([view.transform(block) for view in self.views])
            labels += [self.classes[number] for number in predicted.tolist()]
            scores.append(block_scores)
        return labels, np.concatenate(scores)

    def explain(self, texts: Iterable[str | None]) -> list[Explanation]:
        return [each for block in _blocks(texts) for each in explain(block, self.classes, self.views, self.model)]


def _blocks(texts: Iterable[str | None]) -> list[pa.LargeStringArray]:
    return [block for block in in_blocks(as_texts(texts), _BLOCK_BYTES) if len(block)]
