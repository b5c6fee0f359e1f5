"""Linear models over several views, weighted by how they do on held-out training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils._param_validation import Interval

from sentilab.errors import SentilabError
from sentilab.models.base import LinearClassifier
from sentilab.models.fitted import Combiner, LinearModel, Link
from sentilab.models.held_out import fit_combiner, held_labels, held_scores, inner_folds
from sentilab.models.training import Training

_INNER_FOLDS = 5

Members = Mapping[str, Sequence[LinearClassifier]]


class Stack(LinearClassifier):
    """`members` maps each view's name to the shipped models that are fitted on it.

    Their scores are summed with one weight each, learned by inner cross-validation of the training rows: the
    weights are not negative, and `shrinkage` draws them toward each other, which matters on small data.
    """

    link: ClassVar[Link] = "softmax"
    needs_counts = True
    cost = 16
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "members": [dict],
        "shrinkage": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(self, members: Members, *, shrinkage: float = 5.0, random_state: int = 0) -> None:
        self.members = members
        self.shrinkage = shrinkage
        self.random_state = random_state

    def check(self) -> None:
        super().check()
        for view, models in self.members.items():
            for model in models if isinstance(models, list | tuple) and models else [None]:
                if (
                    not isinstance(model, LinearClassifier)
                    or isinstance(model, Stack)
                    or getattr(model, "alpha", 1) == 0
                ):
                    raise ValueError(f"model.members.{view} must list shipped single models, with alpha above 0.")
                model.check()

    def learn(self, training: Training, classes: Sequence[Any]) -> LinearModel:
        if not self.members or not self.members.keys() <= training.views.keys():
            raise SentilabError(f"model.members must name some of the views: {', '.join(training.views)}.")
        folds = inner_folds(training, _INNER_FOLDS, self.random_state)
        members, scores = [], []
        for name, models in self.members.items():
            matrix, view = training.views[name], list(training.views).index(name)
            whole = Training({name: matrix}, training.labels, training.groups)
            members += [replace(model.learn(whole, classes).members[0], views=(view,)) for model in models]
            scores += held_scores([model.learn for model in models], whole, folds)
        if not folds:
            return LinearModel(tuple(members), self.link, Combiner(np.ones(len(members)), np.zeros(len(classes))))
        combiner = fit_combiner(np.array(scores), held_labels(training, folds), self.shrinkage)
        used = np.flatnonzero(combiner.weights)
        return LinearModel(
            tuple(members[m] for m in used), self.link, replace(combiner, weights=combiner.weights[used])
        )
