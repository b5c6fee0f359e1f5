"""The score of always naming the largest training class, on the very rows that a field's runs were scored on."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sentilab.arrays import Floats, Integers
from sentilab.metrics.sample import Predictions, defined_mean
from sentilab.reporting.fields import Field
from sentilab.reporting.files import RunFiles, as_predictions, class_numbers, classes_of
from sentilab.tracking.records import RunRecord


def majority_score(files: RunFiles, field: Field, part: str) -> float:
    return float(np.mean([defined_mean(np.array(list(_scores(files, run, part, field.metric)))) for run in field.runs]))


def _scores(files: RunFiles, run: RunRecord, part: str, metric: str) -> Iterator[float]:
    """One for each fold. The dev or test part is a single fold."""
    scored, split = files.scored(run, part), files.split(run)
    classes, predictions = classes_of(scored), as_predictions(scored)
    in_train = class_numbers(split["part"], ["train"]) == 0
    sizes = np.bincount(class_numbers(split["label"], classes)[in_train], minlength=len(classes))
    folds = np.unique([scored["repeat"].to_numpy(), scored["fold"].to_numpy()], axis=1, return_inverse=True)[1].ravel()
    for fold in range(folds.max() + 1):
        held = predictions.take(folds == fold)
        fitted = sizes - np.bincount(held.truth, minlength=len(classes)) if part == "cv" else sizes
        yield _constant(held, fitted).score(metric)


def _constant(held: Predictions, sizes: Integers) -> Predictions:
    shares: Floats = np.broadcast_to(sizes / sizes.sum(), held.scores.shape)
    return replace(held, predicted=np.full_like(held.truth, sizes.argmax()), scores=shares)
