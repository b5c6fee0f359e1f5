"""The two figures of every run. They are laid out by hand, in inches: axes and ticks take most of a plot's time."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

from sentilab.artifacts.fonts import legible, width_in_ems
from sentilab.artifacts.names import PART_NAMES, RANKING_NAMES, visible

INK, FAINT = "#1f2933", "#616e7c"
COLOURS = ("#d1603d", "#2b6cb0", "#3a9278", "#8e5ea2", "#b8860b", "#5b7083")
_PALE, _DARK = np.array([0.95, 0.97, 0.99]), np.array([0.09, 0.29, 0.55])
_MOST_CELLS, _MOST_NUMBERED, _MOST_PANELS, _TOKENS = 60, 25, 24, 10


class _Sheet:
    """A figure with its origin at the top left."""

    def __init__(self, width: float, height: float) -> None:
        self.figure, self._height = Figure((width, height), dpi=130), height

    def text(self, x: float, y: float, text: str, size: float, align: str = "left", **style: Any) -> None:
        shown, families = legible(text, style.pop("limit", 120))
        if len(families) > 1:
            style.pop("weight", None)
        style = {"color": INK, "va": "center_baseline", "transform": self.figure.dpi_scale_trans, **style}
        self.figure.text(x, self._height - y, shown, size=size, ha=align, family=families, parse_math=False, **style)

    def heading(self, title: str, subtitle: str) -> None:
        self.text(0.2, 0.27, title, 12, weight="bold")
        self.text(0.2, 0.52, subtitle, 8.5, color=FAINT)

    def boxes(self, boxes: Sequence[tuple[float, float, float, float]], colours: Any) -> None:
        top = self._height
        corners = [[(x, top - y), (x + w, top - y), (x + w, top - y - h), (x, top - y - h)] for x, y, w, h in boxes]
        self.figure.add_artist(PolyCollection(corners, facecolors=colours, lw=0, transform=self.figure.dpi_scale_trans))


def confusion_figure(confusion: NDArray[np.int64], classes: Sequence[str], part: str) -> Figure:
    """Shaded by each cell's share of its true class, so that small classes show too."""
    subtitle = f"{PART_NAMES[part].capitalize()}: {confusion.sum():,} predictions, "
    subtitle += f"{np.trace(confusion) / confusion.sum():.1%} right"
    shares = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
    if len(classes) > _MOST_CELLS:
        largest = np.sort(np.argsort(-confusion.sum(axis=1), kind="stable")[:_MOST_CELLS])
        subtitle += f". The {_MOST_CELLS} largest of {len(classes)} classes"
        confusion, shares = confusion[np.ix_(largest, largest)], shares[np.ix_(largest, largest)]
        classes = [classes[c] for c in largest]
    n = len(classes)
    cell = max(min(1.3, 4.2 / n), 0.36 if n <= _MOST_NUMBERED else 0.17)
    size = 10 if n <= 6 else 8
    label_width = max(width_in_ems(legible(label)[0]) for label in classes) * size / 72
    slanted = label_width > cell - 0.05
    left, top, side = label_width + 0.65, 0.8, n * cell
    bottom = (label_width * 0.72 + 0.1 if slanted else 0.15) + 0.55
    sheet = _Sheet(max(left + side + 0.3, 4.7), top + side + bottom)
    sheet.heading("Confusion matrix", subtitle)
    cells = [(left + p * cell, top + t * cell, cell - 0.02, cell - 0.02) for t, p in np.ndindex(n, n)]
    sheet.boxes(cells, _PALE + (_DARK - _PALE) * shares.reshape(-1, 1) ** 0.7)
    for (x, y, _, _), count, share in zip(cells, confusion.flat, shares.flat, strict=True):
        colour = "white" if share > 0.45 else INK
        if n <= 6:
            sheet.text(x + cell / 2, y + cell / 2 - 0.08, f"{count:,}", 13 if n < 5 else 10, "center", color=colour)
            sheet.text(x + cell / 2, y + cell / 2 + 0.14, f"{share:.1%}", 8, "center", color=colour)
        elif count and n <= _MOST_NUMBERED:
            sheet.text(x + cell / 2, y + cell / 2, str(count), 8 if count < 10_000 else 6.5, "center", color=colour)
    for c, label in enumerate(classes):
        middle = (c + 0.5) * cell
        sheet.text(left - 0.08, top + middle, label, size, "right", limit=28)
        slant = {"rotation": 45, "rotation_mode": "anchor"} if slanted else {}
        sheet.text(left + middle, top + side + 0.13, label, size, "right" if slanted else "center", limit=28, **slant)
    sheet.text(0.28, top + side / 2, "True class", 9, "center", color=FAINT, rotation=90, va="center")
    sheet.text(left + side / 2, top + side + bottom - 0.25, "Predicted class", 9, "center", color=FAINT)
    return sheet.figure


def top_tokens_figure(rows: Sequence[Mapping[str, Any]], classes: Sequence[str], rank_by: str, n_folds: int) -> Figure:
    """`rows` are those of top_tokens.csv. Bars share one scale; the paler, the fewer folds listed the token."""
    if not rows:
        sheet = _Sheet(4.7, 0.85)
        sheet.heading("Top tokens", "This model has no weights for tokens.")
        return sheet.figure
    panels = {label: [row for row in rows if row["label"] == label][:_TOKENS] for label in classes[:_MOST_PANELS]}
    shown = [row for panel in panels.values() for row in panel]
    largest = max((row["weight"] for row in shown if math.isfinite(row["weight"])), default=1.0)
    token_width = max((width_in_ems(legible(visible(row["token"]))[0]) for row in shown), default=4) * 9 / 72
    across = len(panels) if len(panels) <= 3 else 2 if len(panels) == 4 else 3 if len(panels) <= 9 else 4
    width, height = token_width + 2.5, 0.5 + 0.23 * max(map(len, panels.values()))
    sheet = _Sheet(0.3 + across * width, 0.85 + height * math.ceil(len(panels) / across))
    subtitle = f"By {RANKING_NAMES[rank_by]} in the final fit"
    subtitle += f". In brackets: folds, of {n_folds}, that also listed it" if n_folds else ""
    sheet.heading(
        "Top tokens" + (f" of the first {len(panels)} classes" if len(classes) > len(panels) else ""), subtitle
    )
    bars, colours = [], []
    for place, (label, panel) in enumerate(panels.items()):
        x, y = 0.25 + place % across * width + token_width, 0.92 + place // across * height
        colour = COLOURS[place % len(COLOURS)]
        sheet.text(x, y, label, 10, weight="bold", color=colour, limit=24)
        for line, row in enumerate(panel, 1):
            middle, length = y + 0.05 + 0.23 * line, 1.35 * min(row["weight"] / largest, 1)
            bars.append((x, middle - 0.08, length, 0.16))
            colours.append((colour, 0.35 + 0.65 * row["folds"] / n_folds if n_folds else 1.0))
            figure = f"{row['weight']:.3g}".replace("inf", "∞") + (f" ({row['folds']})" if n_folds else "")
            sheet.text(x - 0.07, middle, visible(row["token"]), 9, "right", limit=28)
            sheet.text(x + length + 0.06, middle, figure, 7.5, color=FAINT)
    sheet.boxes(bars, colours)
    return sheet.figure


def save_png(figure: Figure, path: Path) -> None:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").save(path, compress_level=1)
