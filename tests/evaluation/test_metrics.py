import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics as stock

from sentilab.evaluation.calibration import fit_factor
from sentilab.evaluation.metrics import all_scores


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(12))
def test_every_metric_equals_scikit_learns(seed):
    random = np.random.default_rng(seed)
    n_classes = [2, 3, 6][seed % 3]
    truth = np.concatenate([np.arange(n_classes), random.integers(n_classes, size=50)])
    # Few distinct values, so that scores tie, and a last class that is rarely predicted.
    scores = softmax(
        random.integers(3, size=(len(truth), n_classes)) + np.eye(n_classes)[truth] - np.eye(n_classes)[-1] * 2, axis=1
    )
    predicted = scores.argmax(axis=1)
    ranked = (truth, scores[:, 1]) if n_classes == 2 else (np.eye(n_classes)[truth], scores)
    expected = {
        "accuracy": stock.accuracy_score(truth, predicted),
        "balanced_accuracy": stock.balanced_accuracy_score(truth, predicted),
        "precision_macro": stock.precision_score(truth, predicted, average="macro"),
        "recall_macro": stock.recall_score(truth, predicted, average="macro"),
        "f1_macro": stock.f1_score(truth, predicted, average="macro"),
        "mcc": stock.matthews_corrcoef(truth, predicted),
        "roc_auc": stock.roc_auc_score(*ranked),
        "pr_auc": stock.average_precision_score(*ranked),
        "log_loss": stock.log_loss(truth, scores),
    }
    assert all_scores(truth, predicted, scores, are_probabilities=True) == pytest.approx(expected)


def test_calibration_finds_a_planted_factor():
    random = np.random.default_rng(0)
    scores = random.normal(size=(5000, 3))
    truth = (scores * 2.5 + random.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_factor(truth, scores) == pytest.approx(2.5, rel=0.05)
