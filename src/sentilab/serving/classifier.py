"""A model with its views: texts in, labels out."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from sentilab.arrays import Floats
from sentilab.data.strings import in_blocks
from sentilab.errors import SentilabError
from sentilab.features.base import FittedView, Inputs
from sentilab.predictors.base import Predictor
from sentilab.serving.explanation import Explanation, explain
from sentilab.serving.inputs import texts_in
from sentilab.serving.thresholds import Thresholds
from sentilab.targets import Labels, Target

# Texts are taken in blocks of about this size, so that memory does not grow with their number.
_BLOCK_BYTES, _BLOCK_ROWS = 8 << 20, 10_000


@dataclass(frozen=True, eq=False, repr=False)
class TextClassifier:
    """Takes a string, a list, an array, a Series or a table, and gives one answer a text."""

    target: Target
    views: Mapping[str, FittedView]
    model: Predictor
    text_columns: tuple[str, ...] = ()
    """The columns that it was trained on, if they had names."""
    thresholds: Thresholds | None = None

    def __repr__(self) -> str:
        return f"TextClassifier(classes={self.classes}, features={sum(map(len, self.views.values()))})"

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.classes

    @property
    def has_probabilities(self) -> bool:
        return self.model.link is not None

    def predict(self, texts: Any, precision: float | None = None) -> list[Any]:
        """A class's name for each text, or with several labels a list of names. None where `precision` is at risk."""
        return self.predict_with_scores(texts, precision)[0]

    def predict_proba(self, texts: Any) -> Floats:
        """A column for each of `classes`."""
        self.require_probabilities()
        return self.classify(texts)[1]

    def predict_with_scores(self, texts: Any, precision: float | None = None) -> tuple[list[Any], Floats]:
        """The labels, and for each class its probability if the model has them, else its score."""
        labels, scores = self.classify(texts)
        return self.answers(labels, scores, precision).to_pylist(), scores

    def classify(self, texts: Any) -> tuple[Labels, Floats]:
        """As `predict_with_scores`, with the labels in the target's own form."""
        nothing = np.empty((0, len(self.classes)))
        answers = [self.model.predict(inputs, self.target) for inputs in self._inputs(texts)]
        labels, scores = zip(*answers or [(self.target.decide(nothing), nothing)], strict=True)
        return np.concatenate(labels), np.concatenate(scores)

    def answers(self, labels: Labels, scores: Floats, precision: float | None = None) -> pa.Array:
        """What `classify` gave, by name."""
        if precision is None:
            return self.target.to_column(labels)
        return self.require_thresholds().answers(labels, scores, self.target, precision)

    def answer_table(self, texts: Any, precision: float | None = None) -> pa.Table:
        """`predicted`, and a `probability_` column for each class if the model has them."""
        labels, scores = self.classify(texts)
        columns = {"predicted": self.answers(labels, scores, precision)}
        if self.has_probabilities:
            columns |= {f"probability_{label}": scores[:, c] for c, label in enumerate(self.classes)}
        return pa.table(columns)

    def explain(self, texts: Any) -> list[Explanation]:
        return [each for inputs in self._inputs(texts) for each in explain(inputs, self.target, self.views, self.model)]

    def never_answered(self, precision: float) -> list[str]:
        """The classes that the model is never sure enough of."""
        return [self.classes[c] for c in np.flatnonzero(np.isposinf(self.require_thresholds().at(precision)))]

    def require_probabilities(self) -> None:
        if not self.has_probabilities:
            raise SentilabError("This model gives no probabilities. Run it with model.calibrate=true.")

    def require_thresholds(self) -> Thresholds:
        if self.thresholds is None:
            raise SentilabError(
                "This model has no thresholds for a precision. They come from a run that has folds or a dev part: "
                "name that run, or the folder that `sentilab export` wrote from it."
            )
        return self.thresholds

    def _inputs(self, texts: Any) -> Iterator[Inputs]:
        for block in in_blocks(texts_in(texts, self.text_columns), _BLOCK_BYTES):
            for start in range(0, len(block), _BLOCK_ROWS):
                rows = block.slice(start, _BLOCK_ROWS)
                work: dict[Hashable, Any] = {}
                yield {name: view.transform_sharing(rows, work) for name, view in self.views.items()}
