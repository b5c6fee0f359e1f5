"""The score of always naming the largest training class, on the very rows that a leaderboard was scored on."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from sentilab.evaluation.predictions import as_predictions
from sentilab.metrics.sample import defined_mean
from sentilab.reporting.files import RunFiles
from sentilab.reporting.leaderboards import Leaderboard
from sentilab.tracking.records import RunRecord


def majority_score(files: RunFiles, leaderboard: Leaderboard, part: str) -> float:
    runs = {run.scored_on: run for run in leaderboard.runs}.values()
    return float(np.mean([defined_mean(np.array(list(_scores(files, run, part, leaderboard.metric)))) for run in runs]))


def _scores(files: RunFiles, run: RunRecord, part: str, metric: str) -> Iterator[float]:
    """One for each fold. The dev or test part is a single fold."""
    scored, split = files.scored(run, part), files.split(run)
    predictions = as_predictions(scored)
    target = predictions.target
    train = target.from_column(split["label"].filter(pc.equal(split["part"], "train")))
    folds = np.unique([scored["repeat"].to_numpy(), scored["fold"].to_numpy()], axis=1, return_inverse=True)[1].ravel()
    for fold in np.unique(folds):
        held = predictions.take(folds == fold)
        left_out = held.truth if part == "cv" else train[:0]
        shares = (target.sizes(train) - target.sizes(left_out)) / (len(train) - len(left_out))
        is_largest = np.broadcast_to(np.arange(len(shares)) == shares.argmax(), held.scores.shape)
        scores = np.broadcast_to(shares, held.scores.shape)
        yield replace(held, predicted=target.decide(is_largest - 0.5), scores=scores).score(metric)
