import numpy as np
import pyarrow as pa
import pytest

from sentilab.artifacts.figures import confusion_figure, save_png, top_tokens_figure
from sentilab.artifacts.tables import read_csv, write_table, write_tables
from sentilab.errors import SentilabError

CELLS = ["=SUM(A1)", " @x", "'=already", "-1", "-1+2", "'tis", 'say "hi"\nthere', ""]


def test_formulas_are_guarded_and_read_back_exactly(tmp_path):
    write_table(pa.table({"=name": CELLS}), tmp_path / "t.csv")
    content = (tmp_path / "t.csv").read_bytes()
    assert content.decode().splitlines()[:6] == [
        f'"{cell}"' for cell in ("'=name", "'=SUM(A1)", "' @x", "''=already", "-1", "'-1+2")
    ]
    assert read_csv(content) == [[cell] for cell in ["=name", *CELLS]]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def pieces():
        yield pa.table({"a": [1]})
        raise SentilabError("bad input")

    (tmp_path / "t.parquet").write_text("old")
    with pytest.raises(SentilabError):
        write_tables(pieces(), tmp_path / "t.parquet")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("t.parquet", "old")]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [2, 8, 70])
def test_any_labels_are_drawn_literally_and_inside_the_figure(count, tmp_path):
    classes = ["$\\frac{ <b>", "नकारात्मक 好 👍\x1b", *(f"a rather long class name {n}" for n in range(count - 2))]
    rows = [
        {"label": label, "token": token, "weight": weight, "folds": 2}
        for label in classes
        for token, weight in (("$x^{", np.inf), (" ab", 1.0))
    ]
    for figure in (
        confusion_figure(np.eye(count, dtype=int) * 9 + 1, classes, "cv"),
        top_tokens_figure(rows, classes, "weight", 5),
    ):
        save_png(figure, tmp_path / "figure.png")
        assert classes[0] in [text.get_text() for text in figure.texts]
        for text in figure.texts:
            assert all(figure.bbox.contains(*corner) for corner in text.get_window_extent().corners()), text
