"""A model with its views: texts in, labels out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sentilab.arrays import Floats
from sentilab.data.strings import in_blocks
from sentilab.errors import SentilabError
from sentilab.features.base import FittedView, Inputs, as_texts
from sentilab.predictors.base import Predictor
from sentilab.serving.explanation import Explanation, explain
from sentilab.targets import Labels, Target

# Texts are taken in blocks of about this size, so that memory does not grow with their number.
_BLOCK_BYTES = 8 << 20


@dataclass(frozen=True, eq=False, repr=False)
class TextClassifier:
    """Takes a string, a list, an array, a Series or a one-column DataFrame, and gives one answer a text."""

    target: Target
    views: Mapping[str, FittedView]
    model: Predictor
    text_columns: tuple[str, ...] = ()
    """The columns that it was trained on, if they had names and the model's format holds them."""

    def __repr__(self) -> str:
        return f"TextClassifier(classes={self.classes}, features={sum(map(len, self.views.values()))})"

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.classes

    @property
    def has_probabilities(self) -> bool:
        return self.model.link is not None

    def predict(self, texts: Iterable[str | None]) -> list[Any]:
        """A class's name for each text, or with several labels a list of names."""
        return self.predict_with_scores(texts)[0]

    def predict_proba(self, texts: Iterable[str | None]) -> Floats:
        """A column for each of `classes`."""
        if not self.has_probabilities:
            raise SentilabError("This model gives no probabilities. Run it with model.calibrate=true.")
        return self.classify(texts)[1]

    def predict_with_scores(self, texts: Iterable[str | None]) -> tuple[list[Any], Floats]:
        """The labels, and for each class its probability if the model has them, else its score."""
        labels, scores = self.classify(texts)
        return self.target.to_column(labels).to_pylist(), scores

    def classify(self, texts: Iterable[str | None]) -> tuple[Labels, Floats]:
        """As `predict_with_scores`, with the labels in the target's own form."""
        nothing = np.empty((0, len(self.classes)))
        answers = [self.model.predict(inputs, self.target) for inputs in self._inputs(texts)]
        labels, scores = zip(*answers or [(self.target.decide(nothing), nothing)], strict=True)
        return np.concatenate(labels), np.concatenate(scores)

    def explain(self, texts: Iterable[str | None]) -> list[Explanation]:
        return [each for inputs in self._inputs(texts) for each in explain(inputs, self.target, self.views, self.model)]

    def _inputs(self, texts: Iterable[str | None]) -> Iterator[Inputs]:
        for block in filter(len, in_blocks(as_texts(texts), _BLOCK_BYTES)):
            yield {name: view.transform(block) for name, view in self.views.items()}
