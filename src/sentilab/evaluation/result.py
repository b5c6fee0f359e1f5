"""A run's fits become its result: a plain value that knows neither Hydra nor MLflow."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from sentilab.arrays import Floats, Integers
from sentilab.config.run import RunConfig
from sentilab.data.corpus import Corpus
from sentilab.evaluation.calibration import fit_factor
from sentilab.evaluation.fitting import Features, Fit
from sentilab.evaluation.metrics import all_scores, confusion_matrix
from sentilab.metrics.classification import CLASS_SCORES
from sentilab.metrics.sample import Predictions
from sentilab.models.fitted import LinearModel, Model, softmax
from sentilab.serving.classifier import TextClassifier
from sentilab.splitting.splits import Splits


@dataclass(frozen=True)
class Scored:
    """The predictions for one fold, or for the dev or test part."""

    part: str
    repeat: int
    fold: int
    fit_rows: int
    rows: Integers
    predicted: Integers
    scores: Floats


@dataclass(frozen=True)
class Result:
    config: RunConfig
    metrics: dict[str, float]
    folds: list[dict[str, Any]]
    """Each fold's repeat, number, sizes and scores."""
    predictions: pa.Table
    split: pa.Table
    confusion: Integers
    confusion_part: str
    top_tokens: list[dict[str, Any]]
    vocabulary: pa.Table
    classifier: TextClassifier
    converged: bool


@dataclass(frozen=True)
class Fits:
    folds: Sequence[Fit]
    final: Fit
    """Fitted on the training part; it predicts the dev rows and then the test rows."""
    saved: Fit
    """The final fit again, or with `refit=all` one on every row."""
    final_features: Features
    saved_features: Features


def assemble(config: RunConfig, corpus: Corpus, splits: Splits, fits: Fits) -> Result:
    scored, model = _scored_parts(splits, fits), fits.saved.model
    assert model is not None
    if config.model.calibrate:
        scored, model = _calibrated(scored, model, corpus.labels)
    scores = [
        all_scores(
            Predictions(corpus.labels[s.rows], s.predicted, s.scores, s.rows, corpus.target), model.has_probabilities
        )
        for s in scored
    ]
    confusions = _confusions(scored, corpus)
    shown = next(part for part in ("test", "cv", "dev") if part in confusions)
    every_fit = [*fits.folds, fits.final, *([fits.saved] if fits.saved is not fits.final else [])]
    sizes = {
        "n_rows": len(corpus),
        "n_train": len(splits.final_fit),
        "n_dev": len(splits.dev),
        "n_test": len(splits.test),
        "n_features": sum(len(view.vocabulary) for view in fits.final_features.views),
        "fit_seconds": sum(fit.seconds for fit in every_fit),
    }
    return Result(
        config=config,
        metrics=_summary(scored, scores) | _class_metrics(confusions, corpus, splits) | sizes,
        folds=[
            {"repeat": s.repeat, "fold": s.fold, "fit_rows": s.fit_rows, "held_rows": len(s.rows), **fold_scores}
            for s, fold_scores in zip(scored, scores, strict=True)
            if s.part == "cv"
        ],
        predictions=_predictions(scored, corpus, splits),
        split=_split(corpus, splits),
        confusion=confusions[shown].astype(np.int64),
        confusion_part=shown,
        top_tokens=_top_tokens(fits, corpus.classes),
        vocabulary=fits.final_features.vocabulary,
        classifier=TextClassifier(corpus.classes, fits.saved_features.views, model),
        converged=all(fit.converged for fit in every_fit),
    )


def _scored_parts(splits: Splits, fits: Fits) -> list[Scored]:
    scored = [
        Scored("cv", fold.repeat, fold.number, len(fold.fit), fold.held, fit.predicted, fit.scores)
        for fold, fit in zip(splits.folds, fits.folds, strict=True)
    ]
    final, n_dev = fits.final, len(splits.dev)
    for part, rows, places in (("dev", splits.dev, slice(n_dev)), ("test", splits.test, slice(n_dev, None))):
        if len(rows):
            scored.append(
                Scored(part, -1, -1, len(splits.final_fit), rows, final.predicted[places], final.scores[places])
            )
    return scored


def _calibrated(scored: list[Scored], model: Model, labels: Integers) -> tuple[list[Scored], Model]:
    """The model learns its factor from all out-of-fold scores. A fold's own probabilities use a factor learned
    from the other folds, or with a single fold from its other half, so that no row calibrates itself.
    """
    assert isinstance(model, LinearModel)
    folds = [s for s in scored if s.part == "cv"]
    rows, scores = np.concatenate([s.rows for s in folds]), np.concatenate([s.scores for s in folds])

    def factor_without(left_out: Integers) -> float:
        others = ~np.isin(rows, left_out)
        return fit_factor(labels[rows[others]], scores[others])

    def factors(s: Scored) -> Floats:
        if s.part != "cv":
            return np.full(len(s.rows), factor)
        if len(np.setdiff1d(rows, s.rows)) >= len(s.rows) / 2:
            return np.full(len(s.rows), factor_without(s.rows))
        return np.resize([factor_without(s.rows[0::2]), factor_without(s.rows[1::2])], len(s.rows))

    factor = fit_factor(labels[rows], scores)
    calibrated = [replace(s, scores=softmax(s.scores * factors(s)[:, None])) for s in scored]
    return calibrated, replace(model, calibrator=factor)


def _summary(scored: Sequence[Scored], scores: Sequence[dict[str, float]]) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for s, part_scores in zip(scored, scores, strict=True):
        for name, value in part_scores.items():
            values.setdefault(f"{s.part}_{name}", []).append(value)
    spreads = {f"{key}_std": float(np.std(each, ddof=1)) for key, each in values.items() if len(each) > 1}
    return {key: float(np.mean(each)) for key, each in values.items()} | spreads


def _confusions(scored: Sequence[Scored], corpus: Corpus) -> dict[str, Floats]:
    confusions: dict[str, Floats] = {}
    for s in scored:
        confusion = confusion_matrix(corpus.labels[s.rows], s.predicted, len(corpus.classes))
        confusions[s.part] = confusions.get(s.part, 0) + confusion
    return confusions


def _class_metrics(confusions: dict[str, Floats], corpus: Corpus, splits: Splits) -> dict[str, float]:
    """Per-class scores, pooled over the folds, and the accuracy of always naming the largest training class."""
    largest, slugs = np.bincount(corpus.labels[splits.final_fit]).argmax(), label_slugs(corpus.classes)
    metrics = {}
    for part, confusion in confusions.items():
        metrics[f"{part}_majority_accuracy"] = float(confusion[largest].sum() / confusion.sum())
        for name, formula in CLASS_SCORES.items():
            values = formula(confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0))
            metrics |= {f"{part}_{name}_class_{slug}": float(value) for slug, value in zip(slugs, values, strict=True)}
    return metrics


def label_slugs(classes: Sequence[str]) -> list[str]:
    """Names that MLflow accepts inside a metric's key, on any database."""
    plain = (unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode().lower() for label in classes)
    slugs = [re.sub(r"[^a-z0-9-]+", "_", label).strip("_")[:40] for label in plain]
    if all(slugs) and len(set(slugs)) == len(slugs):
        return slugs
    return [f"{number}_{slug}".rstrip("_") for number, slug in enumerate(slugs)]


def _predictions(scored: Sequence[Scored], corpus: Corpus, splits: Splits) -> pa.Table:
    rows, lengths = np.concatenate([s.rows for s in scored]), [len(s.rows) for s in scored]
    owner, names = np.arange(len(scored)).repeat(lengths), pa.array(corpus.classes)
    scores = np.concatenate([s.scores for s in scored])
    columns = {
        "row": rows,
        "source_row": corpus.source_rows[rows],
        **({} if corpus.ids is None else {"id": corpus.ids.take(rows)}),
        "group": splits.groups[rows],
        "part": pa.array([s.part for s in scored]).take(owner),
        "repeat": np.array([s.repeat for s in scored])[owner],
        "fold": np.array([s.fold for s in scored])[owner],
        "label": names.take(corpus.labels[rows]),
        "predicted": names.take(np.concatenate([s.predicted for s in scored])),
    }
    return pa.table(columns | {f"score_{label}": scores[:, c] for c, label in enumerate(corpus.classes)})


def _split(corpus: Corpus, splits: Splits) -> pa.Table:
    """Every row's part, and the fold that holds it out in the first repeat (-1 for none)."""
    parts, folds = np.full(len(corpus), 3), np.full(len(corpus), -1)
    for number, rows in enumerate((splits.train, splits.dev, splits.test)):
        parts[rows] = number
    for fold in (fold for fold in splits.folds if fold.repeat == 0):
        folds[fold.held] = fold.number
    columns = {
        "row": np.arange(len(corpus)),
        "source_row": corpus.source_rows,
        **({} if corpus.ids is None else {"id": corpus.ids}),
        "part": pa.array(["train", "dev", "test", "unused"]).take(parts),
        "fold": folds,
        "label": pa.array(corpus.classes).take(corpus.labels),
    }
    return pa.table(columns)


def _top_tokens(fits: Fits, classes: Sequence[str]) -> list[dict[str, Any]]:
    rows = []
    for c, label in enumerate(classes):
        listed = Counter(top.token for fit in fits.folds for top in fit.top_tokens[c])
        rows += [
            {"label": label, "rank": rank, "token": top.token, "weight": top.weight}
            | {"folds": listed[top.token], "texts": top.texts}
            for rank, top in enumerate(fits.final.top_tokens[c], 1)
        ]
    return rows
