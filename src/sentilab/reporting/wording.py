"""Scores, differences and names as a reader wants them."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from sentilab.reporting.document import Cell
from sentilab.reporting.significance import Difference

MISSING = "–"
_METRIC_NAMES = {
    "balanced_accuracy": "balanced accuracy",
    "precision_macro": "macro precision",
    "recall_macro": "macro recall",
    "f1_macro": "macro F1",
    "mcc": "Matthews correlation",
    "roc_auc": "ROC AUC",
    "pr_auc": "PR AUC",
    "log_loss": "log loss",
}
# A comma may be part of a folder's name, unless the next path of a list starts there.
_FOLDERS = re.compile(
    r"""(?<![^\s=,'"\[(])(?:file://|~\w*|\.\.|[A-Za-z]:)?[/\\](?:(?:(?!,['"]?[~.]*/)[^/\\\n=])+[/\\])+"""
)


@dataclass(frozen=True)
class Scale:
    """How one metric is written: shares in percent, the others as they are."""

    metric: str

    @property
    def factor(self) -> int:
        return 1 if self.metric in ("log_loss", "mcc") else 100

    @property
    def name(self) -> str:
        return _METRIC_NAMES.get(self.metric, self.metric)

    @property
    def title(self) -> str:
        unit = " (%)" if self.factor == 100 else " (lower is better)" if self.metric == "log_loss" else ""
        return capital(self.name) + unit

    def score(self, value: float, sign: str = "") -> str:
        digits = 2 if self.factor == 100 else 4
        if math.isnan(value):
            return MISSING
        rounded = round(value * self.factor, digits)
        return f"{rounded or 0:{sign if rounded else ''}.{digits}f}".replace("-", "−")

    def change(self, value: float) -> str:
        return self.score(value, "+")

    def spread(self, value: float) -> str:
        return "" if math.isnan(value) else f"± {self.score(value)}"

    def interval(self, low: float, high: float, sign: str = "") -> str:
        """A sample without variation, such as 12 right of 12, gives no width, which must not pass for certainty."""
        return "" if not low < high else f"[{self.score(low, sign)}, {self.score(high, sign)}]"

    def difference(self, difference: Difference) -> Cell:
        return Cell(self.change(difference.value), self.interval(difference.low, difference.high, "+"))


def p_value(p: float) -> str:
    if p < 0.001:
        return "<0.001"
    # Rounding must not carry a figure across the level.
    return "0.049" if 0.049 < p < 0.05 else f"{p:.3f}"


def verdict(difference: Difference) -> str:
    return "significant" if difference.significant else "not significant"


def tests_used(differences: Iterable[Difference]) -> str:
    return series(dict.fromkeys(difference.test for difference in differences), "or")


def series(items: Iterable[str], word: str = "and") -> str:
    *others, last = list(items) or [""]
    return f"{', '.join(others)} {word} {last}" if others else last


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def without_folders(text: str) -> str:
    """Paths that lead outside the working folder are cut down to their file's name."""
    return _FOLDERS.sub("", text)


def file_name(text: str) -> str:
    """Safe on any system, and never a path."""
    return "-".join(re.findall(r"[\w]+", text))[:60] or "report"
