"""`sentilab predict`"""

import argparse
import codecs
import json
import os
import select
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from sentilab.artifacts import names
from sentilab.cli.arguments import RUN_HELP, command_parser, open_store
from sentilab.cli.text import one_line
from sentilab.errors import SentilabError
from sentilab.tracking.models import find_model
from sentilab.tracking.records import RunRecord
from sentilab.tracking.store import Store

if TYPE_CHECKING:
    import pyarrow as pa

    Piece = tuple[pa.Table, pa.LargeStringArray]

_READ_BYTES = 4 << 20
_LONGEST_LINE = 64 << 20
_ROWS_A_PIECE = 50_000


def main(arguments: list[str]) -> None:
    options = _parser().parse_intermixed_args(arguments)
    if options.texts and options.input:
        raise SentilabError("Give texts or --input, not both.")
    if len(options.texts) == 1 and "." in options.texts[0] and os.path.isfile(options.texts[0]):  # noqa: PTH113
        print(
            f"Labelling these words. For the file's rows, add --input before {one_line(options.texts[0])}",
            file=sys.stderr,
        )
    if options.config_dir:
        sys.path.append(options.config_dir)
    store = open_store(options)
    folder, run = find_model(options.run, store, options.experiment)
    from sentilab.artifacts.tables import write_tables
    from sentilab.cli.answers import print_answers, print_explanations, with_answers
    from sentilab.serving.storage import load_classifier

    classifier = load_classifier(folder, trust=options.trust)
    if run is not None and sys.stderr.isatty():
        print(f"Using {one_line(run.name)} ({run.id[:8]})", file=sys.stderr)
    pieces = _pieces(options, _text_columns(run, store) if run and options.input else [])
    if options.output:
        tables = (with_answers(table, texts, classifier, options.explain) for table, texts in pieces)
        write_tables(tables, Path(options.output).expanduser())
        return
    for _, texts in pieces:
        if options.explain:
            print_explanations(texts, classifier, options.top)
        else:
            print_answers(texts, classifier)


def _parser() -> argparse.ArgumentParser:
    parser = command_parser("predict", "Label texts given here, in a file, or one a line on standard input.")
    parser.add_argument("run", metavar="RUN", help=f"{RUN_HELP}; or a model's folder")
    parser.add_argument("texts", metavar="TEXT", nargs="*", default=[])
    parser.add_argument("--input", metavar="FILE", help="any file that dataset=file reads; no label column is needed")
    parser.add_argument("--output", metavar="FILE", help=".csv, .tsv, .parquet or .jsonl; - is CSV on standard output")
    parser.add_argument("--explain", action="store_true", help="show each token's contribution")
    parser.add_argument("--top", type=int, default=12, help="how many tokens --explain lists (default: 12)")
    parser.add_argument("--trust", action="store_true", help="allow a model that runs a user's own code")
    parser.add_argument("--config-dir", metavar="DIR", help="where that code is, if not in the working folder")
    reading = parser.add_argument_group("reading --input (as the dataset options of the same names)")
    reading.add_argument("--text", action="append", metavar="COLUMN", help="repeat it to join columns")
    for name in ("encoding", "delimiter", "sheet", "header"):
        reading.add_argument(f"--{name}")
    return parser


def _pieces(options: argparse.Namespace, trained_on: list[str]) -> Iterator["Piece"]:
    """The input's columns and its texts, a bounded piece at a time. There is always at least one piece."""
    import pyarrow as pa

    from sentilab.features.base import as_texts

    if options.input:
        table, texts = _read_input(options, trained_on)
        for start in range(0, max(len(texts), 1), _ROWS_A_PIECE):
            yield table.slice(start, _ROWS_A_PIECE), texts.slice(start, _ROWS_A_PIECE)
        return
    for lines in [options.texts] if options.texts else _standard_input():
        texts = as_texts(lines)
        yield pa.table({"text": texts}), texts


def _read_input(options: argparse.Namespace, trained_on: list[str]) -> "Piece":
    from sentilab.data.loading import read_unlabelled

    reading = {"encoding": options.encoding, "delimiter": options.delimiter}
    reading |= {"sheet": _typed(options.sheet), "header": _typed(options.header)}
    if options.text or not trained_on:
        return read_unlabelled(options.input, text=options.text and list(map(_typed, options.text)), **reading)
    try:
        return read_unlabelled(options.input, text=trained_on, **reading)
    except SentilabError as error:
        if len(trained_on) > 1:
            raise SentilabError(f"The model reads the columns {' + '.join(trained_on)}. {error}") from None
    return read_unlabelled(options.input, **reading)


def _text_columns(run: RunRecord, store: Store) -> list[str]:
    """The columns that the model was trained on, if they had names."""
    reading = json.loads(store.file(run, names.DATASET).read_bytes())["reading"]
    return [] if reading.get("header") == "none" else reading.get("text column", "text").split(" + ")


def _typed(value: str | None) -> str | int | None:
    return int(value) if value and value.isdecimal() else {"true": True, "false": False}.get(value or "", value)


def _standard_input() -> Iterator[list[str]]:
    """Lines as they arrive, so that a slow producer gets its answers at once."""
    if sys.stdin.isatty():
        print("Type one text a line; Ctrl-D ends.", file=sys.stderr)
    decoder, unfinished = codecs.getincrementaldecoder("utf-8-sig")(), ""
    try:
        while block := _read_available():
            *lines, unfinished = (unfinished + decoder.decode(block)).split("\n")
            if len(unfinished) > _LONGEST_LINE:
                raise SentilabError(f"A line on standard input is longer than {_LONGEST_LINE >> 20} MB.")
            yield [line.removesuffix("\r") for line in lines]
        unfinished += decoder.decode(b"", final=True)
    except UnicodeError:
        raise SentilabError(
            "Standard input is not UTF-8. Pass the file with --input, which reads any encoding."
        ) from None
    yield [unfinished.removesuffix("\r")] if unfinished else []


def _read_available() -> bytes:
    """A pipe hands over 64 KB at a time, and larger blocks are far cheaper to predict."""
    source = sys.stdin.fileno()
    blocks = [os.read(source, _READ_BYTES)]
    while blocks[-1] and os.name == "posix" and not sys.stdin.isatty() and sum(map(len, blocks)) < _READ_BYTES:
        if not select.select([source], [], [], 0.005)[0]:
            break
        blocks.append(os.read(source, _READ_BYTES))
    return b"".join(blocks)
