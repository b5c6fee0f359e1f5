"""Time sentilab's reader beside the stock pandas reader of each format.

    python benchmarks/reader.py [--megabytes 300] [--repeats 4] [--only csv]

The files are made of the packaged reviews, in a temporary folder. sentilab's time covers the whole way to a corpus,
with the encoding, delimiter and columns found. pandas is told whatever it needs. Times are shown as
sentilab's seconds / pandas' seconds = ratio.
"""

import argparse
import csv
import multiprocessing
import tempfile
import time
from collections.abc import Callable, Sized
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from sentilab.config.dataset import DatasetConfig
from sentilab.data.corpus import Corpus
from sentilab.data.loading import load_corpus
from sentilab.data.named import packaged_reviews


@dataclass(frozen=True)
class Case:
    """One kind of file, and its share of the full size."""

    name: str
    write: Callable[[pd.DataFrame, Path], object]
    stock: Callable[[Path], pd.DataFrame]
    share: float = 1.0
    source: str = "imdb"


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    frame.to_csv(path, index=False)


def write_faulty_csv(frame: pd.DataFrame, path: Path) -> None:
    """One short row at the very end, so that the fast reading fails as late as it can."""
    write_csv(frame, path)
    with path.open("a") as file:
        file.write("A last line without a label\n")


def write_unquoted_tsv(frame: pd.DataFrame, path: Path) -> None:
    texts = frame["text"].str.replace("\t", " ")
    path.write_text("text\tlabel\n" + "".join(texts + "\t" + frame["label"].astype(str) + "\n"), encoding="utf-8")


CASES = [
    Case("long.csv", write_csv, pd.read_csv),
    Case("short.csv", write_csv, pd.read_csv, source="rotten_tomatoes"),
    Case("faulty.csv", write_faulty_csv, pd.read_csv),
    Case(
        "windows-1252.csv",
        partial(pd.DataFrame.to_csv, index=False, encoding="cp1252", errors="ignore", lineterminator="\r\n"),
        partial(pd.read_csv, encoding="cp1252"),
    ),
    Case("unquoted.tsv", write_unquoted_tsv, partial(pd.read_csv, sep="\t", quoting=csv.QUOTE_NONE)),
    Case("long.csv.gz", write_csv, pd.read_csv, share=0.2),
    Case("long.jsonl", partial(pd.DataFrame.to_json, orient="records", lines=True), partial(pd.read_json, lines=True)),
    Case("long.json", partial(pd.DataFrame.to_json, orient="records"), pd.read_json),
    Case("long.parquet", pd.DataFrame.to_parquet, pd.read_parquet),
    Case(
        "long.xlsx", partial(pd.DataFrame.to_excel, index=False), partial(pd.read_excel, engine="calamine"), share=0.1
    ),
]


def reviews(source: str, megabytes: float) -> pd.DataFrame:
    """About this much text. Each row starts with its number, so that no format can store a text only once."""
    frame = packaged_reviews(source).data.to_pandas()
    rows = round(megabytes * 1e6 / (frame["text"].str.len().mean() + 12))
    frame = frame.sample(rows, replace=True, random_state=0, ignore_index=True)
    frame["text"] = frame.index.astype(str) + " " + frame["text"].str.replace(r"[\x00-\x08\x10]", "", regex=True)
    return frame


def read_with_sentilab(path: Path) -> Corpus:
    return load_corpus(DatasetConfig(path=str(path)), seed=0, name="file")


def timed(read: Callable[[Path], Sized], small: Path, path: Path, repeats: int) -> tuple[int, list[float]]:
    """The rows, and the seconds of each read, after a small one that pays for the imports."""
    read(small)
    rows, seconds = 0, []
    for _ in range(repeats):
        start = time.perf_counter()
        rows = len(read(path))
        seconds.append(time.perf_counter() - start)
    return rows, seconds


def timed_afresh(read: Callable[[Path], Sized], small: Path, path: Path, repeats: int) -> tuple[int, list[float]]:
    """In a new process: fresh memory is a large part of the cost, and one reader would reuse what the other freed."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(timed, read, small, path, repeats).result()


def measure(case: Case, megabytes: float, repeats: int, folder: Path) -> str:
    """One line of the table."""
    small, path = folder / f"small-{case.name}", folder / case.name
    case.write(reviews(case.source, 0.2), small)
    case.write(frame := reviews(case.source, megabytes * case.share), path)
    rows, ours = timed_afresh(read_with_sentilab, small, path, repeats)
    _, stock = timed_afresh(case.stock, small, path, repeats)
    if rows != len(frame):
        raise SystemExit(f"{case.name}: read {rows} of {len(frame)} rows")
    times = [f"{a:.2f} / {b:.2f} = {a / b:.1f}" for a, b in ((ours[0], stock[0]), (min(ours), min(stock)))]
    return f"| {case.name} | {path.stat().st_size / 1e6:.0f} | {rows:,} | {' | '.join(times)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=float, default=300, help="size of the text in the largest files")
    parser.add_argument("--repeats", type=int, default=4, help="reads of each file by each reader")
    parser.add_argument("--only", default="", help="run the files whose name holds this")
    arguments = parser.parse_args()
    print("| File | MB | Rows | First read | Best read |\n|---|---|---|---|---|")
    for case in (case for case in CASES if arguments.only in case.name):
        with tempfile.TemporaryDirectory() as folder:
            print(measure(case, arguments.megabytes, arguments.repeats, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
